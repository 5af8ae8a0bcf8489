"""Figures that answer a referee: the velocities, the errors, and the part that I0 plays."""

from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from grainflow.report.display import axis_label, is_downward, mapped_run, speed_label
from grainflow.report.style import FIT, REFERENCE, SERIES, as_label, panels, plain_log_axis, symbol
from grainflow.rheology.layers.reconstruction import LayerReconstruction
from grainflow.rheology.result.result import RheologyResult
from grainflow.uncertainty.estimate import Z95

_MOST_SOURCES, _SLOWEST = 10, 3e-4


def velocity_figure(result: RheologyResult, profiles: xr.Dataset) -> Figure:
    table, names = profiles.to_dataframe(), mapped_run(result).unit_names
    count, barred = len(np.unique(profiles["t"])), bool(profiles["velocity_sd"].any())
    figure, axes = panels(2, count, (1 + 2.9 * count, 5.6), sharey=True)
    for (time, frame), pair in zip(table.groupby("t"), axes.reshape(2, -1).T, strict=True):
        for (place, line), colour in zip(frame.groupby("x"), SERIES, strict=False):
            label = f"x = {place:.3g} {names.get('L', '')}"
            bars = Z95 * line["velocity_sd"] if barred else None
            for axis, name in zip(pair, "uv", strict=True):
                axis.errorbar(line[name], line["y"], None, bars, "o", ms=2.5, lw=0.6, color=colour)
                axis.plot(line[f"{name}_fit"], line["y"], color=colour, lw=1.2, label=label)
                axis.set_xlabel(speed_label(name, names))
        pair[0].set_title(f"t = {time:.3g} {names.get('T', '')}", fontsize="medium")
        pair[0].legend(frameon=False, fontsize=8)
    for axis in axes[::count]:
        axis.set_ylabel(axis_label("y", "L", names))
    axes[0].yaxis.set_inverted(is_downward(mapped_run(result)))
    measured = "measured, with 95% bars" if barred else "measured"
    keys = axes[-1].plot([], [], "o", [], [], "-", ms=2.5, color=REFERENCE)
    figure.legend(keys, [measured, "fitted"], loc="outside upper center", ncols=2, frameon=False)
    return figure


def layers_figure(result: RheologyResult) -> Figure:
    """On a linear axis of speed, and on a logarithmic one, which shows creep."""
    figure, axes = panels(1, 2, (9, 4), sharey=True)
    for number, run in enumerate(result.runs, 1):
        if not isinstance(layer := run.reconstruction, LayerReconstruction):
            continue
        diameter, colour = run.record.conditions["grain_diameter"], f"C{number - 1}"
        name = as_label(Path(run.record.data).name if result.runs[1:] else "")
        label = f"run {number}" + f": {name}" * (name not in ("", "The data"))
        for axis, size in zip(axes, (np.asarray, np.abs), strict=True):
            for one, style in (layer.measured, "o"), (layer.fields, "-"):
                speed, depth = size(one["u"].values), one["depth"].values / diameter
                axis.plot(speed, depth, style, ms=2.5, lw=1.2, color=colour)
        axes[0].lines[-1].set_label(label)
    for style, label in ("o", "measured"), ("-", "fitted"):
        axes[0].plot([], [], style, ms=2.5, color=REFERENCE, label=label)
    names, fastest = result.runs[0].unit_names, axes[1].get_xlim()[1]
    axes[0].set(xlabel=speed_label("u", names), ylabel="depth [grain diameters]")
    axes[0].set_ylim(axes[0].get_ylim()[1], 0)
    axes[0].legend(frameon=False, fontsize=8, loc="lower right")
    plain_log_axis(axes[1], steps=(1,))
    axes[1].set(xlabel=speed_label("|u|", names), xlim=(fastest * _SLOWEST, fastest * 1.3))
    return figure


def budget_figure(result: RheologyResult) -> Figure:
    parts, rest = result.budget[:_MOST_SOURCES], result.budget[_MOST_SOURCES:]
    widths = {"all together": float(np.linalg.norm([part.curve for part in result.budget]))}
    widths |= {part.meaning: part.curve for part in parts}
    widths |= {"the rest": float(np.linalg.norm([part.curve for part in rest]))} if rest else {}
    figure, (axis,) = panels(1, 1, (7.2, 0.9 + 0.27 * len(widths)))
    colours = [REFERENCE, *[FIT] * (len(widths) - 1)]
    percent = 100 * np.array(list(widths.values()))
    # Rows by name would keep the figure from being handed to another process.
    bars = axis.barh(range(len(widths)), percent, color=colours, tick_label=list(widths))
    axis.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axis.invert_yaxis()
    axis.margins(x=0.1, y=0.02)
    axis.set_xlabel("95% half-width of the curve [% of μ]")
    return figure


def fixed_I0_figure(result: RheologyResult, varied: xr.Dataset) -> Figure:
    names = [name for name in result.parameters if f"{name}_low" in varied]
    figure, axes = panels(1, len(names), (0.6 + 3.3 * len(names), 3.2))
    own = "this fit, I₀ " + ("given" if result.parameters["I0"].verdict == "fixed" else "free")
    for axis, name in zip(axes, names, strict=True):
        edges = varied[f"{name}_low"], varied[f"{name}_high"]
        axis.fill_between(varied["I0"], *edges, color=FIT, alpha=0.25, lw=0, label="95% interval")
        axis.plot(varied["I0"], varied[name], color=FIT, label="with I₀ fixed")
        axis.plot(result.values["I0"], result.values[name], "o", color=REFERENCE, label=own)
        axis.set(xlabel="I₀ [-]", ylabel=f"{symbol(name)} [-]")
        plain_log_axis(axis)
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    return figure
