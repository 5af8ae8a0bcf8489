"""The camera's own motion, which shows as a step that all resting grains share."""

import cv2
import numpy as np

from grainflow.io.film.survey import median_step
from grainflow.tuning import TUNING

_TUNING = TUNING.film_faults


def find_shake(steps: np.ndarray, grain: int) -> np.ndarray:
    """How far each picture is out of place, as x + iy. All are zero if the camera stood still.

    `steps` are a survey's.
    """
    resting = steps[:, _find_resting(steps.sum(0) / grain)]
    if resting.shape[1] >= _TUNING.least_probes:
        shared = median_step(resting, axis=1)
        scatter = np.median(np.abs(resting - shared[:, None]), axis=1)
        jolts, (least, times_scatter) = np.abs(shared - shared.mean()), _TUNING.shake
        # Grains that drift together also jump where a picture is lost, but go mostly one way.
        to_and_fro = jolts.sum() > abs(shared.sum())
        if to_and_fro and (jolts > np.maximum(least, times_scatter * scatter)).any():
            offsets = np.cumulative_sum(shared, include_initial=True)
            return offsets - offsets.mean()
    return np.zeros(len(steps) + 1, np.complex64)


def _find_resting(travel: np.ndarray) -> np.ndarray:
    """The most probes that the whole film takes to one place, near where they began."""
    apart, away = _TUNING.resting
    together = (np.abs(travel - travel[:, None]) < apart) & (np.abs(travel) < away)
    return together[together.sum(1).argmax()]


def steadied(picture: np.ndarray, offset: complex) -> np.ndarray:
    if not offset:
        return picture
    back = np.array([[1, 0, -offset.real], [0, 1, -offset.imag]])
    return cv2.warpAffine(
        picture, back, picture.shape[::-1], None, cv2.INTER_LANCZOS4, cv2.BORDER_REPLICATE
    )
