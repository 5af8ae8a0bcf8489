"""A mixture's composition as a map, and as an animation."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from scipy import ndimage

from grainflow.data.region import nearest_filled
from grainflow.report.style import REFERENCE, edges_of, panels
from grainflow.segregation.measures import SIZE
from grainflow.segregation.result import SegregationResult

SHARE = "share of large grains c [-]"
_NAMES = {"z": "height z", "t": "time t", "turns": "turns"}
_FILLED = 0.45
"""Of the usual volume at a point. One with less is drawn as air."""

_DPI, _MILLISECONDS, _MOST_FRAMES = 80, 100, 61


def label_of(axis: xr.DataArray) -> str:
    name = str(axis.name)
    return f"{_NAMES.get(name, name)} [{axis.attrs.get('units', '-')}]"


def pattern_of(result: SegregationResult) -> xr.DataArray:
    """One number at each point, with its label as its name."""
    c, volume = result.c, result.volume
    if SIZE in c.dims:
        own = result.settings.get("unit_system", "SI") != "SI"
        mean = (c * c["diameter"]).sum(SIZE, skipna=False) * (1 if own else 1000)
        c = mean.rename(f"mean diameter [{'input units' if own else 'mm'}]")
    else:
        c = c.rename(SHARE)
    if volume is None:
        return c
    # Parcels are not quite evenly spread, which would leave holes among the grains.
    around = ndimage.uniform_filter(volume.values, (1, 3, 3))  # pyright: ignore[reportArgumentType]
    filled = around > _FILLED * np.median(volume.values[volume.values > 0])
    c = c.copy(data=[nearest_filled(one, np.isfinite(one)) for one in c.values]).where(filled)
    x, y = (np.flatnonzero(c.notnull().any(("t", other)).values) for other in "yx")
    return c.isel(x=slice(x[0], x[-1] + 1), y=slice(y[0], y[-1] + 1))


def draw_pattern(axis: Any, pattern: xr.DataArray, frame: int, result: SegregationResult) -> Any:
    """A plane flow's at one `frame`. The colours span all that a blend's mean diameter was."""
    field = pattern[frame] if result.in_plane else pattern
    across, up = (field[name] for name in (("x", "y") if result.in_plane else field.dims))
    limits = (0, 1) if field.name == SHARE else np.nanquantile(pattern, [0.002, 0.998])
    image = axis.imshow(
        field.transpose(up.name, across.name).values,
        "coolwarm",
        vmin=limits[0],
        vmax=limits[1],
        origin="lower",
        interpolation="none",  # a PDF then holds the cells, at a fifth of the size
        aspect="equal" if result.in_plane else "auto",
        extent=(*edges_of(across.values), *edges_of(up.values)),
    )
    axis.set(xlabel=label_of(across), ylabel=label_of(up))
    axis.yaxis.set_inverted(result.settings.get("y_axis") == "down")
    if result.in_plane:
        axis.set_title(_when(field))
    return image


def _when(field: xr.DataArray) -> str:
    if "turns" in field.coords:
        return f"{float(field['turns']):.2f} turns"
    return f"t = {float(field['t']):.3g}{' s' * (field['t'].attrs.get('units') == 's')}"


def animate(result: SegregationResult, path: Path) -> None:
    """A plane flow in time, or the profile as it travels down a chute.

    Only what changes is drawn again, which is ten times faster.
    """
    pattern = pattern_of(result)
    figure, axes = panels(1, 2 - result.in_plane, (6.4, 5) if result.in_plane else (9, 3.6))
    image = draw_pattern(axes[0], pattern, 0, result)
    figure.colorbar(image, label=str(pattern.name))
    if result.in_plane:
        moving = [image, axes[0].title]
    else:
        moving = [axes[0].axvline(0, color=REFERENCE), *axes[1].plot(pattern[0], pattern["z"])]
        axes[1].set(xlabel=pattern.name, ylabel=axes[0].get_ylabel(), xlim=image.get_clim())
    for artist in moving:
        artist.set_animated(True)
    figure.set_dpi(_DPI)
    (canvas := FigureCanvasAgg(figure)).draw()
    backdrop, pictures = canvas.copy_from_bbox(figure.bbox), []
    for field in pattern[:: -(-len(pattern) // _MOST_FRAMES)]:
        if result.in_plane:
            image.set_data(field.values)
            axes[0].title.set_text(_when(field))
        else:
            moving[0].set_xdata([float(field["x"])] * 2)
            moving[1].set_xdata(field.values)
        canvas.restore_region(backdrop)
        for artist in moving:
            figure.draw_artist(artist)
        pictures.append(Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3].copy()))
    palette = pictures[-1].quantize()
    first, *rest = (one.quantize(palette=palette, dither=Image.Dither.NONE) for one in pictures)
    first.save(path, save_all=True, append_images=rest, duration=_MILLISECONDS, loop=0)
