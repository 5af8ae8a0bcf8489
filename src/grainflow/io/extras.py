"""What a user has beside the velocities: mask images, outlines and pressure readings."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.io.file import File
from grainflow.io.table import Column
from grainflow.tuning import TUNING

if TYPE_CHECKING:
    from grainflow.io.film.pictures import Pictures


def mask_on_grid(
    source: Path, flow: xr.Dataset, description: Description
) -> tuple[np.ndarray, np.ndarray | None]:
    """Which vectors to keep and, if the `source` is a film, the share of each cell with grains."""
    from grainflow.io.film.masks import cover_from_film, is_drawn, open_mask

    pictures = open_mask(source)
    (first,) = pictures.take([0])
    one_each = len(pictures) == flow.sizes["t"] and is_drawn(pictures)
    if len(pictures) == 1 or one_each or first.shape == flow["u"].shape[1:]:
        return _white_in(pictures, flow, description.pixel or 0.0), None
    cover = cover_from_film(pictures, flow, description)
    return cover > TUNING.motion.dense, cover


def _white_in(images: Pictures, flow: xr.Dataset, pixel: float) -> np.ndarray:
    """Where the images are white, on the flow's grid.

    An image has one pixel for each vector, or is the camera's picture with `pixel` its scale,
    which is 0 if unknown.
    """
    frames, rows, columns = flow["u"].shape
    if len(images) not in (1, frames):
        raise InputError(
            f"{images.name} holds {len(images)} images for {frames} frames. Give one each, or one."
        )
    masks = []
    for grey in images.take(range(len(images))):
        white = (grey > grey.max() / 2)[:: 1 if flow.attrs["y_axis"] == "down" else -1]
        if white.shape == (rows, columns):
            row, column = (np.argsort(np.argsort(flow[axis].values)) for axis in "yx")
        else:
            row, column = (
                np.floor(flow[axis].values / (pixel or np.inf)).astype(int) for axis in "yx"
            )
            inside = (
                min(row.min(), column.min()) >= 0
                and row.max() < len(white)
                and column.max() < len(white.T)
            )
            if not (pixel and inside):
                raise InputError(
                    f"{images.name} is {len(white.T)} x {len(white)} pixels and the grid "
                    f"{columns} x {rows}. Resize it, or give its --pixel-scale."
                )
        masks.append(white[row][:, column])
    return np.broadcast_to(masks, flow["u"].shape)


def readings(
    path: Path, flow: xr.Dataset, group: str, metres: float, pixel: float | None
) -> tuple[dict[str, tuple[str, np.ndarray]], list[str]]:
    """Variables `group`_t, _x, _y and perhaps _p; and notes on what was dropped.

    Bare lengths are in the velocity files' unit, which is so many `metres`.
    """
    table, times = File(path).table, np.unique(flow["t"].values)
    table.drop_flagged()

    def converted(column: Column, target: str, bare: float = 1.0) -> np.ndarray:
        if column.unit is None:
            return column.values * bare
        if flow.attrs["unit_system"] != "SI":
            raise InputError(
                f"{path} names the unit {column.unit}, and the flow has none. Remove it."
            )
        return column.values * units.factor(column.unit, target, str(path), pixel)

    found = {axis: converted(table.need(axis), "m", metres) for axis in "xy"}
    if frame := table.find("frame"):
        found["t"] = frame.values
    elif len(times) == 1:
        found["t"] = np.full(len(table), times[0])
    else:
        found["t"] = converted(table.need("t", "time"), "s")
    if group == "sensor":
        found["p"] = converted(table.need("p", "pressure"), "Pa")
    table.refuse_unread(times=False)
    whole = table.complete(found.values())
    found = {name: column[whole] for name, column in found.items()}
    if frame:
        if not np.isin(found["t"], 1 + np.arange(len(times))).all():
            raise InputError(f"{path} must number its frames from 1 to {len(times)}.")
        found["t"] = times[found["t"].astype(int) - 1]
    spans = {name: (flow[name].values.min(), flow[name].values.max()) for name in "xyt"}
    near = [abs(found[name] - (a + b) / 2) <= 0.6 * (b - a) for name, (a, b) in spans.items()]
    if not whole.any() or np.all(near, axis=0).mean() < 0.25:
        raise InputError(
            f"Most points of {path} lie outside the flow. Check their units and origin."
        )
    variables = {f"{group}_{name}": (f"{group}_point", column) for name, column in found.items()}
    return variables, table.notes
