"""What a user has beside the velocities: mask images, outlines and pressure readings."""

from pathlib import Path

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.listing import images_in
from grainflow.io.numbering import in_time
from grainflow.io.table import Column


def mask_from_images(source: Path, flow: xr.Dataset, pixel: float) -> np.ndarray:
    """Where the images are white, on the flow's grid.

    An image has one pixel for each vector, or is the camera's picture with `pixel` its scale,
    which is 0 if unknown.
    """
    from PIL import Image

    images = images_in(source)
    frames, rows, columns = flow["u"].shape
    if len(images) not in (1, frames):
        raise InputError(
            f"{source} holds {len(images)} images for {frames} frames. Give one each, or one."
        )
    masks = []
    for path in in_time(images).files:
        try:
            with path.open_stream() as stream, Image.open(stream) as image:
                grey = np.asarray(image.convert("F"))
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"{path} is not a readable image. Save it again as PNG.") from error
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
                    f"{path} is {len(white.T)} x {len(white)} pixels and the grid "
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
