"""A simulation as a GIF. Pillow draws it, since Matplotlib would outlast the solve."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw, ImageFont

from grainflow.data.layout import unit_names
from grainflow.simulation.result import Simulation

_SHADES, _PAPER, _INK, _WALL = 64, 64, 65, 66
"""Places in the palette. The shades of speed come first."""

_LARGEST, _NARROWEST, _CAPTION, _MARGIN, _THICKNESS = (768, 480), 400, 28, 12, 5
"""In pixels: the flow, the whole picture, the lines of text, the space around and the walls."""

_MOST_FRAMES, _MILLISECONDS = 200, 50


class _View:
    """Places the flow's frame in the picture, turned by its slope so that gravity points down."""

    def __init__(self, simulation: Simulation) -> None:
        flow = simulation.observed
        self.step = 2 * float(flow["x"][0])
        self.length, self.height = (self.step * flow.sizes[axis] for axis in "xy")
        slope = math.radians(flow.attrs.get("slope", 0))
        turn = np.array([[math.cos(slope), math.sin(slope)], [math.sin(slope), -math.cos(slope)]])
        corners = turn @ [[0, self.length, self.length, 0], [0, 0, self.height, self.height]]
        self.zoom = float((_LARGEST / np.ptp(corners, axis=1)).min())
        """Pixels in a unit of length."""

        across, down = np.ptp(corners, axis=1) * self.zoom
        self.size = max(round(across) + 2 * _MARGIN, _NARROWEST), round(down) + 3 * _CAPTION
        self._turn = self.zoom * turn
        top_left = np.array([(self.size[0] - across) / 2, _CAPTION + _MARGIN])
        self._origin = top_left - self.zoom * corners.min(1)

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        across, down = self._origin + self._turn @ (x, y)
        return across, down

    def resample(self, field: np.ndarray) -> np.ndarray:
        """A field on (y, x) at each pixel, with 0 outside the frame."""
        back = np.linalg.inv(self._turn) / self.step
        affine = np.column_stack([back, -back @ self._origin]).ravel().tolist()
        image = Image.fromarray(np.ascontiguousarray(field, np.float32))
        return np.asarray(
            image.transform(self.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        )


def write_animation(simulation: Simulation, path: Path) -> None:
    """The grains, coloured by speed, between their walls."""
    shown = slice(None, None, math.ceil(simulation.truth.sizes["t"] / _MOST_FRAMES))
    flow, fills = simulation.observed.isel(t=shown), simulation.truth["fill"].values[shown]
    speeds = np.hypot(flow["u"].values, flow["v"].values)
    fastest = max(float(np.nanquantile(speeds, 0.999)), 1e-30)
    view, names, font = _View(simulation), unit_names(flow), ImageFont.load_default(13)

    backdrop = Image.new("P", view.size, _PAPER)
    colours = colormaps["viridis"](np.linspace(0, 1, _SHADES), bytes=True)[:, :3]
    backdrop.putpalette([*colours.ravel().tolist(), *[255] * 3, *[34] * 3, *[130] * 3])
    draw = ImageDraw.Draw(backdrop)
    _draw_walls(draw, view, simulation.truth.attrs)
    _draw_speeds(draw, view, f"{fastest:.3g}{' m/s' if names else ''}", font)
    _draw_scale(draw, view, bool(names), font)
    _draw_slope(draw, view, flow.attrs.get("slope", 0), font)

    images = []
    for time, fill, speed in zip(flow["t"].values, fills, speeds, strict=True):
        grains = view.resample(fill) > 0.5
        known = view.resample(np.isfinite(speed))[grains] + 1e-9
        smooth = view.resample(np.nan_to_num(speed))[grains] / known
        pixels = np.array(backdrop)
        pixels[grains] = np.minimum(smooth * (_SHADES / fastest), _SHADES - 1)
        image = backdrop.copy()
        image.frombytes(pixels.tobytes())
        caption = f"t = {time:.4g} {names.get('T', '')}"
        ImageDraw.Draw(image).text((_MARGIN, 6), caption, _INK, font)
        images.append(image)
    images[0].save(
        path,
        save_all=True,
        append_images=images[1:],
        duration=_MILLISECONDS,
        loop=0,
        optimize=False,
    )


def _draw_walls(draw: ImageDraw.ImageDraw, view: _View, sizes: Mapping[str, Any]) -> None:
    """`sizes` are the scenario's, as truth.nc states them."""
    end, top, thick = view.length, view.height, _THICKNESS / view.zoom
    floor = -thick, 1 / view.zoom  # a pixel under the grains, or a turned bed leaves specks
    slabs: list[tuple[float, ...]] = [(0, end, *floor)]
    if outlet := sizes.get("outlet_width"):
        ledge = (end - outlet) / 2
        slabs = [(0, ledge, *floor), (end - ledge, end, *floor)]
        slabs.append((end, end + thick, -thick, top))
    if "layer_height" not in sizes:
        slabs.append((-thick, 0, -thick, top))
    for left, right, low, high in slabs:
        corners = (left, low), (right, low), (right, high), (left, high)
        draw.polygon([view.pixel(*corner) for corner in corners], _WALL)


def _draw_speeds(draw: ImageDraw.ImageDraw, view: _View, fastest: str, font: Any) -> None:
    left = view.size[0] - 2 * _SHADES - 90
    for shade in range(_SHADES):
        draw.rectangle((left + 2 * shade, 8, left + 2 * shade + 1, 20), shade)
    draw.text((left - 6, 6), "speed 0", _INK, font, anchor="ra")
    draw.text((left + 2 * _SHADES + 6, 6), fastest, _INK, font)


def _draw_scale(draw: ImageDraw.ImageDraw, view: _View, in_metres: bool, font: Any) -> None:
    """A bar of a round length, up to a third of the picture's width."""
    longest = view.size[0] / 3 / view.zoom
    decade = 10 ** math.floor(math.log10(longest))
    length = decade * max(digit for digit in (1, 2, 5) if digit == 1 or digit * decade <= longest)
    label = f"length {length:g}"
    if in_metres:
        label = f"{length:g} m" if length >= 1 else f"{1000 * length:g} mm"
    right, level = _MARGIN + length * view.zoom, view.size[1] - _CAPTION // 2
    draw.rectangle((_MARGIN, level - 1, right, level + 1), _INK)
    draw.text((right + 6, level), label, _INK, font, anchor="lm")


def _draw_slope(draw: ImageDraw.ImageDraw, view: _View, degrees: float, font: Any) -> None:
    if degrees:
        place = view.size[0] - _MARGIN, view.size[1] - _CAPTION // 2
        draw.text(place, f"slope {degrees:.3g}°", _INK, font, anchor="rm")
