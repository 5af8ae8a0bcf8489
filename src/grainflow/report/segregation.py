"""The figures and the page of a segregation result."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from grainflow.report.page import write_page
from grainflow.report.style import FIT, REFERENCE, panels, save_figure
from grainflow.report.training import training_figure
from grainflow.segregation.result import SegregationResult

_SHARE = "share of large grains c [-]"


def write(result: SegregationResult, folder: Path) -> dict[str, Any]:
    if result.converged:
        save_figure(profile_figure(result), folder / "profile")
    if result.history:
        save_figure(training_figure(result, {}), folder / "training")
    write_page(folder, "segregation.html", result)
    return {}


def profile_figure(result: SegregationResult) -> Figure:
    c = result.c
    figure, axes = panels(1, c.ndim, (4.8 * c.ndim, 3.8))
    if result.deposit is not None:
        axes[0].plot(c["x"], result.deposit, color=FIT)
        axes[0].set(
            xlabel="distance from the feed x [m]",
            ylabel=_SHARE,
            ylim=(-0.02, 1.02),
            title="deposit",
        )
    else:
        _draw_profiles(axes[0], result)
    if c.ndim == 2:
        along = c[c.dims[0]]
        mesh = axes[1].pcolormesh(
            along, c["z"], c.T, vmin=0, vmax=1, cmap="RdBu_r", rasterized=True
        )
        axes[1].set(xlabel=f"{along.name} [{along.attrs['units']}]", ylabel="height z [m]")
        figure.colorbar(mesh, label=_SHARE)
    return figure


def _draw_profiles(axis: Any, result: SegregationResult) -> None:
    c, measured = result.c, result.measured
    if c.ndim == 1:
        axis.plot(c, c["z"], color=FIT)
        if measured is not None:
            axis.plot(
                measured["c_large"], measured["z"], ".", ms=3, color=REFERENCE, rasterized=True
            )
    else:
        times = c["t"].values[[0, 5, 15, 40, 100]] if measured is None else np.unique(measured["t"])
        times = times[:: -(-len(times) // 6)]
        for time, colour in zip(
            times, colormaps["viridis"](np.linspace(0, 0.85, len(times))), strict=True
        ):
            axis.plot(c.interp(t=time), c["z"], color=colour, label=f"{time:.3g} s")
            if measured is not None:
                then = measured.isel(point=measured["t"] == time)
                axis.plot(then["c_large"], then["z"], ".", ms=3, color=colour, rasterized=True)
        axis.legend(frameon=False, fontsize=8)
    axis.set(xlabel=_SHARE, ylabel="height z [m]", xlim=(-0.02, 1.02))
