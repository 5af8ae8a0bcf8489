"""`Flow`: what a fit, a simulation and a formula all provide."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike


class FlowState(NamedTuple):
    """Arrays of the shape to which the points broadcast, in the flow's own axes and units."""

    u: np.ndarray
    v: np.ndarray
    p: np.ndarray
    shear_rate: np.ndarray
    grains: np.ndarray
    """Whether a point is among the grains. Elsewhere the other values mean nothing."""


@runtime_checkable
class Flow(Protocol):
    def at(self, x: ArrayLike, y: ArrayLike, t: ArrayLike) -> FlowState: ...


def broadcast_points(x: ArrayLike, y: ArrayLike, t: ArrayLike) -> np.ndarray:
    """(3, ...)"""
    return np.array(np.broadcast_arrays(x, y, t), float)
