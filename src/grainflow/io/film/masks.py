"""A user's mask for a film, and a film as the mask of another program's vectors."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from pathlib import Path

import numpy as np
import xarray as xr
from scipy import ndimage

from grainflow.data.region import evenly, nearest
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.io.film.framing import Framing
from grainflow.io.film.grains import Cover
from grainflow.io.film.optical_flow import cover_on_cells
from grainflow.io.film.pictures import Pictures, pictures_of
from grainflow.io.film.request import frame_film
from grainflow.io.film.rim import find_at_glass
from grainflow.io.film.shake import steadied
from grainflow.io.listing import pictures_in
from grainflow.threads import in_turn
from grainflow.tuning import TUNING

_BLACK, _WHITE = 0.15, 0.85


def open_mask(source: Path) -> Pictures:
    return pictures_of(pictures_in(source), str(source))


def is_drawn(pictures: Pictures) -> bool:
    """Whether they are black and white, and no photographs."""
    (picture,) = pictures.take([len(pictures) // 2])
    lit = picture[picture >= _BLACK * picture.max()]
    return bool((lit >= _WHITE * picture.max()).mean() > TUNING.outline.drawn_share)


def covers_for(
    film: Pictures,
    framing: Framing,
    wanted: Mapping[int, complex],
    samples: list[np.ndarray],
    mask: Path | None,
) -> Iterator[Cover]:
    """One image says where grains may be. One for each picture says where they are.

    `wanted` has the camera's offset for each picture whose cover is needed.
    """
    if not mask:
        return repeat(find_at_glass(samples, framing.grain))
    drawn = open_mask(mask)
    if len(drawn) == 1:
        find, allowed = find_at_glass(samples, framing.grain), _white(*framing.take(drawn, [0]))
        return repeat(lambda picture: find(picture) * allowed)
    if len(drawn) != len(film):
        raise InputError(
            f"{mask} holds {len(drawn)} images for {len(film)} pictures. Give one each, or one."
        )
    if not is_drawn(drawn):
        raise InputError(f"{mask} is not black and white. Leave out --mask, or draw one.")
    images = map(steadied, framing.take(drawn, list(wanted)), wanted.values(), strict=True)
    return (lambda _, image=image: _white(image) for image in images)


def cover_from_film(film: Pictures, flow: xr.Dataset, description: Description) -> np.ndarray:
    """On the grid of a flow in SI, whose origin is the picture's left corner where y starts."""
    if not (pixel := description.pixel):
        raise InputError(f"A mask from {film.name} needs its --pixel-scale, such as 0.1mm.")
    framing, wanted = frame_film(film, description), _pictures_at(film, flow, description)
    height, width = framing.shape[:: -1 if framing.turns % 2 else 1]
    x, y = flow["x"].values / pixel, flow["y"].values / pixel
    if min(x.min(), y.min()) < 0 or x.max() > width or y.max() > height:
        raise InputError(
            f"The vectors lie outside the {width} x {height} pixels of {film.name}. Check "
            "--pixel-scale, and export them with their origin at the picture's corner."
        )
    y = y if flow.attrs["y_axis"] == "down" else height - y
    rows, columns = (
        (place - framing.corner[axis]) / framing.cell - 0.5 for axis, place in ((1, y), (0, x))
    )
    cells = np.meshgrid(rows, columns, indexing="ij")
    find: Cover = _white
    if not is_drawn(film):
        samples = framing.take(film, evenly(len(film), TUNING.outline.samples))
        find = find_at_glass(samples, framing.grain)

    def on_grid(picture: np.ndarray) -> np.ndarray:
        cover = cover_on_cells(find(picture), framing.grain)
        return ndimage.map_coordinates(cover, cells, order=1, mode="nearest")

    distinct, each = np.unique(wanted, return_inverse=True)
    return np.array(list(in_turn(on_grid, framing.take(film, distinct))))[each]


def _pictures_at(film: Pictures, flow: xr.Dataset, description: Description) -> np.ndarray:
    """The index of each field's picture. The first field starts with the first picture."""
    times = flow["t"].values - flow["t"].values.min()
    if description.given.frame_rate is None:
        step = len(film) // len(times)
        if step not in (1, 2) or len(film) - step * len(times) > 1:
            raise InputError(
                f"{film.name} holds {len(film)} pictures for {len(times)} fields. Give the "
                "camera's --frame-rate, so that they can be matched."
            )
        return step * np.argsort(np.argsort(times))
    counts = (times + description.number("pair_interval") / 2) * description.number("frame_rate")
    if counts.max() > film.counts[-1] + 1:
        raise InputError(
            f"The vectors last for {counts.max():.0f} pictures, and {film.name} has {len(film)}. "
            "Check --frame-rate and --frame-interval."
        )
    return nearest(film.counts, counts)


def _white(image: np.ndarray) -> np.ndarray:
    return (image > image.max() / 2).astype(np.float32)
