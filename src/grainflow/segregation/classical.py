"""Each problem's solution by the classical solvers, on the points that results use."""

import numpy as np
import xarray as xr

from grainflow.apparatus.layers import Heap
from grainflow.physics.mixture import Blend, even_shares, extreme_shares
from grainflow.segregation.measures import degree_of, label, shares_in
from grainflow.segregation.problem import SegregationProblem
from grainflow.solvers.marching import at_heights, cells_for, centres, march
from grainflow.solvers.steady_column import ROWS, steady_profile
from grainflow.tuning import TUNING

HEIGHTS = np.linspace(0, 1, ROWS + 1)
_ALONG_HEAP = np.linspace(0, 0.995, 200)
"""At the very end the flow stops, and s is infinite."""


def stops_of(problem: SegregationProblem) -> np.ndarray:
    """The values of s at which results are given."""
    end = problem.until or problem.layer.chute_length
    return np.linspace(0, end, 101) if end else -np.log1p(-_ALONG_HEAP)


def labelled(problem: SegregationProblem, c: np.ndarray, listed: bool) -> xr.DataArray:
    """If the sizes were `listed`, each has its share."""
    layer = problem.layer
    axes = [("z", np.linspace(0, layer.height, c.shape[-1]), {"units": "m"})]
    if isinstance(layer, Heap):
        axes.insert(0, ("x", _ALONG_HEAP * layer.length, {"units": "m"}))
    elif layer.chute_length:
        axes.insert(0, ("x", stops_of(problem), {"units": "m"}))
    elif problem.until:
        axes.insert(0, ("t", stops_of(problem), {"units": "s"}))
    return label(shares_in(layer.mixture, c), axes, layer.mixture, listed)


def solve_classically(problem: SegregationProblem, rough: bool = False) -> np.ndarray:
    """The mixture's c. A `rough` one takes fewer cells and longer steps."""
    layer, closure = problem.layer, problem.closure
    if problem.steady:
        c = steady_profile(layer, closure)
        return c[..., :: c.shape[-1] // ROWS]
    cells = cells_for(layer, closure) // (TUNING.segregation.rough if rough else 1)
    later = march(layer, closure, problem.start, stops_of(problem)[1:], cells, rough)
    later = at_heights(later, HEIGHTS)
    later = later / later.sum(0) if isinstance(layer.mixture, Blend) else later
    return np.concatenate([problem.start(HEIGHTS)[..., None, :], later], axis=-2)


def time_scales(problem: SegregationProblem) -> tuple[float, float]:
    """The s in which segregation, and in which diffusion, would cross the layer."""
    layer, closure, mixture = problem.layer, problem.closure, problem.layer.mixture
    z, drifts = layer.height * centres(20), []
    for large in 0.1, 0.5, 0.9:
        shares = extreme_shares(mixture, np.full(len(z), large))
        pairs, field = closure.drifts(layer.mixed(shares, z))
        drifts.append(np.abs(pairs).max() * np.abs(field))
    room = layer.height * layer.capacity(z)
    diffusivity = closure.diffusivity(layer.mixed(even_shares(mixture, len(z)), z))
    crossing = np.median(room / (np.mean(drifts, axis=0) + 1e-30))
    return float(crossing), float(np.median(room * layer.height / diffusivity))


def settling_time(problem: SegregationProblem) -> float | None:
    """When the degree of segregation has done 90% of its change.

    A profile that turns over passes its final degree while upside down, so its own change counts.
    """
    layer, (crossing, diffusing) = problem.layer, time_scales(problem)
    if not layer.CLOSED or layer.chute_length:
        return None
    times = np.append(0, np.geomspace(1e-3 * min(crossing, diffusing), 30 * diffusing, 400))
    cells = cells_for(layer, problem.closure) // 2
    c = march(layer, problem.closure, problem.start, times, cells, rough=True)
    unsettled, shares = TUNING.segregation.unsettled, shares_in(layer.mixture, c)
    degree, c = degree_of(shares), shares[-1]
    left = np.abs(degree - degree[-1])
    turned = np.mean((c[0] - c[0].mean()) * (c[-1] - c[-1].mean())) < -1e-6
    if turned or np.abs(np.diff(degree)).sum() > (1 + unsettled) * left[0]:
        left = np.abs(c - c[-1]).mean(1)
    if left.max() < 1e-6:
        return None
    last = np.flatnonzero(left > unsettled * left.max())[-1] + np.array([1, 0])
    return float(np.interp(unsettled * left.max(), left[last], times[last]))
