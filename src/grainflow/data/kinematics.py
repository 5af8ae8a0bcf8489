"""The free surface moves with the grains, which tests the velocities against the clock."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from grainflow.data.region import Region, evenly, nearest
from grainflow.tuning import TUNING

_TUNING = TUNING.surface_speed


class SurfaceMotion(NamedTuple):
    """The surface's normal speed over the grains', and the standard error of that ratio."""

    ratio: float = 1.0
    error: float = np.inf
    crossing: float = 0.0
    """Of a single field: the grains' speed across the surface, over their whole speed there."""


def measure_surface_motion(
    surface: np.ndarray,
    normal: np.ndarray,
    points: np.ndarray,
    velocity: np.ndarray,
    region: Region,
    speed: float,
) -> SurfaceMotion:
    """Regress V = ratio (u . n), where V is the surface's speed along its normal n.

    The ratio is 1 unless the velocities or the time between frames are off, or the camera sees
    slower grains than those that carry the outline. `surface` and `points` are (x, y, t), and all
    arrays have their components first.
    """
    if len(region.t) == 1 and surface.shape[1]:
        return SurfaceMotion(crossing=_crossing(surface[:2], normal, points[:2], velocity))
    fewest, most = _TUNING.points
    if len(region.t) < _TUNING.least_frames or surface.shape[1] < fewest:
        return SurfaceMotion()
    cell, frame = region.spacing, nearest(region.t, surface[2])
    # Far enough apart for a fast surface to move by about a cell.
    lag = int(np.clip(round(cell / speed / np.median(np.diff(region.t))), 1, len(region.t) // 5))
    chosen = np.flatnonzero((frame >= lag) & (frame < len(region.t) - lag))
    chosen = chosen[evenly(len(chosen), most)] if len(chosen) else chosen
    if len(chosen) < fewest:
        return SurfaceMotion()
    at, n, now = surface[:2, chosen], normal[:, chosen], frame[chosen]

    outlines = _Frames(surface[:2], frame, cell)
    behind, ahead = (_distance(outlines, normal, at, n, now + step) for step in (-lag, lag))
    moved = (ahead - behind) / (region.t[now + lag] - region.t[now - lag])
    shown = np.isin(owner := nearest(region.t, points[2]), now)
    vectors = _Frames(points[:2, shown], owner[shown], cell)
    carried = (_extrapolate(vectors, velocity[:, shown], at, now) * n).sum(0)

    known = np.isfinite(moved + carried)
    span = (now * _TUNING.spans // len(region.t))[known]
    labels = np.vstack([span, at[:, known] // (_TUNING.patch * cell)])
    _, patch, size = np.unique(labels, axis=1, return_inverse=True, return_counts=True)
    if len(size) < _TUNING.least_patches:
        return SurfaceMotion()
    moved, carried = (np.bincount(patch, speeds[known]) / size for speeds in (moved, carried))
    return _regress(carried, moved, size)


def _crossing(
    surface: np.ndarray, normal: np.ndarray, points: np.ndarray, velocity: np.ndarray
) -> float:
    nearby = KDTree(points.T).query(surface.T, min(_TUNING.neighbours, points.shape[1]))[1]
    beneath = np.median(velocity[:, nearby], axis=-1)
    return float(np.linalg.norm((beneath * normal).sum(0)) / (np.linalg.norm(beneath) + 1e-12))


class _Frames:
    """Finds a place's nearest points in one frame."""

    def __init__(self, places: np.ndarray, frame: np.ndarray, cell: float) -> None:
        self.places, self.cell = places, cell
        self._tree = KDTree(self._place(places, frame), balanced_tree=False)

    def _place(self, places: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return np.column_stack([*places / self.cell, 10 * _TUNING.reach * frame])

    def near(self, at: np.ndarray, frame: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Indices of shape (n, count), and their distances in cells: infinite for none."""
        found = self._tree.query(self._place(at, frame), count, distance_upper_bound=_TUNING.reach)
        distance, index = (np.reshape(part, (-1, count)) for part in found)
        return np.where(np.isfinite(distance), index, 0), distance


def _distance(
    outlines: _Frames, normals: np.ndarray, at: np.ndarray, normal: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    """How far along `normal` the outline of another frame lies. NaN round a corner."""
    index, distance = (found[:, 0] for found in outlines.near(at, frame, 1))
    between = normal + normals[:, index]
    facing = (between * normal).sum(0)
    along = ((outlines.places[:, index] - at) * between).sum(0) / np.maximum(facing, 1)
    return np.where(np.isfinite(distance) & (facing > 1.8), along, np.nan)


def _extrapolate(
    vectors: _Frames, velocity: np.ndarray, at: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    """The velocity at the surface, from a plane through the vectors beneath it."""
    index, distance = vectors.near(at, frame, _TUNING.neighbours)
    present = np.isfinite(distance)
    offsets = (vectors.places[:, index] - at[..., None]) / vectors.cell
    terms = np.stack([present, *(offsets * present)], axis=-1)
    squares = terms.mT @ terms
    weights = np.linalg.solve(squares + 1e-6 * np.eye(3), terms.mT)[:, 0]
    planar = (np.linalg.det(squares) > 10) & ((weights**2).sum(1) < 3)
    return np.where(planar, (velocity[:, index] * weights).sum(-1), np.nan)


def _regress(x: np.ndarray, y: np.ndarray, size: np.ndarray) -> SurfaceMotion:
    """Huber's regression through the origin, with the sandwich error of its slope."""
    weight = size = np.minimum(size, np.median(size))
    # A steady surface stands still while noise seems to carry grains across it.
    if not size @ (x * y) > _TUNING.least_correlation * np.sqrt((size @ x**2) * (size @ y**2)):
        return SurfaceMotion()
    for _ in range(10):
        left = y - weight @ (x * y) / (weight @ x**2) * x
        usual = np.sqrt(np.average(left**2, weights=weight)) + 1e-12
        weight = size / np.maximum(1, np.abs(left) / (_TUNING.huber * usual))
    leverage = weight @ x**2
    ratio = weight @ (x * y) / leverage
    return SurfaceMotion(
        float(ratio), float(np.linalg.norm(weight * x * (y - ratio * x)) / leverage)
    )
