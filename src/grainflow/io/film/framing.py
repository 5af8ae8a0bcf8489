"""The part of a picture that is measured, and the scale at which it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from grainflow.errors import InputError
from grainflow.io.film.pictures import Pictures
from grainflow.tuning import TUNING

_TUNING = TUNING.motion
CELL = 2
"""Grains: the step of the grid of vectors."""

GREY = 128
"""The mean of a texture."""

_FEWEST_CELLS = 4
_BLOB_SCALES = 0.75 * 2 ** np.arange(0, 6.1, 0.25)
"""Pixels: grains of 3 to 200."""


@dataclass(frozen=True)
class Framing:
    """Turns, crops and scales, to a whole number of cells with a whole number of pixels each."""

    shape: tuple[int, ...]
    """Of a picture as it is read."""

    turns: int
    """Quarter turns, anticlockwise."""

    corner: tuple[int, int]
    """(x, y) of the crop, in the upright picture's pixels."""

    cells: tuple[int, int]
    """Along x and y."""

    cell: int
    """In the picture's pixels."""

    grain: int
    """In the pixels of the result."""

    @property
    def shrink(self) -> float:
        return self.cell / (CELL * self.grain)

    def axis(self, index: int, points: int) -> np.ndarray:
        """The centres of so many points along x (0) or y (1), in the picture's pixels."""
        step = self.cells[index] * self.cell / points
        return self.corner[index] + (np.arange(points) + 0.5) * step

    def apply(self, picture: np.ndarray, name: str) -> np.ndarray:
        if picture.shape != self.shape:
            raise InputError(
                f"{name} has a picture of {_size(picture.shape)} pixels where others have "
                f"{_size(self.shape)}. Keep one size."
            )
        (x, y), (across, down) = self.corner, np.multiply(self.cells, self.cell)
        part = np.rot90(picture, self.turns)[y : y + down, x : x + across]
        size = [cells * CELL * self.grain for cells in self.cells]
        how = cv2.INTER_AREA if self.shrink > 1 else cv2.INTER_CUBIC
        return cv2.resize(np.ascontiguousarray(part, np.float32), size, interpolation=how)

    def take(self, pictures: Pictures, wanted: Iterable[int]) -> Iterator[np.ndarray]:
        return (self.apply(picture, pictures.name) for picture in pictures.take(wanted))


def choose_framing(
    film: Pictures, diameter: float, crop: Sequence[float] | None, turns: int
) -> Framing:
    """`diameter` and `crop`, as x0, x1, y0 and y1, are in the upright picture's pixels."""
    (picture,), name = film.take([0]), film.name
    height, width = np.rot90(picture, turns).shape
    x0, x1, y0, y1 = edges_within(crop, width, height)
    least, most = _TUNING.grain_pixels
    cell, grain = round(CELL * max(diameter, least)), max(round(diameter), most)
    cells = (x1 - x0) // cell, (y1 - y0) // cell
    if min(cells) < _FEWEST_CELLS:
        raise InputError(
            f"{name} shows {x1 - x0} x {y1 - y0} pixels, too few for grains of {diameter:.3g}. "
            "Check --grain-diameter, --pixel-scale and --crop."
        )
    finest, pixels = _TUNING.short_film
    most = max(most, min(finest, int((pixels / len(film) / np.prod(cells)) ** 0.5 / CELL)))
    # What is left over goes at the top, where there is air.
    return Framing(picture.shape, turns, (x0, y1 - cells[1] * cell), cells, cell, min(grain, most))


def edges_within(crop: Sequence[float] | None, width: int, height: int) -> list[int]:
    x0, x1, y0, y1 = map(round, crop or (0, width, 0, height))
    if min(x0, y0) < 0 or x1 > width or y1 > height:
        raise InputError(
            f"--crop {x0}:{x1}:{y0}:{y1} leaves the picture, which is {width} x {height} pixels. "
            "Give X0:X1:Y0:Y1 from its top left corner."
        )
    return [x0, x1, y0, y1]


def apparent_diameter(picture: np.ndarray) -> float:
    """In pixels, from the scale s at which s^2 sqrt|det Hessian| is largest. Edges have none."""
    picture, pixel, strengths = np.ascontiguousarray(picture, np.float32), 1, []
    for scale in _BLOB_SCALES[
        _BLOB_SCALES * _TUNING.grain_per_blob * CELL < min(picture.shape) / 2
    ]:
        if scale / pixel >= 4 * _BLOB_SCALES[0]:
            picture, pixel = cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA), 2 * pixel
        smooth = blur(picture, scale / pixel)
        xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
        strengths.append((scale / pixel) ** 2 * np.sqrt(np.abs(xx * yy - xy**2)).mean())
    # Beyond the first peak lie heaps and walls.
    peaks = np.flatnonzero(np.diff(strengths, append=-1) < 0)
    return float(_TUNING.grain_per_blob * _BLOB_SCALES[peaks[0] if len(peaks) else 0])


def blur(picture: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), deviation)


def texture_of(picture: np.ndarray, grain: int) -> np.ndarray:
    """In 8 bits, without the light's unevenness, and at one contrast however the light flickers."""
    detail = picture - cv2.blur(picture, (2 * grain + 1,) * 2)
    gain = _TUNING.contrast / (cv2.norm(detail) / detail.size**0.5 or 1)
    return cv2.addWeighted(detail, gain, detail, 0, GREY, dtype=cv2.CV_8U)


def _size(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape[::-1]))
