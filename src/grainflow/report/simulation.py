"""What a simulation writes."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw, ImageFont

from grainflow.data.layout import unit_names
from grainflow.simulation.result import Simulation
from grainflow.store.folder import Case, Destination
from grainflow.store.netcdf import write_netcdf

_SHADES, _PAPER, _INK, _WALL = 64, 64, 65, 66
_LARGEST, _CAPTION, _MOST_FRAMES = (768, 480), 28, 200


def save_simulation(
    simulation: Simulation,
    folder: str | PathLike[str],
    *,
    overwrite: bool = False,
    case: Case = None,
) -> None:
    """Write observed.nc, truth.nc and animation.gif."""
    with Destination(Path(folder), "simulation", overwrite, case=case).stage_files() as stage:
        write_netcdf(simulation.observed, stage / "observed.nc")
        write_netcdf(simulation.truth, stage / "truth.nc")
        _write_animation(simulation, stage / "animation.gif")


def _write_animation(simulation: Simulation, path: Path) -> None:
    """The grains, coloured by speed. Pillow draws it, since Matplotlib would outlast the solve."""
    shown = slice(None, None, -(-simulation.truth.sizes["t"] // _MOST_FRAMES))
    flow, fills = simulation.observed.isel(t=shown), simulation.truth["fill"].values[shown, ::-1]
    speeds = np.hypot(flow["u"].values, flow["v"].values)[:, ::-1]
    fastest = max(float(np.nanquantile(speeds, 0.999)), 1e-30)
    zoom = min(_LARGEST[0] / flow.sizes["x"], _LARGEST[1] / flow.sizes["y"])
    size = max(1, round(zoom * flow.sizes["x"])), max(1, round(zoom * flow.sizes["y"]))
    names, font = unit_names(flow), ImageFont.load_default(13)
    backdrop = _backdrop(size, f"{fastest:.3g}{' m/s' if names else ''}", font)

    def enlarged(field: np.ndarray) -> np.ndarray:
        image = Image.fromarray(np.ascontiguousarray(field, np.float32))
        return np.asarray(image.resize(size, Image.Resampling.BILINEAR))

    images = []
    for time, fill, speed in zip(flow["t"].values, fills, speeds, strict=True):
        smooth = enlarged(np.nan_to_num(speed)) / (enlarged(np.isfinite(speed)) + 1e-9)
        shades = np.minimum(smooth * (_SHADES / fastest), _SHADES - 1).astype(np.uint8)
        shades[enlarged(fill) <= 0.5] = _PAPER
        image = backdrop.copy()
        image.paste(Image.frombytes("P", size, shades.tobytes()), (0, _CAPTION))
        ImageDraw.Draw(image).text((6, 6), f"t = {time:.4g} {names.get('T', '')}", _INK, font)
        images.append(image)
    images[0].save(
        path, save_all=True, append_images=images[1:], duration=50, loop=0, optimize=False
    )


def _backdrop(size: tuple[int, int], fastest: str, font: Any) -> Image.Image:
    width, height = max(size[0], 400), size[1] + _CAPTION
    image = Image.new("P", (width, height + 4), _PAPER)
    colours = colormaps["viridis"](np.linspace(0, 1, _SHADES), bytes=True)[:, :3]
    image.putpalette([*colours.ravel().tolist(), *[255] * 3, *[34] * 3, *[154] * 3])
    draw, left = ImageDraw.Draw(image), width - 2 * _SHADES - 90
    draw.rectangle((0, height, size[0], height + 4), _WALL)
    for shade in range(_SHADES):
        draw.rectangle((left + 2 * shade, 8, left + 2 * shade + 1, 20), shade)
    draw.text((left - 56, 6), "speed 0", _INK, font)
    draw.text((left + 2 * _SHADES + 6, 6), fastest, _INK, font)
    return image
