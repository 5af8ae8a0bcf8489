"""Where a picture shows grains: by their texture, and at the edge by their brightness too.

All is found at half the picture's resolution.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from grainflow.io.film.framing import blur
from grainflow.tuning import TUNING

type Cover = Callable[[np.ndarray], np.ndarray]
"""From a picture to the share of each pixel that grains cover."""

_TUNING = TUNING.outline
_TOP = 99
"""The percentile of the texture that surely lies on grains."""

_TINY = 1e-12


@dataclass(frozen=True)
class GrainFinder:
    grain: int
    """Pixels."""

    threshold: float
    """The least texture of grains. Zero if the pictures hold nothing else."""

    @classmethod
    def learn(cls, pictures: Iterable[np.ndarray], grain: int) -> GrainFinder:
        """Splits the logarithm of the texture in two classes, by Otsu's method."""
        texture = np.concatenate([_texture(one, grain)[::2, ::2].ravel() for one in pictures])
        floor = _TUNING.faintest * np.percentile(texture, _TOP) + _TINY
        levels = np.log(np.clip(texture / floor, 1, 1 / _TUNING.faintest))
        levels = cv2.normalize(levels, levels.copy(), 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
        upper = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1].ravel() > 0
        if not upper.any():
            return cls(grain, np.inf)
        air, grains = max(np.median(texture[~upper]), floor), np.median(texture[upper])
        if grains < _TUNING.least_ratio * air:
            return cls(grain, 0.0)
        return cls(grain, float(min(_TUNING.over_air * air, np.sqrt(air * grains))))

    def find(self, picture: np.ndarray) -> np.ndarray:
        """The share of each pixel that grains cover, at the picture's own resolution."""
        if not self.threshold:
            return np.ones_like(picture)
        texture, grain = _texture(picture, self.grain), self.grain / 2
        nearby = cv2.dilate(blur(texture, grain), _square(2 * _TUNING.surroundings * grain))
        rough = texture > np.maximum(self.threshold, _TUNING.of_neighbours * nearby)
        rough = morph(rough, cv2.MORPH_CLOSE, _TUNING.thinnest * grain)
        found = _place_edge(rough, _halve(picture), texture, grain)
        found = morph(found, cv2.MORPH_OPEN, _TUNING.thinnest * grain)
        return cv2.resize(found.astype(np.float32), picture.shape[::-1])


def _texture(picture: np.ndarray, grain: int) -> np.ndarray:
    """The RMS gradient in the direction in which it is least. A wall's straight edge has none."""
    smooth = blur(picture, _TUNING.grain_blur * grain)
    x, y = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    xx, yy, xy = (blur(_halve(p), _TUNING.texture_blur * grain / 2) for p in (x * x, y * y, x * y))
    return np.sqrt(np.maximum((xx + yy) / 2 - cv2.magnitude((xx - yy) / 2, xy), 0))


def _place_edge(
    rough: np.ndarray, picture: np.ndarray, texture: np.ndarray, grain: float
) -> np.ndarray:
    """The edge lies where the picture is halfway from the air beside it to the grains beside it.

    Brightness b is the sharper sign, and counts as far as it differs by more than it scatters:

        share = w (b - b_air) / (b_grains - b_air) + (1 - w) (texture / texture_grains)^2
        w = (b_grains - b_air)^2 / ((b_grains - b_air)^2 + variance of b in grains and in air)
    """
    core = morph(rough, cv2.MORPH_ERODE, 2 * _TUNING.band * grain)
    air = ~morph(rough, cv2.MORPH_DILATE, grain)
    reach = _TUNING.surroundings * grain
    picture = blur(picture - picture.mean(), _TUNING.edge_blur * grain)
    bright, squared, energy = local_means(core, reach, picture, picture**2, texture**2)
    dark, squared_air = local_means(air, reach, picture, picture**2)
    contrast = bright - dark
    variance = np.maximum(squared - bright**2 + squared_air - dark**2, 0)
    by_texture = np.minimum(texture**2 / (energy + _TINY), 1)
    share = (contrast * (picture - dark) + variance * by_texture) / (contrast**2 + variance + _TINY)
    beside_core = morph(core, cv2.MORPH_DILATE, 2 * _TUNING.band * grain + grain)
    found = core | (beside_core & (share > 0.5))
    return morph(found, cv2.MORPH_CLOSE, _TUNING.thinnest * grain)


def local_means(where: np.ndarray, reach: float, *fields: np.ndarray) -> list[np.ndarray]:
    """Of each field, over those pixels of `where` that lie about each pixel."""
    weight, box = where.astype(np.float32), _square(2 * reach).shape
    total, *sums = (cv2.blur(cv2.blur(field * weight, box), box) for field in (weight, *fields))
    return [one / np.maximum(total, 1e-4) for one in sums]


def _halve(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA)


def _square(width: float) -> np.ndarray:
    return np.ones((2 * round(width / 2 - 0.25) + 1,) * 2, np.uint8)


def morph(mask: np.ndarray, operation: int, diameter: float) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, _square(diameter).shape)
    return cv2.morphologyEx(mask.view(np.uint8), operation, disc).view(bool)
