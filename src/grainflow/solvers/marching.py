"""Finite volumes for a layer that changes in time, along a chute, or along a heap."""

import warnings
from collections.abc import Callable

import numpy as np

from grainflow.apparatus.layers import Layer
from grainflow.errors import ConvergenceError
from grainflow.physics.closures import Closure
from grainflow.solvers.exchange import exchange_flux, fitted_conductance
from grainflow.solvers.steady_column import peclet
from grainflow.tuning import TUNING

type Profile = Callable[[np.ndarray], np.ndarray]
"""The mixture's c as a function of the height, from 0 to 1."""

_SAMPLES = 8
"""Of the start, in each cell."""


def centres(cells: int) -> np.ndarray:
    return (np.arange(cells) + 0.5) / cells


def cells_for(layer: Layer, closure: Closure) -> int:
    """Fewer for many sizes, since a step's cost grows as their square or faster."""
    tuning, (fewest, most) = TUNING.segregation, TUNING.segregation.cells
    wanted = tuning.cells_per_front * peclet(layer, closure)
    most = most if wanted < tuning.shock * most else fewest  # no grid would resolve it
    cells = np.clip(wanted, fewest, most) / max(len(set(layer.mixture.sizes)) - 1, 1) ** 0.5
    return int(cells)


def march(
    layer: Layer,
    closure: Closure,
    start: Profile,
    stops: np.ndarray,
    cells: int,
    rough: bool = False,
) -> np.ndarray:
    """Cell averages of c at each of the rising `stops` of s, from `start` at s = 0.

    They are (stops, cells), with the sizes of a blend before those.
    """
    from scipy.integrate import ODEintWarning, odeint  # slow to load, and steady runs need none

    step, faces = layer.height / cells, np.linspace(0, layer.height, cells + 1)
    sinking, free = layer.sinking(faces), len(layer.mixture.sizes) - 1
    capacity = step * layer.capacity(layer.height * centres(cells))
    capacity = capacity if layer.CLOSED else np.diff(sinking)
    faces, sinking = faces[1:-1], sinking[1:-1]

    def rate(state: np.ndarray, s: float) -> np.ndarray:
        shares = _with_smallest(state.reshape(cells, free).T)
        below, above = shares[:, :-1], shares[:, 1:]
        at = layer.mixed(np.clip((below + above) / 2, 0, 1), faces, s)
        conductance, change = closure.diffusivity(at) / step, np.zeros(shares.shape)
        flux, carried = exchange_flux(below, above, *closure.drifts(at), conductance), 0.0
        if not layer.CLOSED:
            flux -= (fitted_conductance(sinking, conductance) - conductance) * (above - below)
            carried = sinking * (above - below) / 2
        change[:, :-1] -= flux + carried
        change[:, 1:] += flux - carried
        return (change[1:] / capacity).T.ravel()

    first = np.atleast_2d(start(centres(_SAMPLES * cells)))[-free:]
    first = first.reshape(free, cells, _SAMPLES).mean(2).T.ravel()
    tuning, band = TUNING.segregation, 2 * free - 1
    rtol, atol = np.multiply(tuning.tolerances, tuning.rough_steps if rough else 1)
    with warnings.catch_warnings(action="error", category=ODEintWarning):
        try:
            found = odeint(
                rate,
                first,
                np.append(0, stops),
                ml=band,
                mu=band,
                rtol=rtol,
                atol=atol,
                mxstep=10**5,
            )
        except ODEintWarning as error:
            raise ConvergenceError(
                "The time steps failed. Check the closure and the units."
            ) from error
    later = np.asarray(found)[1:].reshape(len(stops), cells, free)
    return layer.mixture.c_of(_with_smallest(np.moveaxis(later, 2, 0)))


def _with_smallest(others: np.ndarray) -> np.ndarray:
    """The smallest size fills what the others leave."""
    return np.concatenate([1 - others.sum(0, keepdims=True), others])


def at_heights(averages: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Cell averages, on the last axis, interpolated and continued straight to the base and top."""
    flat = averages.reshape(-1, averages.shape[-1])
    ends = np.clip(1.5 * flat[:, [0, -1]] - 0.5 * flat[:, [1, -2]], 0, 1)
    known = np.concatenate([[0], centres(flat.shape[1]), [1]])
    rows = np.column_stack([ends[:, 0], np.clip(flat, 0, 1), ends[:, 1]])
    return np.reshape([np.interp(heights, known, row) for row in rows], (*averages.shape[:-1], -1))
