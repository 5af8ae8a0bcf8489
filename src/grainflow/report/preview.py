"""What was read: vectors, mask, surface and gravity."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from grainflow.apparatus.drum import drum_of
from grainflow.data import layout
from grainflow.data.conditions import Conditions
from grainflow.data.surface import up_of, with_surface_from_mask
from grainflow.errors import InputError
from grainflow.files import atomic
from grainflow.io import dumps
from grainflow.io.description import Description
from grainflow.io.preparation import open_flow, prepare
from grainflow.io.questions import open_questions, orientation_of
from grainflow.report.style import FAINT, FIT, SERIES, edges_of, panels

_ARROWS = 1200


def draw_preview(flow: xr.Dataset, given: Conditions, path: Path) -> None:
    """Up to three frames: as a fit would see them if nothing is missing, and as read otherwise."""
    flow = open_flow(flow)
    if not open_questions(Description(flow, given)) and (
        dumps.is_dump(flow) or layout.valid(flow).any()
    ):
        flow = prepare(flow, **vars(given))
        unit = layout.unit_names(flow).get("L")
    else:
        unit = flow.attrs.get("length_unit")
        flow = _orient(Description(flow, given))
    if layout.is_profile(flow):
        _draw_profile(flow, unit, path)
        return
    clock_name = "timestep" if dumps.is_dump(flow) else "t"
    clock = flow[clock_name].values
    times = np.unique(flow.get("picture_t", clock))
    times = np.unique(times[(len(times) * np.array([0.1, 0.35, 0.8])).astype(int)])
    figure = Figure((7, 0.8 + 2.8 * len(times)))
    figure.subplots_adjust(
        top=1 - 0.6 / figure.get_figheight(), bottom=0.6 / figure.get_figheight(), hspace=0.3
    )
    for axis, time in zip(figure.subplots(len(times), squeeze=False).ravel(), times, strict=True):
        if dumps.is_dump(flow):
            up = max(
                (a for a in "yz" if a in flow),
                key=lambda a: (a == given.vertical, np.ptp(flow[a].values)),
            )
            axis.plot(flow["x"][clock == time], flow[up][clock == time], ".", ms=2, color=FIT)
        else:
            up = "y"
            _draw_frame(axis, flow, time)
        counted = flow.attrs.get("time_unit") == "frame"
        axis.set_title(f"frame {time + 1:g}" if counted else f"{clock_name} = {time:g}", loc="left")
        axis.set_aspect("equal")
        axis.set_ylabel(f"{up} [{unit or 'file units'}]", parse_math=False)
    figure.axes[-1].set_xlabel(f"x [{unit or 'file units'}]", parse_math=False)
    if figure.axes[0].get_legend_handles_labels()[0]:
        figure.legend(
            *figure.axes[0].get_legend_handles_labels(), ncols=5, frameon=False, loc="upper center"
        )
    with atomic(path) as partial:
        figure.savefig(partial, dpi=160)


def _draw_profile(flow: xr.Dataset, unit: str | None, path: Path) -> None:
    (figure, (axis,)), (along,) = panels(1, 1, (5, 4)), flow["u"].dims
    axis.plot(flow["u"], flow[along], "o", ms=3, color=FIT)
    axis.yaxis.set_inverted(along == "depth")
    speed = flow.attrs.get("velocity_unit", "m/s" if layout.unit_names(flow) else "file units")
    axis.set_xlabel(f"u [{speed}]", parse_math=False)
    axis.set_ylabel(f"{along} [{unit or 'file units'}]", parse_math=False)
    with atomic(path) as partial:
        figure.savefig(partial, dpi=160)


def _orient(description: Description) -> xr.Dataset:
    """With its surface, if the direction of gravity is known."""
    flow = description.flow
    if dumps.is_dump(flow) or layout.is_profile(flow):
        return flow
    if not (description.said("y_axis") or "gravity" in flow.attrs):
        return flow
    flow = flow.assign_attrs(orientation_of(description))
    try:
        return flow if "surface_x" in flow else with_surface_from_mask(flow)
    except InputError:  # too few vectors for a surface, which the picture will show
        return flow


def _draw_frame(axis: Any, flow: xr.Dataset, time: float) -> None:
    now = flow["u"].dims[0], flow["t"].values == time
    frame = flow[["u", "v"]].isel({now[0]: now[1]})
    x, y, _ = layout.positions(frame["u"], np.arange(frame["u"].size))
    u, v, valid = frame["u"].values.ravel(), frame["v"].values.ravel(), layout.valid(frame).ravel()
    empty, colour = ~valid, FIT
    if layout.PICTURE in flow:
        picture, colour = flow[layout.PICTURE].sel(picture_t=time), SERIES[1]
        across, down = (edges_of(picture[f"picture_{name}"].values) for name in "xy")
        axis.imshow(picture, "gray", extent=(*across, *down[::-1]), vmin=0, vmax=255)
    if layout.COVER in flow and (cover := flow[layout.COVER].sel(t=time)).max() > 0.5 > cover.min():
        axis.contour(cover["x"], cover["y"], cover, [0.5], colors=SERIES[2], linewidths=1)
        axis.plot([], [], color=SERIES[2], lw=1, label="mask")
        empty &= cover.values.ravel() > 0.5
    axis.plot(x[empty], y[empty], ".", ms=1.5, color=FAINT, label="no vector", rasterized=True)
    shown = np.random.default_rng(0).permutation(np.flatnonzero(valid))[:_ARROWS]
    if len(shown):
        usual = np.percentile(np.hypot(u[shown], v[shown]), 95) or 1.0
        axis.quiver(
            x[shown],
            y[shown],
            u[shown],
            v[shown],
            color=colour,
            label="velocity",
            angles="xy",
            scale=30 * usual,
            width=0.002,
        )
    if "surface_x" in flow:
        on = np.isclose(flow["surface_t"], time)
        axis.plot(
            flow["surface_x"][on],
            flow["surface_y"][on],
            ".",
            ms=3,
            color=SERIES[0],
            label="free surface",
        )
    if drum := drum_of(flow.attrs):
        rim = complex(drum.x, drum.y) + drum.radius * np.exp(1j * np.linspace(0, 2 * np.pi, 200))
        axis.plot(rim.real, rim.imag, "--", drum.x, drum.y, "+", color=SERIES[3], lw=1)
        axis.lines[-2].set_label("drum")
    if "y_axis" not in flow.attrs:
        axis.set_title("gravity unknown: pass --y-axis", loc="right", fontsize=9, color=SERIES[0])
        return
    downward = flow.attrs["y_axis"] == "down"
    axis.yaxis.set_inverted(downward)
    arrow = 30 * up_of(flow) * [1, -1 if downward else 1]
    style = {"arrowstyle": "->", "color": SERIES[0]}
    axis.annotate(
        "g", (0.93, 0.6), arrow, "axes fraction", "offset points", style, ha="center", c=SERIES[0]
    )
