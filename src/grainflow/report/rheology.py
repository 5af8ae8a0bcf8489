"""Figures of a fitted law and of the pressure."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from grainflow.physics.laws import MuI
from grainflow.report.display import axis_label, picture_of
from grainflow.report.style import FAINT, FIT, REFERENCE, SERIES, panels
from grainflow.rheology.result.result import RheologyResult


def curve_figure(result: RheologyResult, true: Mapping[str, float]) -> Figure:
    figure, (axis,) = panels(1, 1, (6.4, 4))
    low, high = result.visited
    end = 1.6 * max(high, 1e-3)
    curve = result.curve.interp(I=np.union1d(np.linspace(0, min(end, 10), 200), [low, high]))
    inertial, seen = curve["I"].values, (curve["I"].values >= low) & (curve["I"].values <= high)
    axis.fill_between(inertial, curve["low"], curve["high"], color=FAINT, alpha=0.2, lw=0)
    axis.fill_between(
        inertial, curve["low"], curve["high"], seen, color=FIT, alpha=0.25, lw=0, label="95% band"
    )
    axis.plot(inertial[seen], curve["mu"][seen], color=FIT, lw=2, label="fit, where the data reach")
    axis.plot(inertial, curve["mu"].where(~seen), color=FAINT, ls=":", lw=2, label="extrapolation")
    if MuI().parameters.keys() <= true.keys():
        axis.plot(
            inertial, MuI().at(true)(inertial), color=REFERENCE, ls="--", lw=1, label="reference"
        )
    if result.points is not None:
        shown = result.points.isel(
            point=slice(None, None, 1 + result.points.sizes["point"] // 2000)
        )
        axis.errorbar(
            shown["I"],
            shown["mu"],
            shown.get("error"),
            fmt="o",
            ms=3,
            color=REFERENCE,
            label="measured",
        )
    if not result.sound:
        axis.set_title("Not an answer: the model failed its checks", color=SERIES[0])
    axis.set(xlabel="inertial number I [-]", ylabel="friction μ [-]", xlim=(0, end))
    axis.legend(frameon=False, loc="lower right")
    return figure


def packing_figure(result: RheologyResult) -> Figure:
    figure, (axis,) = panels(1, 1, (6.4, 3.2))
    for number, run in enumerate(result.runs, 1):
        if measured := run.record.packing:
            axis.plot(measured["I"], measured["packing"], "o-", label=f"run {number}")
    axis.set(xlabel="inertial number I [-]", ylabel="measured packing φ [-]", xlim=0)
    if result.runs[1:]:
        axis.legend(frameon=False)
    return figure


def pressure_figure(result: RheologyResult, reference: xr.Dataset | None) -> Figure:
    """The field in the frame where most grains flow fastest, and three horizontal profiles."""
    picture, names = picture_of(result), result.runs[0].unit_names
    frame = picture.isel(t=int(np.argmax(picture["speed"].sum(("x", "y")).values)))
    filled = frame["p"].notnull()
    frame = frame.isel(x=filled.any("y"), y=filled.any("x"))
    maps = {"fit": frame["p"]}
    if reference is not None and "x" in reference.dims:
        maps = {"reference": reference["p"].sel(frame.coords, method="nearest")} | maps
    aspect = np.clip(np.ptp(frame["y"].values) / np.ptp(frame["x"].values), 0.3, 0.6)
    figure, axes = panels(
        len(maps) + 1, 1, (6.8, (len(maps) + 1) * (0.6 + 4.6 * aspect)), sharex=True
    )
    downward = result.settings["y_axis"] == "down"
    rows = (frame.sizes["y"] * np.array([0.1, 0.35, 0.6])).astype(int)
    rows = -1 - rows if downward else rows
    for axis, (title, pressure) in zip(axes, maps.items(), strict=False):
        limits = {"vmin": 0, "vmax": max(float(frame["p"].max()), 1e-30)}
        axis.pcolormesh(frame["x"], frame["y"], pressure, rasterized=True, **limits)
        axis.set(
            title=f"{title}, t = {float(frame['t']):.3g} {names.get('T', '')}",
            ylabel=axis_label("y", "L", names),
        )
        axis.yaxis.set_inverted(downward)
        for row, colour in zip(rows, SERIES, strict=False):
            axis.axhline(float(frame["y"][row]), color=colour, lw=1)
            style = "-" if title == "reference" or len(maps) == 1 else "--"
            axes[-1].plot(
                frame["x"],
                pressure[row],
                style,
                color=colour,
                label=title if row == rows[0] else None,
            )
    resting = (frame["flowing"] == 0).where(np.isfinite(frame["p"]))
    axes[-2].contourf(frame["x"], frame["y"], resting, [0.5, 1.5], colors="none", hatches=["///"])
    axes[-2].set_title("hatched: at rest", loc="right", fontsize=8)
    figure.colorbar(axes[0].collections[0], ax=axes[:-1], label=axis_label("p", "P", names))
    axes[-1].set(xlabel=axis_label("x", "L", names), ylabel=axis_label("p", "P", names))
    axes[-1].legend(frameon=False)
    return figure
