"""The network of a flow: from points (x, y, t), as (3, n), to its fields."""

from typing import NamedTuple

import numpy as np

from grainflow.arrays import Array, single
from grainflow.physics.fields import FIELD_NAMES, Fields, Jet
from grainflow.pinn.mlp import MLP

_CHUNK = 1024
"""Points whose activations stay in the cache."""


class Trainable(NamedTuple):
    """What training changes."""

    network: MLP
    free: Array
    """The unknowns' free coordinates, as (n, 1)."""


class Scaling(NamedTuple):
    """fields = amplitude network((points - centre) stretch). Each is a column."""

    centre: Array
    stretch: Array
    amplitude: Array
    """Stacked as `Fields` are."""


def predict(network: MLP, scaling: Scaling, points: Array) -> Fields:
    return Fields(scaling.amplitude * network((points - scaling.centre) * scaling.stretch))


def differentiate(network: MLP, scaling: Scaling, points: Array) -> Jet:
    value, slopes = network.jet((points - scaling.centre) * scaling.stretch)
    pairs = zip(scaling.stretch, slopes, strict=True)
    derivatives = (Fields(scaling.amplitude * stretch * slope) for stretch, slope in pairs)
    return Jet(Fields(scaling.amplitude * value), *derivatives)


def gives_deviator(network: MLP) -> bool:
    """The published network has no outputs for it."""
    return len(network.last) == len(FIELD_NAMES)


def evaluate(network: MLP, scaling: Scaling, points: np.ndarray) -> Jet:
    """`differentiate` in NumPy, which spares a stored result the loading of JAX and a compilation.

    A field that the network lacks is zero.
    """
    network, points = MLP._make(map(np.asarray, network)), single(points)
    parts = np.zeros((len(Jet._fields), len(FIELD_NAMES), points.shape[1]), np.float32)
    for start in range(0, points.shape[1], _CHUNK):
        chunk = slice(start, start + _CHUNK)
        found = differentiate(network, scaling, points[:, chunk])
        parts[:, : len(network.last), chunk] = [part.stacked for part in found]
    return Jet(*map(Fields, parts))
