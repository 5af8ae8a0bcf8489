"""Figures of a fitted law and of the pressure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from grainflow.physics.laws import MuI
from grainflow.report.display import axis_label, is_downward, mapped_run, picture_of
from grainflow.report.style import FAINT, FIT, REFERENCE, SERIES, panels, plain_log_axis
from grainflow.rheology.result.result import RheologyResult

_BEYOND, _LEAST_I, _STEPS, _MOST_POINTS = 1.6, 1e-3, 120, 2000


def curve_figure(result: RheologyResult, true: Mapping[str, float]) -> Figure:
    """On a linear axis of I, and on a logarithmic one."""
    figure, axes = panels(1, 2, (9, 4), sharey=True)
    low, high = result.visited
    failed = [check.name for check in result.checks if not check.passed]
    one_point = failed == ["range of friction"] and result.first_field is None
    end = min(_BEYOND * max(high, _LEAST_I), float(result.curve["I"].max()))
    start = max(low, _LEAST_I * end) / _BEYOND**2
    spread = np.linspace(0, end, _STEPS), np.geomspace(start, end, _STEPS), [low, high]
    at = np.unique(np.concatenate(spread))
    curve = {"I": at} | {
        k: np.interp(at, result.curve["I"], one) for k, one in result.curve.items()
    }
    for axis in axes:
        if not one_point:
            _draw_curve(axis, result, curve, true)
        _draw_points(axis, result)
        axis.set_xlabel("inertial number I [-]")
    axes[0].set(ylabel="friction μ [-]", xlim=(0, end))
    plain_log_axis(axes[1])
    axes[1].set_xlim(start, end)
    axes[1].legend(frameon=False, loc="upper left", fontsize=9)
    if one_point:
        figure.suptitle("One stress ratio gives one point of the curve")
    elif failed:
        figure.suptitle("Not an answer: the model failed its checks", color=SERIES[0])
    return figure


def _draw_curve(
    axis: Any, result: RheologyResult, curve: Mapping[Any, np.ndarray], true: Mapping[str, float]
) -> None:
    (low, high), inertial = result.visited, curve["I"]
    seen, band = (inertial >= low) & (inertial <= high), (curve["low"], curve["high"])
    axis.fill_between(inertial, *band, color=FAINT, alpha=0.2, lw=0)
    axis.fill_between(inertial, *band, seen, color=FIT, alpha=0.25, lw=0, label="95% band")
    axis.plot(inertial[seen], curve["mu"][seen], color=FIT, lw=2, label="fit, where the data reach")
    axis.plot(
        inertial,
        np.where(seen, np.nan, curve["mu"]),
        color=FAINT,
        ls=":",
        lw=2,
        label="extrapolation",
    )
    if MuI().parameters.keys() <= true.keys():
        reference = MuI().at(true)(inertial)
        axis.plot(inertial, reference, color=REFERENCE, ls="--", lw=1, label="reference")


def _draw_points(axis: Any, result: RheologyResult) -> None:
    if (points := result.points) is not None:
        points = points.isel(point=slice(None, None, 1 + points.sizes["point"] // _MOST_POINTS))
        label = "in bins of I, with no law" if result.first_field is not None else "measured"
        label += ", ± standard error" * ("error" in points)
        columns = points["I"], points["mu"], points.get("error"), points.get("I_error")
        axis.errorbar(*columns, fmt="o", ms=3, lw=1, color=REFERENCE, label=label)


def packing_figure(result: RheologyResult) -> Figure:
    figure, (axis,) = panels(1, 1, (6.4, 3.2))
    for number, run in enumerate(result.runs, 1):
        if measured := run.record.packing:
            axis.plot(measured["I"], measured["packing"], "o-", label=f"run {number}")
    axis.set(xlabel="inertial number I [-]", ylabel="measured packing φ [-]", xlim=0)
    axis.legend(frameon=False)
    return figure


def pressure_figure(result: RheologyResult, reference: xr.Dataset | None) -> Figure:
    """The field in the frame where most grains flow fastest, and three horizontal profiles."""
    picture, names = picture_of(result), mapped_run(result).unit_names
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
    downward = is_downward(mapped_run(result))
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
        height, along = float(frame["y"][row]), frame.isel(y=row)
        for axis in axes[:-1]:
            axis.axhline(height, color=colour, lw=1)
        label = f"y = {height:.3g} {names.get('L', '')}"
        axes[-1].plot(along["x"], along["p"].where(along["flowing"]), color=colour, label=label)
        axes[-1].plot(along["x"], along["p"], ":", color=colour)
        if "reference" in maps:
            axes[-1].plot(along["x"], maps["reference"][row], "--", color=REFERENCE, lw=0.8)
    axes[-1].plot([], [], ":", color=FAINT, label="at rest, from the closure")
    if "reference" in maps:
        axes[-1].plot([], [], "--", color=REFERENCE, lw=0.8, label="reference")
    resting = (frame["flowing"] == 0).where(np.isfinite(frame["p"]))
    axes[-2].contourf(frame["x"], frame["y"], resting, [0.5, 1.5], colors="none", hatches=["///"])
    axes[-2].set_title("hatched: at rest", loc="right", fontsize=8)
    figure.colorbar(axes[0].collections[0], ax=axes[:-1], label=axis_label("p", "P", names))
    axes[-1].set(xlabel=axis_label("x", "L", names), ylabel=axis_label("p", "P", names))
    axes[-1].legend(frameon=False, fontsize=8)
    return figure
