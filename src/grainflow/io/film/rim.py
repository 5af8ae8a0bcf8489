"""Far grains that rise above those at the glass, and raise the outline if they can be seen.

Either of two signs gives the width of that rim, from the brightness b and its standard deviation s
among the grains. Far grains in shade are darker than both the grains and a bright backdrop, and a
backdrop that is far from every grain's brightness shows even the last of them.

    shade = (min(b_grains, b_air) - b_rim) / s,        contrast = |b_grains - b_air| / s

A single layer of grains has no rim, and neither sign: the backdrop shows through it, and raises s.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from grainflow.io.film.framing import blur
from grainflow.io.film.grains import Cover, GrainFinder, local_means
from grainflow.tuning import TUNING

_TUNING = TUNING.outline
_TINY = 1e-6


def find_at_glass(samples: Iterable[np.ndarray], grain: int) -> Cover:
    """Finds the grains in pictures like these, without their rim."""
    finder = GrainFinder.learn(samples := list(samples), grain)
    few = samples[:: -_TUNING.rim_samples]
    signs = np.hstack([_signs(one, finder.find(one) > 0.5, grain) for one in few])
    shade, contrast = np.median(signs, axis=1) if signs.size else (0, 0)
    width = max(np.interp(shade, *_TUNING.by_shade), np.interp(contrast, *_TUNING.by_contrast))
    if not width:
        return finder.find
    return lambda picture: np.clip(_depth(finder.find(picture) > 0.5) - float(width * grain), 0, 1)


def _signs(picture: np.ndarray, cover: np.ndarray, grain: int) -> np.ndarray:
    """The shade and the contrast, at each pixel of the rim under the open sky."""
    inside, outside = _depth(cover), _depth(~cover)
    picture, reach, (near, far) = (
        picture - picture.mean(),
        _TUNING.surroundings * grain,
        _TUNING.rim,
    )
    grains, squared = local_means(inside > _TUNING.band * grain, reach, picture, picture**2)
    (air,) = local_means(outside > _TUNING.band * grain, reach, picture)
    faces_up = cv2.Sobel(blur(cover.astype(np.float32), grain), -1, 0, 1) > _TINY
    rim = faces_up & (inside > near * grain) & (inside < far * grain)
    grains, squared, air, picture = (field[rim] for field in (grains, squared, air, picture))
    deviation = np.sqrt(np.abs(squared - grains**2)) + _TINY
    return np.array([np.minimum(grains, air) - picture, np.abs(grains - air)]) / deviation


def _depth(mask: np.ndarray) -> np.ndarray:
    """Pixels to the nearest one outside it."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
