"""Finite volumes for a layer that changes in time, or along a heap."""

import warnings
from collections.abc import Callable

import numpy as np

from grainflow.apparatus.layers import Layer
from grainflow.errors import ConvergenceError
from grainflow.physics.closures import Closure
from grainflow.solvers.steady_column import peclet
from grainflow.tuning import TUNING

type Profile = Callable[[np.ndarray], np.ndarray]
"""c as a function of the height, from 0 to 1."""


def centres(cells: int) -> np.ndarray:
    return (np.arange(cells) + 0.5) / cells


def cells_for(layer: Layer, closure: Closure) -> int:
    tuning = TUNING.segregation
    return int(np.clip(tuning.cells_per_front * peclet(layer, closure), *tuning.cells))


def march(
    layer: Layer, closure: Closure, start: Profile, stops: np.ndarray, cells: int
) -> np.ndarray:
    """Cell averages of c at each of the rising `stops` of s, from `start` at s = 0.

    The flux is exponentially fitted: second order, exact for a logistic front, and unable to
    take c out of [0, 1] however thin the front.
    """
    from scipy.integrate import ODEintWarning, odeint  # slow to load, and steady runs need none

    step, faces = layer.height / cells, np.linspace(0, layer.height, cells + 1)
    sinking = layer.sinking(faces)
    capacity = step if layer.CLOSED else np.diff(sinking)
    faces, sinking = faces[1:-1], sinking[1:-1]

    def rate(c: np.ndarray, s: float) -> np.ndarray:
        below, above = c[:-1], c[1:]
        at = layer.local(np.clip((below + above) / 2, 0, 1), faces, s)
        drift, conductance = closure.drift(at), closure.diffusivity(at) / step
        spreading = (
            _fitted_conductance(drift, conductance)
            + _fitted_conductance(sinking, conductance)
            - conductance
        )
        flux = drift * (below + above - 2 * below * above) / 2 - spreading * (above - below)
        carried, change = sinking * (above - below) / 2, np.zeros(cells)
        change[:-1] -= flux + carried
        change[1:] += flux - carried
        return change / capacity

    first = start(centres(8 * cells)).reshape(cells, 8).mean(1)
    rtol, atol = TUNING.segregation.tolerances
    with warnings.catch_warnings(action="error", category=ODEintWarning):
        try:
            found = odeint(
                rate, first, np.append(0, stops), ml=1, mu=1, rtol=rtol, atol=atol, mxstep=10**5
            )
        except ODEintWarning as error:
            raise ConvergenceError(
                "The time steps failed. Check the closure and the units."
            ) from error
    return np.asarray(found)[1:]


def _fitted_conductance(speed: np.ndarray, conductance: np.ndarray) -> np.ndarray:
    half = np.abs(speed) / (2 * conductance) + 1e-8
    return conductance * half / np.tanh(half)


def at_heights(averages: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Cell averages, interpolated, and continued straight to the base and the top."""
    ends = np.clip(1.5 * averages[:, [0, -1]] - 0.5 * averages[:, [1, -2]], 0, 1)
    known = np.concatenate([[0], centres(averages.shape[1]), [1]])
    rows = np.column_stack([ends[:, 0], np.clip(averages, 0, 1), ends[:, 1]])
    return np.array([np.interp(heights, known, row) for row in rows])
