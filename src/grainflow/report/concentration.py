"""The preview of a measured concentration."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure

from grainflow.io.concentration.result import Concentration, View
from grainflow.report.style import FIT, REFERENCE, SERIES

_KINDS = FIT, SERIES[1]


def draw_concentration(found: Concentration, path: Path) -> None:
    """Up to three pictures beside their two kinds of grain, and then the shares."""
    along = "x" if "x_low" in found.table else "z"
    figure = Figure((8, 3.2 + 2.2 * len(found.views)), layout="constrained")
    grid = figure.add_gridspec(len(found.views) + 1, 2)
    for row, view in enumerate(found.views):
        _draw_view(figure.add_subplot(grid[row, 0]), figure.add_subplot(grid[row, 1]), view, along)
    if found.views:
        figure.axes[1].set_title("large: yellow, small: blue, not counted: white", fontsize=9)
    _draw_shares(figure.add_subplot(grid[-1, :]), found.table, along)
    figure.savefig(path, dpi=130)


def _draw_view(left: Any, right: Any, view: View, along: str) -> None:
    painted = np.ones(view.picture.shape)
    for kind, colour in zip(view.kinds, _KINDS, strict=True):
        painted[kind] = to_rgb(colour)
    rows, columns = view.kinds[0].shape
    for axis, picture in (left, view.picture), (right, painted):
        axis.imshow(picture, extent=(0, columns, rows, 0))
        axis.set(xticks=[], yticks=[])
    for edge in view.edges:
        (right.axvline if along == "x" else right.axhline)(edge, color=REFERENCE, lw=0.5)


def _draw_shares(axis: Any, table: pd.DataFrame, along: str) -> None:
    """Of more than two sizes, the largest."""
    share, timed = table.columns[-1], "t" in table
    times = table["t"].to_numpy() if timed else np.zeros(len(table))
    shades = ScalarMappable(Normalize(0, times.max() or 1), colormaps["viridis"])
    place = (table[f"{along}_low"] + table[f"{along}_high"]).to_numpy() / 2
    order = 1 if along == "x" else -1
    for time in np.unique(times).tolist():
        line = place[times == time], table[share].to_numpy()[times == time]
        axis.plot(
            *line[::order],
            "o-",
            ms=3,
            color=shades.cmap(time / (times.max() or 1)) if timed else FIT,
        )
    labels = (f"{along} [m]", f"{share} [-]")[::order]
    axis.set(xlabel=labels[0], ylabel=labels[1])
    if timed:
        axis.figure.colorbar(shades, ax=axis, label="t [s]")
