"""Each problem's solution by the classical solvers, on the points that results use."""

import numpy as np
import xarray as xr

from grainflow.apparatus.layers import Heap
from grainflow.segregation.problem import SegregationProblem
from grainflow.segregation.result import degree_of
from grainflow.solvers.marching import at_heights, cells_for, centres, march
from grainflow.solvers.steady_column import ROWS, steady_profile
from grainflow.tuning import TUNING

HEIGHTS = np.linspace(0, 1, ROWS + 1)
_ALONG_HEAP = np.linspace(0, 0.995, 200)
"""At the very end the flow stops, and s is infinite."""


def stops_of(problem: SegregationProblem) -> np.ndarray:
    """The values of s at which results are given."""
    return np.linspace(0, problem.until, 101) if problem.until else -np.log1p(-_ALONG_HEAP)


def labelled(problem: SegregationProblem, c: np.ndarray) -> xr.DataArray:
    layer = problem.layer
    axes = [("z", np.linspace(0, layer.height, c.shape[-1]), {"units": "m"})]
    if isinstance(layer, Heap):
        axes.insert(0, ("x", _ALONG_HEAP * layer.length, {"units": "m"}))
    elif problem.until:
        axes.insert(0, ("t", stops_of(problem), {"units": "s"}))
    return xr.DataArray(c, axes, name="c_large", attrs={"long_name": "share of large grains"})


def solve_classically(problem: SegregationProblem) -> np.ndarray:
    layer, closure = problem.layer, problem.closure
    if problem.steady:
        c = steady_profile(layer, closure)
        return c[:: len(c) // ROWS]
    later = march(layer, closure, problem.start, stops_of(problem)[1:], cells_for(layer, closure))
    return np.vstack([problem.start(HEIGHTS), at_heights(later, HEIGHTS)])


def time_scales(problem: SegregationProblem) -> tuple[float, float]:
    """The s in which segregation, and in which diffusion, would cross the layer."""
    layer, closure = problem.layer, problem.closure
    z = layer.height * centres(20)
    at = layer.local(np.full(20, layer.mixture.mean_large), z)
    drift = np.abs([closure.drift(at._replace(c=0 * z + c)) for c in (0.1, 0.5, 0.9)]).mean(0)
    room = layer.height * layer.capacity(z)
    return float(np.median(room / (drift + 1e-30))), float(
        np.median(room * layer.height / closure.diffusivity(at))
    )


def settling_time(problem: SegregationProblem) -> float | None:
    """When the degree of segregation has done 90% of its change.

    A profile that turns over passes its final degree while upside down, so its own change counts.
    """
    layer, (crossing, diffusing) = problem.layer, time_scales(problem)
    if not layer.CLOSED:
        return None
    times = np.append(0, np.geomspace(1e-3 * min(crossing, diffusing), 30 * diffusing, 400))
    c = march(layer, problem.closure, problem.start, times, cells_for(layer, problem.closure) // 2)
    unsettled = TUNING.segregation.unsettled
    degree = degree_of(c, layer.mixture.mean_large)
    left = np.abs(degree - degree[-1])
    turned = np.mean((c[0] - c[0].mean()) * (c[-1] - c[-1].mean())) < -1e-6
    if turned or np.abs(np.diff(degree)).sum() > (1 + unsettled) * left[0]:
        left = np.abs(c - c[-1]).mean(1)
    if left.max() < 1e-6:
        return None
    last = np.flatnonzero(left > unsettled * left.max())[-1] + np.array([1, 0])
    return float(np.interp(unsettled * left.max(), left[last], times[last]))
