"""Frames, checked against each other and stacked."""

from pathlib import Path

import numpy as np
import xarray as xr

from grainflow.arrays import single
from grainflow.data.layout import GRID, refuse_oversize, scattered
from grainflow.errors import InputError
from grainflow.io.frame import Frame


class Series:
    """Keeps only the velocities of frames that share their points, to spare memory."""

    def __init__(self, files: int) -> None:
        self._files = files
        self._times: list[float] = []
        self._points: list[np.ndarray] = []
        self._velocities: list[np.ndarray] = []
        self._grains: list[np.ndarray] = []

    def add(self, path: Path, number: float, frames: list[Frame]) -> None:
        if not self._times:
            self._first, self._path = frames[0], path
            refuse_oversize(self._files * sum(len(frame.x) for frame in frames), str(path.parent))
        for index, frame in enumerate(frames):
            if frame.facts != self._first.facts:
                raise InputError(
                    f"{path} has other units than {self._path.name}. Export them alike."
                )
            if frame.time is None and len(frames) > 1 and self._files > 1:
                raise InputError(f"{path} holds a whole series. Read one such file at a time.")
            self._points.append(self._points_of(frame, path))
            self._times.append(number + index if frame.time is None else frame.time)
            self._velocities.append(np.where(frame.measured, single([frame.u, frame.v]), np.nan))
            if np.isinf(self._velocities[-1]).any():
                raise InputError(f"{path} has infinite velocities. Mark missing vectors as NaN.")
            if frame.grains is not None:
                self._grains.append(frame.grains)

    def _points_of(self, frame: Frame, path: Path) -> np.ndarray:
        points = np.array([frame.x, frame.y], float)
        if self._points and np.array_equal(points, self._points[0]):
            return self._points[0]
        if not np.isfinite(points).all():
            raise InputError(
                f"{path} has rows with no position; it may be cut off. Export it again."
            )
        if len(np.unique(points[0] + 1j * points[1])) < len(frame.x):
            raise InputError(
                f"{path} repeats a position. Give each frame a file, or add a column t."
            )
        axes = [np.unique(axis) for axis in points]
        if frame.whole_grid:
            if len(axes[0]) * len(axes[1]) != len(frame.x):
                raise InputError(
                    f"{path} is cut off, or is not a grid of vectors: {len(frame.x)} rows do not "
                    f"fill {len(axes[1])} x {len(axes[0])} points. Export it again."
                )
            if self._points and not all(map(np.array_equal, axes, map(np.unique, self._points[0]))):
                raise InputError(
                    f"{path} has another grid than {self._path.name}, or one is cut off. "
                    "Analyse all frames with the same region and window."
                )
        return points

    def dataset(self) -> xr.Dataset:
        facts = {name: value for name, value in self._first.facts.items() if value is not None}
        if self._first.time is None:
            facts["time_unit"] = "frame"
        distinct = list({id(points): points for points in self._points}.values())
        x, y = (np.unique(axis) for axis in np.hstack(distinct))
        counts = [points.shape[1] for points in self._points]
        if len(x) * len(y) * len(counts) > 20 * sum(counts):
            times = np.repeat(self._times, counts)
            (x, y), (u, v) = np.hstack(self._points), np.hstack(self._velocities)
            return scattered(x, y, times, u, v, **facts)
        cells = {
            id(p): np.searchsorted(y, p[1]) * len(x) + np.searchsorted(x, p[0]) for p in distinct
        }
        velocity = np.full((2, len(counts), len(y) * len(x)), np.nan, np.float32)
        grains = np.zeros(velocity.shape[1:], bool)
        for index, points in enumerate(self._points):
            velocity[:, index, cells[id(points)]] = self._velocities[index]
            if len(self._grains) == len(counts):
                grains[index, cells[id(points)]] = self._grains[index]
        fields = {"u": velocity[0], "v": velocity[1]} | ({"grains": grains} if grains.any() else {})
        variables = {
            name: (GRID, field.reshape(-1, len(y), len(x))) for name, field in fields.items()
        }
        return xr.Dataset(variables, {"t": self._times, "y": y, "x": x}, facts)
