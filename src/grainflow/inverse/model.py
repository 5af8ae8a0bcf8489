"""The network of a flow, and the constants that its residuals need."""

from typing import NamedTuple

import numpy as np

from grainflow.arrays import Array, namespace, single
from grainflow.fields.mlp import MLP
from grainflow.physics.flow import FlowPoint, inertial_number, length, side_wall_force

_CHUNK = 1024
"""Points whose activations stay in the cache."""
LEAST_PRESSURE = 2e-3


class Model(NamedTuple):
    """What training changes: the weights, and the unknowns' free coordinates as a column."""

    network: MLP
    free: Array


class Scaling(NamedTuple):
    """Maps scaled points to the network's inputs, and its outputs to scaled fields."""

    centre: Array
    stretch: Array
    amplitude: Array


class Constants(NamedTuple):
    """The scaled constants of one flow."""

    gravity: Array
    diameter: Array
    packing: Array
    wall_gap: Array
    speed: Array
    noise: Array

    def inertial(self, shear_rate: Array, pressure: Array) -> Array:
        pressure = namespace(pressure).maximum(pressure, LEAST_PRESSURE)
        return inertial_number(shear_rate, pressure, self.diameter, 1 / self.packing)

    def mobility(self, at: FlowPoint) -> Array:
        """From 0 at rest, where the law says nothing, to 1 in flow."""
        squared = length(at.strain_rate) ** 2
        return squared / (squared + (0.6 * self.speed) ** 2)

    @property
    def sliding_speed(self) -> Array:
        """Below it, the direction in which grains slide on a wall is noise."""
        return 0.02 * self.speed

    def wall_drag(self, at: FlowPoint) -> Array:
        return side_wall_force(at.velocity, at.pressure, self.wall_gap, self.sliding_speed)


def values(network: MLP, scaling: Scaling, points: Array) -> Array:
    return scaling.amplitude * network((points - scaling.centre) * scaling.stretch)


def flow_at(network: MLP, scaling: Scaling, points: Array) -> FlowPoint:
    value, slopes = network.jet((points - scaling.centre) * scaling.stretch)
    scaled = (
        scaling.amplitude * s * slope for s, slope in zip(scaling.stretch, slopes, strict=True)
    )
    return FlowPoint(scaling.amplitude * value, *scaled)


def evaluate(network: MLP, scaling: Scaling, points: np.ndarray) -> FlowPoint:
    """`flow_at` in NumPy, which spares a stored result the loading of JAX and a compilation."""
    network, points = MLP._make(map(np.asarray, network)), single(points)
    # The published network has no outputs for the deviatoric stress, which stays zero.
    fields = np.zeros((len(FlowPoint._fields), 5, points.shape[1]), np.float32)
    for start in range(0, points.shape[1], _CHUNK):
        chunk = slice(start, start + _CHUNK)
        fields[:, : len(network.last), chunk] = flow_at(network, scaling, points[:, chunk])
    return FlowPoint(*fields)
