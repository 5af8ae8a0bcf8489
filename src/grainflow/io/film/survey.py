"""A first, light pass over every picture: how bright it is, and how far its grains have moved."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from grainflow.io.film.framing import texture_of
from grainflow.tuning import TUNING

_TUNING = TUNING.motion
_LEVELS = 2
"""Of the pyramid, which then reaches several grains."""

_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.01
_SPACING = 3
"""Grains between probes, at least."""


@dataclass(frozen=True)
class Survey:
    brightness: np.ndarray
    """Of each picture."""

    steps: np.ndarray
    """Pixels from each picture to the next, as x + iy, at each probe. NaN where it sees no grains."""


def survey(pictures: Iterable[np.ndarray], grain: int) -> Survey:
    """Lucas and Kanade's method, at probes that stay where they are."""
    brightness, steps, before, probes = [], [], None, np.zeros(0)
    for picture in pictures:
        now = texture_of(picture, grain)
        brightness.append(cv2.mean(picture)[0])
        if before is None:
            probes = _place_probes(picture.shape, grain)
        else:
            steps.append(_step(before, now, probes, grain))
        before = now
    return Survey(np.array(brightness), np.array(steps))


def _place_probes(shape: tuple[int, ...], grain: int) -> np.ndarray:
    spacing = max(_SPACING * grain, (np.prod(shape) / _TUNING.probes) ** 0.5)
    x, y = np.meshgrid(*(np.arange(spacing / 2, size, spacing) for size in shape[::-1]))
    x[::2] += spacing / 4  # staggered, so that no wall hides a whole column
    return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)


def _step(before: np.ndarray, now: np.ndarray, probes: np.ndarray, grain: int) -> np.ndarray:
    moved, found, texture = cv2.calcOpticalFlowPyrLK(
        before,
        now,
        probes,
        probes.copy(),
        winSize=(2 * grain + 1,) * 2,
        maxLevel=_LEVELS,
        criteria=_STOP,
        flags=cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    best = np.sort(texture.ravel())[-TUNING.film_faults.least_probes :][0]
    on_grains = (found.ravel() > 0) & (texture.ravel() > _TUNING.least_probe_texture * best)
    return np.where(on_grains, (moved - probes).view(np.complex64).ravel(), np.nan)


def fast_step(steps: np.ndarray) -> np.ndarray:
    """How far the fast grains move in each step. It takes several probes, as one may be lost."""
    ordered = np.sort(np.nan_to_num(np.abs(steps)), axis=1)[:, ::-1]
    rank = (1 - _TUNING.fast_quantile) * np.isfinite(steps).sum(1)
    rank = np.clip(rank, TUNING.film_faults.least_probes // 2, steps.shape[1] - 1).astype(int)
    return ordered[np.arange(len(steps)), rank]
