"""A prediction's band: what it becomes if the velocity is off as far as the closure has been."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from grainflow.physics.closures import Closure
from grainflow.segregation.result import Band, SegregationResult
from grainflow.tuning import TUNING


def with_band(
    result: SegregationResult, closure: Closure, roughly: Callable[[Closure], SegregationResult]
) -> SegregationResult:
    """`roughly` solves again, on a coarser grid. Only the changes that it shows are used."""
    return replace(result, spanner=partial(_find_band, result, closure, roughly))


def _find_band(
    result: SegregationResult, closure: Closure, roughly: Callable[[Closure], SegregationResult]
) -> Band | None:
    if closure.MISSES is None:
        return None
    on_heap, in_layer = closure.MISSES
    # A plane flow has parts of both kinds.
    factors = (
        on_heap + in_layer if result.in_plane else in_layer if result.deposit is None else on_heap
    )
    scales = 1, min(factors), max(factors)
    trials = [roughly(closure.at({"segregation": k * closure.segregation})) for k in scales]

    def span(read: Callable[[SegregationResult], np.ndarray | float]) -> np.ndarray:
        changes = np.array([read(trial) - read(trials[0]) for trial in trials])
        return read(result) + np.array([changes.min(0), changes.max(0)])

    line = result.outcome

    def along(trial: SegregationResult) -> np.ndarray:
        """On the result's own points."""
        own, axis = trial.outcome, line.dims[-1]
        rows = np.atleast_2d(own.values)
        return np.reshape([np.interp(line[axis], own[axis], row) for row in rows], line.shape)

    low, high = span(along).clip(0, 1)
    if line is not result.degrees and any(trial.degree for trial in trials):
        nearest_half = np.clip(0.5, low, high)
        local = TUNING.segregation.local_miss * 2 * np.sqrt(nearest_half * (1 - nearest_half))
        low, high = np.clip([low - local, high + local], 0, 1)
    degree, rsd = span(lambda one: one.degree).clip(0, 1), span(lambda one: one.rsd or 0.0).clip(0)
    rsds = None if result.rsd is None else tuple(rsd.tolist())
    return Band(line.copy(data=low), line.copy(data=high), tuple(degree.tolist()), rsds)
