"""--vary: the values of one setting at which samples stay within a limit of their RSD."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from grainflow import units
from grainflow.errors import InputError
from grainflow.segregation.result import SegregationResult
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import assignments, choice, flag, quantity, unit_of
from grainflow.tuning import TUNING

_VARIED = (
    "d_large d_small height mean_large density_ratio overburden shear_rate slope feed_rate "
    "heap_length length until turns"
)
_TUNING = TUNING.segregation
type Predict = Callable[[SegregationSettings], SegregationResult]


def search(given: SegregationSettings, predict: Predict) -> SegregationResult:
    """The prediction at the edge of what keeps the limit, or else at the best value."""
    if given.sample_size is None or given.rsd_limit is None or given.vary is None:
        raise InputError("A search needs --vary, --rsd-limit and --sample-size. Give all three.")
    limit, (name, low, high) = quantity("rsd_limit", given.rsd_limit), _range_of(given)
    unit = "deg" if name == "slope" else unit_of(name).replace("**", "^")

    def at(value: float) -> SegregationSettings:
        return replace(given, vary=None, rsd_limit=None, **{name: f"{value:.12g}{unit}"})

    @cache
    def excess(value: float) -> float:
        return (predict(replace(at(value), solver="classical")).rsd or 0.0) - limit

    values = (np.geomspace if low > 0 else np.linspace)(low, high, _TUNING.trials).tolist()
    keeps = np.array([excess(value) <= 0 for value in values])
    edges = [
        _edge(excess, *(values[i : i + 2][:: 1 if keeps[i] else -1]))
        for i in np.flatnonzero(np.diff(keeps))
    ]
    ends = np.reshape([low] * int(keeps[0]) + edges + [high] * int(keeps[-1]), (-1, 2))
    spans = " or ".join(f"{start:.3g} to {end:.3g} {unit}".strip() for start, end in ends)
    value = edges[0] if edges else min(values, key=excess)
    result = predict(at(value))
    answer = f"The RSD stays within {limit:.1%} for {flag(name)} from {spans}."
    if not keeps.any():
        answer = f"No {flag(name)} from {low:.3g} to {high:.3g} keeps the RSD within {limit:.1%}."
    shown = f"This result is at {value:.3g} {unit}".strip()
    shown += ", the edge of that range." if edges else ", the best value tried."
    found = {"vary": name, "rsd_limit": limit, "within_limit": ends.tolist(), name: value}
    return replace(result, advice=[answer, shown], settings=result.settings | found)


def _edge(excess: Callable[[float], float], keeping: float, failing: float) -> float:
    """A hair on the side that keeps the limit."""
    hair = _TUNING.search_tolerance * (keeping - failing)
    root = float(brentq(excess, keeping, failing, xtol=abs(hair) / 2))  # pyright: ignore[reportArgumentType]
    return sorted([keeping, root + hair, failing])[1]


def _range_of(given: SegregationSettings) -> tuple[str, float, float]:
    (typed, span), *others = assignments("vary", given.vary).items()
    name = choice("vary", typed, _VARIED.split())
    ends = span.split(":") if isinstance(span, str) else list(np.ravel(span))
    if others or len(ends) != 2:
        raise InputError("--vary takes one setting and its range, as in feed_rate=1e-4:1e-2.")
    low, high = (units.degrees(e, "--vary") if name == "slope" else quantity(name, e) for e in ends)
    if low >= high:
        raise InputError(f"The range of --vary must rise, and {span} does not.")
    return name, low, high
