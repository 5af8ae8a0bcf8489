"""One field of vectors from the pictures around it.

Wide windows first find the step over half the gap, which is too short for a grain in an ordered
packing to pass for its neighbour. Windows of about one grain then refine it over the whole gap.
Both are Lucas and Kanade's method.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import ndtr, ndtri

from grainflow.arrays import single
from grainflow.data.region import nearest_filled
from grainflow.io.film.framing import CELL, GREY, blur, texture_of
from grainflow.io.film.survey import follow
from grainflow.tuning import TUNING

_TUNING = TUNING.motion
_SPLINE = np.array([1, 3, 3, 1], np.float32) / 8
"""Over squares of one grain. With the refining windows, it has the variance of a top hat that
is sqrt(3) cells wide."""

WINDOW_STEPS = 3**0.5
_DEVIATION = 0.95
"""Of that mean, in grains."""

_MARGIN = 2
"""Cells around the grains, into which they may move."""

_SOBEL = 1 / 8
"""Turns that filter into a derivative."""

_TINY = 1e-9


class Field(NamedTuple):
    """On the grid of cells, in pixels and the camera's intervals."""

    velocity: np.ndarray
    """u + iv"""

    deviation: np.ndarray
    """Of either component."""

    cover: np.ndarray
    match: np.ndarray
    """The correlation of the middle picture with the others, once their motion is undone."""

    sharpness: np.ndarray
    """The squared gradient along the motion, over that across it."""

    @property
    def dense(self) -> np.ndarray:
        return self.cover > _TUNING.dense

    @property
    def followed(self) -> np.ndarray:
        return self.dense & (self.match > _TUNING.least_match)


def measure_field(
    pictures: list[np.ndarray], ticks: np.ndarray, cover: np.ndarray, grain: int
) -> Field:
    """From the field's own picture, one before and one after it, and a guide halfway to that.

    With the steps b and f from its own to the outer two, and <> the mean over grains,

        u = <f - b> / (t_f - t_b)
        deviation^2 = error_per_discord^2 <|f / t_f - b / t_b|^2> / 8 + (least_error / t_f)^2
    """
    cell = CELL * grain
    on_grid = cover_on_cells(cover, grain)
    deviation, match, sharpness = (np.zeros_like(on_grid) for _ in range(3))
    whole = Field(np.zeros_like(on_grid, np.complex64), deviation, on_grid, match, sharpness)
    if not (whole.cover > 0.5).any():
        return whole
    cells = tuple(_span(on_grid.max(axis) > 0.5) for axis in (1, 0))
    pixels = tuple(slice(span.start * cell, span.stop * cell) for span in cells)
    before, now, halfway, after = (
        texture_of(blur(picture[pixels], _TUNING.pixel_blur), grain) for picture in pictures
    )
    cover, share = cover[pixels], on_cells(cover[pixels], grain) + _TINY

    def mean(field: np.ndarray) -> np.ndarray:
        return on_cells(field * cover, grain) / share

    early, _, soon, late = (ticks - ticks[1]).tolist()
    guess = _guess(now, halfway, on_grid[cells] > 0.5, grain) / soon
    middle = now.astype(np.float32)
    x, y = (cv2.Sobel(middle, -1, *order, scale=_SOBEL) for order in ((1, 0), (0, 1)))
    refine = _Refinement(middle, x, y, grain)
    back, forth = refine(before, guess * early), refine(after, guess * late)
    step, discord = (forth - back) / (late - early), forth / late - back / early
    velocity = whole.velocity[cells] = mean(step[..., 0]) + 1j * mean(step[..., 1])
    spread = np.sqrt(mean(discord[..., 0] ** 2 + discord[..., 1] ** 2) / 8)
    whole.deviation[cells] = np.hypot(
        _TUNING.error_per_discord * spread, _TUNING.least_error / late
    )

    middle, others = middle - GREY, _undo(before, back) + _undo(after, forth) - 2 * GREY
    whole.match[cells] = mean(middle * others) / np.sqrt(mean(middle**2) * mean(others**2) + _TINY)

    total, stretch = mean(x * x + y * y), mean(x * x - y * y) + 2j * mean(x * y)
    along = (stretch * np.exp(-2j * np.angle(velocity))).real
    whole.sharpness[cells] = (total + along) / (total - along + _TINY)
    return whole


def on_cells(field: np.ndarray, grain: int) -> np.ndarray:
    squares = _on_squares(field, grain)
    edge = cv2.BORDER_REFLECT
    return cv2.sepFilter2D(squares, -1, _SPLINE, _SPLINE, anchor=(1, 1), borderType=edge)[::2, ::2]


def cover_on_cells(cover: np.ndarray, grain: int) -> np.ndarray:
    """With its edge moved in by `inset`. Across an edge, a mean is near the normal distribution."""
    distance = ndtri(np.clip(on_cells(cover, grain), 0, 1))
    return ndtr(distance - TUNING.outline.inset / _DEVIATION).astype(np.float32)


def _span(filled: np.ndarray) -> slice:
    first, last = np.flatnonzero(filled)[[0, -1]].tolist()
    return slice(max(first - _MARGIN, 0), min(last + 1 + _MARGIN, len(filled)))


def _guess(start: np.ndarray, end: np.ndarray, grains: np.ndarray, grain: int) -> np.ndarray:
    """A smooth step at every pixel, from a window at each cell of `grains`."""
    centres = (np.argwhere(grains)[:, ::-1] + 0.5) * CELL * grain - 0.5
    steps = np.zeros((2, *grains.shape), np.float32)
    steps[:, grains] = follow(start, end, single(centres.copy()), _TUNING.probe_width * grain + 1)[
        0
    ].T
    smooth = [cv2.medianBlur(one.copy(), 3) for one in nearest_filled(steps, grains)]
    return cv2.resize(np.dstack(smooth), start.shape[::-1])


class _Refinement:
    """Finds the step s at which another picture J is the picture I, by Gauss-Newton steps

        s <- s - (<grad I grad I^T> + damping)^-1 <grad I (J(x + s) - I)>

    where <> is the mean over a window. J is deformed by s, so shear in a window does no harm.
    """

    def __init__(self, picture: np.ndarray, x: np.ndarray, y: np.ndarray, grain: int) -> None:
        self._picture, self._gradient, self._grain = picture, (x, y), grain
        xx, yy, xy = map(self._in_windows, (x * x, y * y, x * y))
        damping = _TUNING.damping * (xx + yy).mean() + _TINY
        xx, yy = xx + damping, yy + damping
        self._inverse = np.array([[yy, -xy], [-xy, xx]]) / (xx * yy - xy**2)

    def __call__(self, other: np.ndarray, step: np.ndarray) -> np.ndarray:
        for _ in range(_TUNING.refinements):
            misfit = _undo(other, step) - self._picture
            pull = np.array([self._in_windows(along * misfit) for along in self._gradient])
            change = np.dstack((self._inverse * pull).sum(1))
            step = step - cv2.resize(change, misfit.shape[::-1])
        return step

    def _in_windows(self, field: np.ndarray) -> np.ndarray:
        return blur(_on_squares(field, self._grain), _TUNING.window)


def _on_squares(field: np.ndarray, grain: int) -> np.ndarray:
    return cv2.resize(field, None, None, 1 / grain, 1 / grain, cv2.INTER_AREA)


def _undo(picture: np.ndarray, step: np.ndarray) -> np.ndarray:
    how = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(single(picture), step, None, how, borderMode=cv2.BORDER_REPLICATE)  # pyright: ignore
