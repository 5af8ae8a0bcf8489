"""How noisy velocities are, and whether they keep their area, judged before any fit."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

_NEIGHBOURS = 32
_PROBES = 1500


class Probed(NamedTuple):
    noise: float
    expansion: float
    """The median divergence over the shear rate, in the more sheared half of the grains."""


def spread(errors: np.ndarray) -> float:
    """A standard deviation that spurious values do not move."""
    return float(1.4826 * np.median(np.abs(errors)))


def probe(
    points: np.ndarray, velocity: np.ndarray, steps: np.ndarray, random: np.random.Generator
) -> Probed:
    """Fits a quadratic through the neighbours of some vectors. The noise is their spread about it.

    Distances count in the `steps` of x, y and t, so that neighbours come from adjacent frames too:
    the noise of overlapping PIV windows is shared within a frame.
    """
    points = points / steps[:, None]
    probes = random.integers(points.shape[1], size=_PROBES)
    tree = KDTree(points.T, balanced_tree=False)
    near = np.asarray(tree.query(points.T[probes], min(_NEIGHBOURS, points.shape[1]))[1])[:, 1:]
    offsets = [np.ones(near.shape), *(points[:, near] - points[:, probes, None])]
    terms = np.stack([a * b for index, a in enumerate(offsets) for b in offsets[index:]], axis=-1)
    weights = np.linalg.solve(terms.mT @ terms + 1e-9 * np.eye(terms.shape[-1]), terms.mT)[:, :3]
    value, dx, dy = np.einsum("cpn,pkn->kcp", velocity[:, near], weights)
    errors = (value - velocity[:, probes]) / np.sqrt(1 + (weights[:, 0] ** 2).sum(-1))
    (ux, vx), (uy, vy) = dx / steps[0], dy / steps[1]
    rate = np.hypot(ux - vy, uy + vx) + 1e-12
    return Probed(spread(errors), float(np.median(((ux + vy) / rate)[rate >= np.median(rate)])))
