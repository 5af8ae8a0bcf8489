"""Spans of time and bins of height, for dumps and films alike."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from grainflow.errors import InputError
from grainflow.io.concentration.settings import ConcentrationSettings
from grainflow.settings import quantity, refuse_settings
from grainflow.tuning import TUNING

type Below = Callable[[float], np.ndarray]
"""How much of each species lies below a height."""

_ROUNDING = 1e-9


def spans_of(times: np.ndarray, given: ConcentrationSettings) -> np.ndarray:
    """The number of each time's span, or -1 where it is left out. `times` start at 0."""
    if given.steady_after is not None:
        refuse_settings(given, ("interval",), "A steady profile is one mean over time")
        kept = times >= quantity("steady_after", given.steady_after) * (1 - _ROUNDING)
        if not kept.any():
            raise InputError(f"The data end at {times.max():.4g} s. Lower --steady-after.")
        return kept.astype(int) - 1
    length = (times.max() or 1) / TUNING.shares.spans
    length = length if given.interval is None else quantity("interval", given.interval)
    last = max(np.ceil(times.max() / length - _ROUNDING) - 1, 0)
    return np.minimum(np.floor(times / length + _ROUNDING), last).astype(int)


def edges_of(below: Below, reach: tuple[float, float], bins: int) -> np.ndarray:
    """From the bed to the surface of the even layer that has the same middle part of the solids.

    Neither a grain in flight nor one in a hollow of the bed moves these.
    """
    fringe, total = TUNING.shares.fringe, below(reach[1]).sum()
    low, high = (
        np.asarray(brentq(lambda z, share=share: below(z).sum() / total - share, *reach))
        for share in (fringe, 1 - fringe)
    )
    beyond = (high - low) * fringe / (1 - 2 * fringe)
    return np.linspace(low - beyond, high + beyond, bins + 1)


def amounts_in(below: Below, edges: np.ndarray) -> np.ndarray:
    """(bins, species). What lies beyond the ends counts in the outer bins."""
    return np.diff([below(z) for z in (-np.inf, *edges[1:-1], np.inf)], axis=0)


def table_of(
    amounts: np.ndarray, axis: str, extent: float, times: list[float] | None
) -> pd.DataFrame:
    """From (spans, bins, species). A bin without grains has no row."""
    spans, bins, species = amounts.shape
    edges, flat = np.linspace(0, extent, bins + 1), amounts.reshape(-1, species)
    columns = {} if times is None else {"t": np.repeat(times, bins)}
    columns |= {
        f"{axis}_low": np.tile(edges[:-1], spans),
        f"{axis}_high": np.tile(edges[1:], spans),
    }
    filled = flat.sum(1) > 0
    shares = (flat[filled] / flat[filled].sum(1, keepdims=True)).T
    named = {f"c_{number}": share for number, share in enumerate(shares, 1)}
    table = pd.DataFrame({name: column[filled] for name, column in columns.items()})
    return table.assign(**({"c_large": shares[1]} if species == 2 else named))
