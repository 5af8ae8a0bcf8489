"""The network of a flow, and the constants that its residuals need."""

from typing import NamedTuple

import jax
import numpy as np

from grainflow.arrays import Array, namespace, single
from grainflow.data.observations import Observations
from grainflow.fields.mlp import MLP
from grainflow.physics.flow import FlowPoint, inertial_number, length, side_wall_force

_CHUNK = 2048
LEAST_PRESSURE = 2e-3


class Model(NamedTuple):
    """What training changes: the weights, and the unknowns' free coordinates as a column."""

    network: MLP
    free: Array


class Units(NamedTuple):
    """Maps scaled points to the network's inputs, and its outputs to scaled fields."""

    centre: Array
    stretch: Array
    amplitude: Array


class Setting(NamedTuple):
    """The scaled constants of one flow."""

    gravity: Array
    diameter: Array
    packing: Array
    wall_gap: Array
    speed: Array
    noise: Array

    @classmethod
    def of(cls, seen: Observations) -> "Setting":
        return cls(*(single(getattr(seen, name)) for name in cls._fields))

    def inertial(self, shear_rate: Array, pressure: Array) -> Array:
        pressure = namespace(pressure).maximum(pressure, LEAST_PRESSURE)
        return inertial_number(shear_rate, pressure, self.diameter, 1 / self.packing)

    def mobility(self, at: FlowPoint) -> Array:
        """From 0 at rest, where the law says nothing, to 1 in flow."""
        squared = length(at.strain_rate) ** 2
        return squared / (squared + (0.6 * self.speed) ** 2)

    def wall_drag(self, at: FlowPoint) -> Array:
        return side_wall_force(at.velocity, at.pressure, self.wall_gap, 0.02 * self.speed)


def values(network: MLP, units: Units, points: Array) -> Array:
    return units.amplitude * network((points - units.centre) * units.stretch)


def flow_at(network: MLP, units: Units, points: Array) -> FlowPoint:
    value, slopes = network.jet((points - units.centre) * units.stretch)
    scaled = (units.amplitude * s * slope for s, slope in zip(units.stretch, slopes, strict=True))
    return FlowPoint(units.amplitude * value, *scaled)


_compiled_flow_at = jax.jit(flow_at)


def evaluate(network: MLP, units: Units, points: np.ndarray) -> FlowPoint:
    """`flow_at` for any number of points, in chunks of one shape so that it compiles once."""
    count = points.shape[1]
    padded = np.pad(points.astype(np.float32), ((0, 0), (0, _CHUNK - count % _CHUNK)))
    network, units = jax.device_put((network, units))
    with jax.default_matmul_precision("highest"):
        chunks = [
            _compiled_flow_at(network, units, padded[:, start : start + _CHUNK])
            for start in range(0, padded.shape[1], _CHUNK)
        ]
    parts = np.concatenate([np.asarray(chunk) for chunk in chunks], axis=-1)[..., :count]
    # The published network has no outputs for the deviatoric stress.
    return FlowPoint(*np.pad(parts, ((0, 0), (0, 5 - parts.shape[1]), (0, 0))))
