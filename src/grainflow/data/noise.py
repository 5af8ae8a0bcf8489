"""How noisy velocities are, judged before any fit."""

import numpy as np
from scipy.spatial import KDTree

_NEIGHBOURS = 32
_PROBES = 1500


def spread(errors: np.ndarray) -> float:
    """A standard deviation that spurious values do not move."""
    return float(1.4826 * np.median(np.abs(errors)))


def noise_level(points: np.ndarray, velocity: np.ndarray, random: np.random.Generator) -> float:
    """The spread of vectors about a quadratic through their neighbours.

    `points` are in units of their own spacing, so that neighbours come from adjacent frames too:
    the noise of overlapping PIV windows is shared within a frame.
    """
    probes = random.integers(points.shape[1], size=_PROBES)
    tree = KDTree(points.T, balanced_tree=False)
    near = np.asarray(tree.query(points.T[probes], min(_NEIGHBOURS, points.shape[1]))[1])[:, 1:]
    offsets = [np.ones(near.shape), *(points[:, near] - points[:, probes, None])]
    terms = np.stack([a * b for index, a in enumerate(offsets) for b in offsets[index:]], axis=-1)
    weights = np.linalg.solve(terms.mT @ terms + 1e-9 * np.eye(terms.shape[-1]), terms.mT)[:, 0]
    errors = (velocity[:, near] * weights).sum(-1) - velocity[:, probes]
    return spread(errors / np.sqrt(1 + (weights**2).sum(-1)))
