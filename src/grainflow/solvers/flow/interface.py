"""Moves the grains' share of each cell, with a straight surface in each (Weymouth & Yue 2010)."""

import numpy as np
from scipy import ndimage

from grainflow.solvers.flow.box import dilate
from grainflow.tuning import TUNING

_TRACE = 1e-6
"""A smaller share of a cell, full or empty, is rounding."""


def move_interface(
    fill: np.ndarray, shifts: tuple[np.ndarray, np.ndarray], x_first: bool
) -> np.ndarray:
    """`shifts` are the distances that the faces' velocities cover, at most half a cell."""
    mostly_full = fill > 0.5
    for along_x in (x_first, not x_first):
        if along_x:
            fill = _sweep(fill, shifts[0], mostly_full)
        else:
            fill = _sweep(fill.T, shifts[1].T, mostly_full.T).T
    return np.where(fill < _TRACE, 0, np.minimum(fill, 1))


def fill_pockets(fill: np.ndarray, vents: np.ndarray) -> np.ndarray:
    """Fill each buried void from the top of its column. `vents` marks open cells of the bed.

    A front that rolls over traps a void, which a flow with no divergence could never close.
    """
    void, buried_void = TUNING.forward.pocket
    voids = np.zeros(fill.shape, np.intp)
    ndimage.label(fill < void, output=voids)
    vented = np.zeros(voids.max() + 1, bool)
    vented[voids[:, -1]] = vented[voids[vents, 0]] = True
    vented[0] = False
    buried = ~dilate(dilate(np.asarray(vented[voids]))) & (_above(fill) > 1)
    missing = (1 - fill) * (buried & (fill < buried_void))
    if not missing.any():
        return fill
    fill = fill + missing
    return fill - np.clip(missing.sum(1, keepdims=True) - _above(fill), 0, fill)


def _above(fill: np.ndarray) -> np.ndarray:
    return fill.sum(1, keepdims=True) - fill.cumsum(1)


def _sweep(fill: np.ndarray, shift: np.ndarray, mostly_full: np.ndarray) -> np.ndarray:
    """One sweep along the first axis. Nothing enters from outside."""
    forward, backward = np.maximum(shift[1:], 0), np.maximum(-shift[:-1], 0)
    ahead, behind = fill * forward, fill * backward
    cut = np.nonzero((fill > _TRACE) & (fill < 1 - _TRACE))
    normal = _normals(fill, *cut)
    along, across = np.abs(normal)
    level = _level(along, across, fill[cut])
    # Mirrored so that the grains lie at the low end, a strip is at that end or at the other.
    widths = np.array([forward[cut], backward[cut]])
    at_high_end = np.array([normal[0] > 0, normal[0] <= 0])
    strip_level = level - at_high_end * along * (1 - widths)
    ahead[cut], behind[cut] = widths * _share(along * widths, across, strip_level)

    swept = fill - ahead - behind + mostly_full * (shift[1:] - shift[:-1])
    swept[1:] += ahead[:-1]
    swept[:-1] += behind[1:]
    return swept


def _normals(fill: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Outward normals, from the heights of three columns where the surface crosses them all."""
    reach = np.array([[-1], [0], [1]])
    columns = np.arange(fill.shape[0]).take(i + reach, mode="clip")
    rows = np.arange(fill.shape[1]).take(j + reach, mode="clip")
    block = fill[columns[:, None], rows]
    drops = np.array([block[0] - block[2], block[:, 0] - block[:, 2]])
    heights = drops.sum(1)
    youngs = heights + drops[:, 1]
    facing = np.abs(youngs) >= np.abs(youngs[::-1])
    crossed = (facing & (np.abs(heights) > 2.5)).any(0)
    upright = 2 * np.sign(youngs)
    by_heights = np.where(facing, upright, heights)
    normal = np.where(crossed, by_heights, youngs) + 1e-9
    return normal / np.abs(normal).sum(0)


def _level(a: np.ndarray, b: np.ndarray, share: np.ndarray) -> np.ndarray:
    """c such that a x + b y < c in this share of the unit square, where a + b = 1."""
    small, large, lesser = np.minimum(a, b), np.maximum(a, b), np.minimum(share, 1 - share)
    in_corner = 2 * large * lesser < small
    level = np.where(in_corner, np.sqrt(2 * a * b * lesser), large * lesser + small / 2)
    return np.where(share > 0.5, 1 - level, level)


def _share(a: np.ndarray, b: np.ndarray, level: np.ndarray) -> np.ndarray:
    """The share of the unit square in which a x + b y < level."""
    small, large = np.minimum(a, b) + 1e-30, np.maximum(a, b) + 1e-30
    lesser = np.maximum(np.minimum(level, a + b - level), 0)
    share = np.where(lesser < small, lesser**2 / (2 * small), lesser - small / 2) / large
    return np.where(2 * level > a + b, 1 - share, share)
