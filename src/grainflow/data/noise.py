"""How noisy velocities are, and whether they keep their area, judged before any fit."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from grainflow.tuning import TUNING

GAUSS_OFFSET = 1 / 12**0.5
"""From the centre of a window of unit width to its Gauss points."""

_NORMAL_MAD = 1.4826
"""A normal standard deviation over the median absolute deviation."""


class NoiseEstimate(NamedTuple):
    noise: float
    expansion: float
    """The median divergence over the shear rate, in the more sheared half of the grains."""


def robust_deviation(errors: np.ndarray) -> float:
    """A standard deviation that spurious values do not move."""
    return float(_NORMAL_MAD * np.median(np.abs(errors)))


def estimate_noise(
    points: np.ndarray, velocity: np.ndarray, steps: np.ndarray, random: np.random.Generator
) -> NoiseEstimate:
    """Fits a quadratic through the neighbours of some vectors. The noise is their spread about it.

    Distances count in the `steps` of x, y and t, so that neighbours come from adjacent frames too:
    the noise of overlapping PIV windows is shared within a frame.
    """
    points = points / steps[:, None]
    probes = random.integers(points.shape[1], size=TUNING.observing.noise_probes)
    tree = KDTree(points.T, balanced_tree=False)
    near = np.asarray(
        tree.query(points.T[probes], min(TUNING.observing.noise_neighbours, points.shape[1]))[1]
    )[:, 1:]
    offsets = [np.ones(near.shape), *(points[:, near] - points[:, probes, None])]
    terms = np.stack([a * b for index, a in enumerate(offsets) for b in offsets[index:]], axis=-1)
    weights = np.linalg.solve(terms.mT @ terms + 1e-9 * np.eye(terms.shape[-1]), terms.mT)[:, :3]
    value, dx, dy = np.einsum("cpn,pkn->kcp", velocity[:, near], weights)
    errors = (value - velocity[:, probes]) / np.sqrt(1 + (weights[:, 0] ** 2).sum(-1))
    (ux, vx), (uy, vy) = dx / steps[0], dy / steps[1]
    rate = np.hypot(ux - vy, uy + vx) + 1e-12
    return NoiseEstimate(
        robust_deviation(errors), float(np.median(((ux + vy) / rate)[rate >= np.median(rate)]))
    )
