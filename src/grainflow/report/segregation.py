"""The figures and the page of a segregation result."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.figure import Figure

from grainflow.report.page import write_page
from grainflow.report.patterns import SHARE, animate, draw_pattern, label_of, pattern_of
from grainflow.report.printing import save_figures
from grainflow.report.style import FIT, REFERENCE, panels
from grainflow.report.training import training_figure
from grainflow.segregation.measures import SIZE
from grainflow.segregation.result import SegregationResult

_LIMITS, _MOST_TIMES, _MILLIMETRES = (-0.02, 1.02), 6, 1000


def write(result: SegregationResult, folder: Path) -> dict[str, Any]:
    figures = {"profile": profile_figure(result)} if result.converged else {}
    figures |= {"training": training_figure(result, {})} if result.history else {}
    save_figures(figures, folder)
    if result.converged and (result.in_plane or "chute_length" in result.settings):
        animate(result, folder / "animation.gif")
    write_page(folder, "segregation.html", result)
    return {}


def profile_figure(result: SegregationResult) -> Figure:
    """The outcome with its band, and beside it the whole field."""
    pattern = pattern_of(result)
    count = min(pattern.ndim, 2)
    figure, axes = panels(1, count, (5.2 * count, 4))
    _draw_outcome(axes[0], result)
    if count > 1:
        mesh = draw_pattern(axes[1], pattern, _telling_frame(result), result)
        figure.colorbar(mesh, label=str(pattern.name))
    return figure


def _telling_frame(result: SegregationResult) -> int:
    """The last that holds half of the grains."""
    if result.volume is None:
        return 0
    held = result.volume.sum(("x", "y")).values
    return int(np.flatnonzero(held >= held[0] / 2)[-1])


def _draw_outcome(axis: Any, result: SegregationResult) -> None:
    line, band = result.outcome, result.band
    along = line["turns"] if "turns" in line.coords else line[line.dims[-1]]
    upright, listed = along.name == "z", SIZE in line.dims

    def plot(values: Any, places: Any, *style: str, **options: Any) -> None:
        axis.plot(*((values, places) if upright else (places, values)), *style, **options)

    rows = np.atleast_2d(line.values)
    colours = list(colormaps["viridis"](np.linspace(0, 0.9, len(rows)))) if listed else [FIT]
    fill = axis.fill_betweenx if upright else axis.fill_between
    for index, (row, colour) in enumerate(zip(rows, colours, strict=True)):
        name = _name_size(line, index, result) if listed else "predicted"
        if band:
            ends = (np.atleast_2d(end.values)[index] for end in (band.low, band.high))
            fill(along, *ends, color=colour, alpha=0.35 / (len(rows) + 1), lw=0)
        plot(row, along, color=colour, label=name if result.measured is None else "fitted")
    if band:
        fill([], [], [], color=REFERENCE, alpha=0.15, lw=0, label="how far the model misses")
    if upright and not listed and "t" in result.c.dims:
        _draw_earlier(axis, result)
    elif (measured := result.measured) is not None:
        plot(
            measured["c_large"],
            measured[along.name],
            ".",
            ms=3,
            color=REFERENCE,
            label="measured",
            rasterized=True,
        )
    what = "share of each size c [-]" if listed else SHARE
    what, limits = (
        ("degree of segregation [-]", (0, None)) if line is result.degrees else (what, _LIMITS)
    )
    own, other = "xy" if upright else "yx"
    axis.set(**{f"{own}label": what, f"{own}lim": limits, f"{other}label": label_of(along)})
    axis.set_title(
        "deposit" if result.deposit is not None else "discharge" * (line is result.discharge)
    )
    axis.legend(frameon=False, fontsize=8, ncols=1 + len(rows) // 8)


def _name_size(line: xr.DataArray, index: int, result: SegregationResult) -> str:
    diameter = float(line["diameter"][index])
    own = result.settings.get("unit_system", "SI") != "SI"
    return f"d = {diameter:.3g}" if own else f"{_MILLIMETRES * diameter:.3g} mm"


def _draw_earlier(axis: Any, result: SegregationResult) -> None:
    c, measured = result.c, result.measured
    times = c["t"].values[[0, 5, 15, 40]] if measured is None else np.unique(measured["t"])
    times = times[:: -(-len(times) // _MOST_TIMES)]
    axis.lines[-1].set_label(f"{c['t'].values[-1]:.3g} s")
    for time, colour in zip(
        times, colormaps["autumn"](np.linspace(0.8, 0, len(times))), strict=True
    ):
        then = np.interp(time, c["t"], np.arange(len(c)))
        first = min(int(then), len(c) - 2)
        profile = c.values[first] + (then - first) * (c.values[first + 1] - c.values[first])
        axis.plot(profile, c["z"], color=colour, lw=1, label=f"{time:.3g} s")
        if measured is not None:
            points = measured.isel(point=measured["t"] == time)
            axis.plot(points["c_large"], points["z"], ".", ms=3, color=colour, rasterized=True)
