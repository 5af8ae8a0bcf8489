"""Nonlinear least squares over named, bounded parameters."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.optimize import least_squares

from grainflow.physics.coordinates import Coordinates
from grainflow.physics.parameters import Unknown

type Function = Callable[[Mapping[str, float]], np.ndarray]
"""Numbers that depend on the parameters."""

_STEP = 1e-3
"""Relative, and coarse enough for a law that computes in single precision."""

_ANCHOR = 1e-5
"""A faint Tikhonov term, which holds still whatever the data do not touch."""


def minimise(
    residuals: Function, coordinates: Coordinates, near: Mapping[str, float] | None = None
) -> dict[str, float]:
    """The values with the least sum of squares, by a trust region in the free coordinates."""

    def values(free: np.ndarray) -> dict[str, float]:
        return {name: float(value) for name, value in coordinates.values(free).items()}

    start = coordinates.free(near)
    if not len(start):
        return values(start)
    size = np.linalg.norm(residuals(values(start))) + 1e-150

    def anchored(move: np.ndarray) -> np.ndarray:
        return np.append(residuals(values(start + move)) / size, _ANCHOR * move)

    def slopes(move: np.ndarray) -> np.ndarray:
        steps = _STEP * np.eye(len(move))
        return np.transpose([anchored(move + s) - anchored(move - s) for s in steps]) / (2 * _STEP)

    found = least_squares(anchored, 0 * start, slopes, gtol=1e-12, max_nfev=100)  # pyright: ignore[reportArgumentType]
    return values(start + found.x)


def jacobian(
    function: Function, values: dict[str, float], unknowns: dict[str, Unknown]
) -> np.ndarray:
    """(outputs, unknowns), by central differences that stay above the lower bounds."""
    slopes = np.zeros((len(function(values)), len(unknowns)))
    for index, (name, unknown) in enumerate(unknowns.items()):
        step = _STEP * typical_size(unknown, values[name])
        low, high = max(values[name] - step, unknown.bounds[0] + _STEP * step), values[name] + step
        change = function(values | {name: high}) - function(values | {name: low})
        slopes[:, index] = change / (high - low)
    return slopes


def typical_size(unknown: Unknown, value: float) -> float:
    """The value's, unless that is under a hundredth of the start's."""
    return max(abs(value), 1e-2 * (abs(unknown.start) or 1.0))
