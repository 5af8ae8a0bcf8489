"""One field of vectors from three pictures, by dense inverse search (Kroeger et al. 2016)."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import ndtr, ndtri

from grainflow.io.film.framing import CELL, texture_of
from grainflow.tuning import TUNING

_TUNING = TUNING.motion
_SPLINE = np.array([1, 3, 3, 1], np.float32) / 8
"""Over squares of one grain. With the search's own patches, it has the variance of a top hat that
is sqrt(3) cells wide."""

WINDOW_STEPS = 3**0.5
_DEVIATION = 0.95
"""Of that mean, in grains."""

_MARGIN, _LEAST_SIDE = 2, 8
"""Cells around the grains that are searched too, and the fewest that the search can take."""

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
    """With the steps b and f from the middle picture to the others, and <> the mean over grains,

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
    before, now, after = (texture_of(picture[pixels], grain) for picture in pictures)
    cover, share = cover[pixels], on_cells(cover[pixels], grain) + _TINY

    def mean(field: np.ndarray) -> np.ndarray:
        return on_cells(field * cover, grain) / share

    back, forth = _search(now, before), _search(now, after)
    early, late = (float(tick - ticks[1]) for tick in ticks[::2])
    step, discord = (forth - back) / (late - early), forth / late - back / early
    velocity = whole.velocity[cells] = mean(step[..., 0]) + 1j * mean(step[..., 1])
    spread = np.sqrt(mean(discord[..., 0] ** 2 + discord[..., 1] ** 2) / 8)
    whole.deviation[cells] = np.hypot(
        _TUNING.error_per_discord * spread, _TUNING.least_error / late
    )

    middle = now.astype(np.float32) - 128
    others = _undo(before, back) + _undo(after, forth) - 256
    whole.match[cells] = mean(middle * others) / np.sqrt(mean(middle**2) * mean(others**2) + _TINY)

    x, y = cv2.Sobel(middle, -1, 1, 0), cv2.Sobel(middle, -1, 0, 1)
    total, stretch = mean(x * x + y * y), mean(x * x - y * y) + 2j * mean(x * y)
    along = (stretch * np.exp(-2j * np.angle(velocity))).real
    whole.sharpness[cells] = (total + along) / (total - along + _TINY)
    return whole


def on_cells(field: np.ndarray, grain: int) -> np.ndarray:
    squares = cv2.resize(field, None, None, 1 / grain, 1 / grain, cv2.INTER_AREA)
    edge = cv2.BORDER_REFLECT
    return cv2.sepFilter2D(squares, -1, _SPLINE, _SPLINE, anchor=(1, 1), borderType=edge)[::2, ::2]


def cover_on_cells(cover: np.ndarray, grain: int) -> np.ndarray:
    """With its edge moved in by `inset`. Across an edge, a mean is near the normal distribution."""
    distance = ndtri(np.clip(on_cells(cover, grain), 0, 1))
    return ndtr(distance - TUNING.outline.inset / _DEVIATION).astype(np.float32)


def _span(filled: np.ndarray) -> slice:
    first, last = np.flatnonzero(filled)[[0, -1]].tolist()
    margin = max(_MARGIN, _LEAST_SIDE - (last - first))
    return slice(max(first - margin, 0), min(last + 1 + margin, len(filled)))


def _search(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Each grain is followed by itself, so nothing smooths the field before it is averaged."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchSize(_TUNING.patch[0])
    search.setPatchStride(_TUNING.patch[1])
    search.setGradientDescentIterations(_TUNING.descents)
    search.setVariationalRefinementIterations(0)
    return search.calc(start, end, None)  # pyright: ignore


def _undo(picture: np.ndarray, step: np.ndarray) -> np.ndarray:
    how = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    moved = cv2.remap(picture, step, None, how, borderMode=cv2.BORDER_REPLICATE)  # pyright: ignore
    return moved.astype(np.float32)
