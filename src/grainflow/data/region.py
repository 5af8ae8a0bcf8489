"""Where the grains are: a mask on an evenly spaced grid, frame by frame."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from scipy import ndimage
from scipy.spatial import KDTree

from grainflow.data.layout import is_gridded, source_of, valid
from grainflow.errors import InputError
from grainflow.physics.scales import Scales
from grainflow.tuning import TUNING

_SPECK = TUNING.observing.speck


@dataclass(frozen=True)
class Region:
    """Axes ascend. Frames without grains are left out."""

    t: np.ndarray
    y: np.ndarray
    x: np.ndarray
    inside: np.ndarray

    @property
    def steps(self) -> np.ndarray:
        return np.array([self.x[1] - self.x[0], self.y[1] - self.y[0]])

    @property
    def spacing(self) -> float:
        return float(self.steps.max())

    def cell_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Indices (frame, row, column) of the cells nearest to points (x, y, t)."""
        x, y, t = points
        return nearest(self.t, t), nearest(self.y, y), nearest(self.x, x)

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies in a cell of grains, in the frame that is nearest in time."""
        half = self.steps[:, None] / 2
        low, high = np.array([[self.x[end], self.y[end]] for end in (0, -1)])[..., None]
        on_grid = ((points[:2] >= low - half) & (points[:2] <= high + half)).all(0)
        return on_grid & self.inside[self.cell_of(points)]

    def interpolate(self, grids: np.ndarray, points: np.ndarray) -> np.ndarray:
        """`grids`, (k, t, y, x), at the points, as (k, n): linear inside, and level beyond."""
        axes = zip(points[::-1], (self.t, self.y, self.x), strict=True)
        index = [np.interp(places, axis, np.arange(len(axis))) for places, axis in axes]
        return np.stack([ndimage.map_coordinates(g, index, order=1, mode="nearest") for g in grids])

    def scale(self, scales: Scales) -> Region:
        rising = slice(None, None, int(scales.y_sign))
        axes = zip((self.x, self.y[rising], self.t), scales.origin, scales.of_points, strict=True)
        x, y, t = ((axis - origin) / unit for axis, origin, unit in axes)
        return Region(t, y, x, self.inside[:, rising])

    def thin(self, frames: tuple[int, int], cells: int, cells_per_frame: int) -> Region:
        """Within these budgets: evenly fewer frames, as far as `frames` go, and a coarser grid."""
        kept = evenly(len(self.t), int(np.clip(cells // self.inside.sum((1, 2)).max(), *frames)))
        counts = self.inside[kept].sum((1, 2))
        excess = max(counts.sum() / cells, counts.max() / cells_per_frame)
        stride = max(1, min(int(np.ceil(np.sqrt(excess))), min(len(self.x), len(self.y)) // 6))
        take = slice((stride - 1) // 2, None, stride)
        inside = self.inside[kept, take, take]
        return Region(self.t[kept], self.y[take], self.x[take], inside).occupied()

    def occupied(self) -> Region:
        counts = self.inside.sum((1, 2))
        usual = ndimage.median_filter(counts, 5, mode="mirror")
        kept = (counts >= _SPECK) & (counts > usual / 2)
        return replace(self, t=self.t[kept], inside=self.inside[kept])


def nearest(axis: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((axis[1:] + axis[:-1]) / 2, values)


def nearest_filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`values`, with each cell that is not `known` copied from the nearest that is."""
    index = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    return values[..., *np.asarray(index)]


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` indices below `count`, from the first to the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def region_of(flow: xr.Dataset, present: np.ndarray | None = None) -> Region:
    """The region that valid vectors, or the cells in `present`, fill once dropouts are closed."""
    present = valid(flow) if present is None else present
    if not present.any():
        raise InputError(f"{source_of(flow)} holds no valid vectors. Check its mask and flags.")
    region = _from_grid(flow, present) if is_gridded(flow) else _from_points(flow, present)
    region = replace(region, inside=_close_dropouts(region.inside)).occupied()
    if not len(region.t):
        raise InputError(
            f"{source_of(flow)} holds too few valid vectors: no frame has a patch of {_SPECK}. "
            "Check its mask and flags."
        )
    return region


def outlined_region_of(flow: xr.Dataset) -> Region:
    """That of the grains' own mask, where the flow has one."""
    return region_of(flow, flow["grains"].values.astype(bool) if "grains" in flow else None)


def grains_of(flow: xr.Dataset) -> xr.DataArray:
    """Where the flow has grains, on its own points, whether or not they have a valid vector."""
    present = valid(flow)
    if is_gridded(flow):
        region = region_of(flow)
        t, y, x = (nearest(getattr(region, name), flow[name].values) for name in "tyx")
        seen = np.isin(flow["t"].values, region.t)[:, None, None]
        present |= seen & region.inside[t][:, y][:, :, x]
        if "grains" in flow:
            present |= seen & flow["grains"].values.astype(bool)
    return xr.DataArray(present, flow["u"].coords, flow["u"].dims)


def _from_grid(flow: xr.Dataset, present: np.ndarray) -> Region:
    axes = []
    for dimension, name in enumerate("tyx"):
        order = np.argsort(flow[name].values)
        axis = flow[name].values[order].astype(float)
        if name != "t":
            if len(axis) < 4:
                raise InputError(
                    f"{source_of(flow)} has {len(axis)} points along {name}. Use 4 or more."
                )
            even = np.linspace(axis[0], axis[-1], len(axis))
            order, axis = order[nearest(axis, even)], even
        present = present.take(order, dimension)
        axes.append(axis)
    return Region(*axes, inside=present)


def _from_points(flow: xr.Dataset, present: np.ndarray) -> Region:
    x, y, t = (flow[name].values[present].astype(float) for name in "xyt")
    times = np.unique(t)
    if len(t) < 50 * len(times):  # no frames to speak of, so make some
        times = np.linspace(times[0], times[-1], int(np.clip(len(t) // 300, 1, 100)))
    frame = nearest(times, t)
    typical = np.argsort(np.bincount(frame))[-max(1, len(times) // 4)]
    sample = np.column_stack([x, y])[frame == typical]
    if len(sample) < 50 or not (np.ptp(x) and np.ptp(y)):
        raise InputError(f"{source_of(flow)} has too few points. Give 50 or more in a frame.")
    tree = KDTree(sample)
    gaps = tree.query(sample, 13)[0]
    # Points on a grid give its step. Random ones get cells that hold two or three each.
    step = float(np.median(gaps[:, 1]))
    if irregular := np.median(gaps[:, 12]) > 2.3 * step:
        step = 0.8 * float(np.median(gaps[:, 12]))
    step = max(step, float(np.sqrt(np.ptp(x) * np.ptp(y) * len(times) / 5e7)))
    xs, ys = (np.linspace(a.min(), a.max(), max(4, round(np.ptp(a) / step) + 1)) for a in (x, y))
    inside = np.zeros((len(times), len(ys), len(xs)), bool)
    inside[frame, nearest(ys, y), nearest(xs, x)] = True
    if irregular:
        # A cell that the edge only clips has its centre in the air, and all points to one side.
        apart = 1e3 * step
        cells, points = np.nonzero(inside), np.column_stack([x, y, apart * frame])
        centres = np.column_stack([xs[cells[2]], ys[cells[1]], apart * cells[0]])
        distance, near = KDTree(points).query(centres, 10)
        inside[cells] = np.linalg.norm(points[near].mean(1) - centres, axis=1) < 0.45 * np.max(
            distance, 1
        )
    return Region(times, ys, xs, inside)


def _close_dropouts(present: np.ndarray) -> np.ndarray:
    padded = np.pad(present, ((0, 0), (2, 2), (2, 2)), mode="edge")
    closed = ndimage.minimum_filter(ndimage.maximum_filter(padded, (1, 3, 3)), (1, 3, 3))
    closed = np.asarray(closed, bool)[:, 2:-2, 2:-2]
    return _without_specks(~_without_specks(~closed))


def _without_specks(mask: np.ndarray) -> np.ndarray:
    kept = np.empty_like(mask)
    for index, frame in enumerate(mask):
        labels = np.zeros(frame.shape, np.int32)
        ndimage.label(frame, output=labels)
        kept[index] = frame & (np.bincount(labels.ravel()) >= _SPECK)[labels]
    return kept
