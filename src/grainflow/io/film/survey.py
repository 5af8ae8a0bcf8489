"""A first, light pass over every picture: how bright it is, and how far its grains have moved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from grainflow.io.film.framing import texture_of
from grainflow.threads import in_turn
from grainflow.tuning import TUNING

_TUNING = TUNING.motion
_LEVELS = 2
"""Of the pyramid, which then reaches several grains."""

_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.02
_SPACING = 3
"""Grains between probes, at least."""


@dataclass(frozen=True)
class Survey:
    brightness: np.ndarray
    """Of each picture."""

    steps: np.ndarray
    """Pixels from each picture to the next, as x + iy, at each probe. NaN in the air."""


def survey(pictures: Iterable[np.ndarray], grain: int) -> Survey:
    """At probes that stay where they are."""
    brightness = []

    def textures() -> Iterator[np.ndarray]:
        for picture in pictures:
            brightness.append(cv2.mean(picture)[0])
            yield texture_of(picture, grain)

    steps = list(in_turn(lambda pair: _step(*pair, grain), pairwise(textures())))
    return Survey(np.array(brightness), np.array(steps))


@cache
def _place_probes(shape: tuple[int, ...], grain: int) -> np.ndarray:
    spacing = max(_SPACING * grain, (np.prod(shape) / _TUNING.probes) ** 0.5)
    x, y = np.meshgrid(*(np.arange(spacing / 2, size, spacing) for size in shape[::-1]))
    x[::2] += spacing / 4  # staggered, so that no wall hides a whole column
    return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)


def follow(
    before: np.ndarray, now: np.ndarray, places: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lucas and Kanade's steps at places (n, 2), and the texture there, which is 0 where lost."""
    moved, found, texture = cv2.calcOpticalFlowPyrLK(
        before,
        now,
        places,
        places.copy(),
        winSize=(window, window),
        maxLevel=_LEVELS,
        criteria=_STOP,
        flags=cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    return moved - places, (texture * found).ravel()


def _step(before: np.ndarray, now: np.ndarray, grain: int) -> np.ndarray:
    steps, texture = follow(
        before, now, _place_probes(now.shape, grain), _TUNING.probe_width * grain + 1
    )
    best = np.sort(texture)[-TUNING.film_faults.least_probes :][0]
    on_grains = texture > _TUNING.least_probe_texture * best
    return np.where(on_grains, steps.view(np.complex64).ravel(), np.nan)


def median_step(steps: np.ndarray, axis: int) -> np.ndarray:
    """Of x and of y, each by itself."""
    return np.median(np.real(steps), axis=axis) + 1j * np.median(np.imag(steps), axis=axis)


def fast_step(steps: np.ndarray) -> np.ndarray:
    """How far the fast grains move in each step. It takes several probes, as one may be lost."""
    ordered = np.sort(np.nan_to_num(np.abs(steps)), axis=1)[:, ::-1]
    rank = (1 - _TUNING.fast_quantile) * np.isfinite(steps).sum(1)
    rank = np.clip(rank, TUNING.film_faults.least_probes // 2, steps.shape[1] - 1).astype(int)
    return ordered[np.arange(len(steps)), rank]
