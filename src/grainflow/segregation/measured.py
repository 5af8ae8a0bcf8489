"""Measured shares of large grains: over the height of a column, or along a heap's deposit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grainflow.apparatus.layers import Heap, Layer
from grainflow.errors import InputError
from grainflow.io.profiles import columns_of
from grainflow.solvers.marching import at_heights
from grainflow.tuning import TUNING

type Columns = dict[str, np.ndarray]
MIN_ROWS, MAX_ROWS, MAX_TIMES = 5, 5_000_000, 5000
_OVERHANG, _OVERSHOOT = 0.01, 0.25
"""How far rounding may take a row beyond the layer, and noise its c beyond 0 and 1."""


@dataclass(frozen=True)
class Axis:
    """Along which the rows lie, from 0 to `extent`."""

    name: str
    extent: float
    flag: str
    """That gives the extent."""

    @classmethod
    def of(cls, layer: Layer) -> Axis:
        if isinstance(layer, Heap):
            return cls("x", layer.length, "--heap-length")
        return cls("z", layer.height, "--height")

    @property
    def ends(self) -> tuple[str, str]:
        return f"{self.name}_low", f"{self.name}_high"


@dataclass(frozen=True)
class Measured:
    """Rows in the order of time, and then of place."""

    table: Columns
    axis: Axis

    def sample(self, cells: np.ndarray) -> np.ndarray:
        """Each row's c, at its point or over its bin, from means over (times, equal cells)."""
        table, axis = self.table, self.axis
        firsts = np.unique(table["t"], return_index=True)[1][1:] if "t" in table else []
        spans = np.array([table.get(end, table[axis.name]) for end in axis.ends]) / axis.extent
        groups = zip(cells, np.split(spans, firsts, axis=1), strict=True)
        if axis.ends[0] in table:
            return np.concatenate([_over_bins(row, span) for row, span in groups])
        return np.concatenate([at_heights(row, span[0]) for row, span in groups])


def read_measured(source: Any, layer: Layer, notes: list[str]) -> Measured:
    axis = Axis.of(layer)
    # The layers of a deposit are alike, so a heap has no use for a time.
    names = (axis.name, *axis.ends, "t") if layer.CLOSED else (axis.name, *axis.ends)
    table = _with_bins(columns_of(source, notes, ("c_large",), names), axis, notes)
    _check(table, axis)
    place = table[axis.name]
    order = np.lexsort((place, table.get("t", 0 * place)))
    return Measured({name: column[order] for name, column in table.items()}, axis)


def _over_bins(cells: np.ndarray, spans: np.ndarray) -> np.ndarray:
    spans = np.clip(spans, 0, 1)
    below = np.interp(spans, np.linspace(0, 1, len(cells) + 1), np.append(0, np.cumsum(cells)))
    return (below[1] - below[0]) / (len(cells) * (spans[1] - spans[0]))


def _with_bins(table: Columns, axis: Axis, notes: list[str]) -> Columns:
    """Rows are means over bins if they give their ends, or if even bins would tile the layer."""
    name, (lower, upper) = axis.name, axis.ends
    if {lower, upper} <= table.keys():
        low, high = table[lower], table[upper]
        if not (np.maximum(low, 0) < np.minimum(high, axis.extent)).all():
            raise InputError(f"Each {lower} must be below its {upper}, between 0 and {axis.flag}.")
        return table | {name: (low + high) / 2}
    if name not in table or {lower, upper} & table.keys():
        other = "A deposit along x needs --feed-rate" if name == "z" else "A heap's is its deposit"
        raise InputError(
            f"The measured table needs a column named {name}, or both {lower} and {upper}. {other}."
        )
    levels = np.unique(table[name])
    count = round(axis.extent / np.diff(levels).min()) if len(levels) > 1 else 0
    if not 0 < len(levels) <= count <= 2 * len(levels):  # a sparse bin may have been left out
        return table
    half = axis.extent / (2 * count)
    if np.abs(levels % (2 * half) - half).max() > TUNING.segregation.tiled * half:
        return table
    notes.append(f"The measured rows tile the layer, and are taken as means over {count} bins.")
    return table | {lower: table[name] - half, upper: table[name] + half}


def _check(table: Columns, axis: Axis) -> None:
    place, c = table[axis.name], table["c_large"]
    if not MIN_ROWS <= len(c) <= MAX_ROWS or len(np.unique(table.get("t", 0))) > MAX_TIMES:
        raise InputError(
            f"Give {MIN_ROWS} to {MAX_ROWS:,} measured points, at up to {MAX_TIMES:,} times."
        )
    if place.min() < -_OVERHANG * axis.extent or place.max() > (1 + _OVERHANG) * axis.extent:
        raise InputError(
            f"The measured {axis.name} runs from {place.min():g} to {place.max():g} m, outside 0 "
            f"to {axis.flag}."
        )
    if c.min() < -_OVERSHOOT or c.max() > 1 + _OVERSHOOT:
        raise InputError(
            f"The measured c_large reaches {max(c, key=abs):g}. Give fractions from 0 to 1."
        )
    if "t" in table and not 0 <= table["t"].min() <= table["t"].max() > 0:
        raise InputError("The measured t counts seconds from the start, and some must be positive.")
