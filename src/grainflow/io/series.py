"""Frames, checked against each other and stacked."""

from dataclasses import replace

import numpy as np
import xarray as xr

from grainflow.arrays import single
from grainflow.data.layout import GRID, refuse_oversize, scattered, with_notes
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.frame import Frame
from grainflow.io.listing import time_of_folder
from grainflow.io.numbering import in_time

_STAND_INS, _NO_SPEED = (9999, 99999, 999999), 1e15
"""What programs write for a missing number."""

_SPARSEST_GRID = 20
"""Cells for each vector, beyond which the points are kept as scattered."""


class Series:
    """Keeps only the velocities of frames that share their points, to spare memory."""

    def __init__(self, files: list[File], simulated: bool) -> None:
        self._files, self._simulated = files, simulated
        self._times: list[float] = []
        self._points: list[np.ndarray] = []
        self._velocities: list[np.ndarray] = []
        self._grains: list[np.ndarray] = []
        self._facts: dict = {}
        self._notes: list[str] = []

    def __len__(self) -> int:
        return len(self._times)

    def add(self, file: File, frames: list[Frame]) -> None:
        for index, frame in enumerate(frames):
            frame = replace(frame, time=self._time_of(frame, file))
            if not self:
                self._start(file, frame, sum(len(one.x) for one in frames))
            if frame.facts != self._first.facts or (frame.time is None) != bool(self._counts):
                raise InputError(
                    f"{file} has other units than {self._file.name}, or only one of them has a "
                    "time. Export them alike."
                )
            if frame.time is None and len(frames) > 1 and len(self._files) > 1:
                raise InputError(f"{file} holds a whole series. Read one such file at a time.")
            self._points.append(self._points_of(frame, file))
            self._times.append(
                self._counts[str(file)] + index if frame.time is None else frame.time
            )
            self._velocities.append(np.where(frame.measured, single([frame.u, frame.v]), np.nan))
            if np.isinf(self._velocities[-1]).any():
                raise InputError(f"{file} has infinite velocities. Mark missing vectors as NaN.")
            _refuse_stand_ins(self._velocities[-1], file)
            if frame.grains is not None:
                self._grains.append(frame.grains)
            if self._simulated and 0 < len(self._grains) < len(self):
                raise InputError(f"Only one of {file} and {self._file} has the grains' fraction.")

    def _time_of(self, frame: Frame, file: File) -> float | None:
        in_folders = self._simulated and self._files[0].path.parent != self._files[-1].path.parent
        stated = file.time, frame.time, time_of_folder(file.path.parent) if in_folders else None
        return next((time for time in stated if time is not None), None)

    def _start(self, file: File, frame: Frame, vectors: int) -> None:
        self._first, self._file, self._counts = frame, file, {}
        refuse_oversize(len(self._files) * vectors, str(file.path.parent))
        self._facts = {name: value for name, value in frame.facts.items() if value is not None}
        if frame.time is not None:
            return
        files, numbers, counts, even = in_time(self._files)
        self._facts["time_unit"] = "frame"
        shown = ", ".join(f"{number:g}" for number in numbers[:4])
        if not even and self._simulated:
            counts = np.arange(len(files))
            self._notes.append(
                f"The files hold no times, and their numbers ({shown}) count uneven steps. "
                "They are taken as evenly spaced in time."
            )
        elif not even:
            self._facts["uneven_numbers"] = shown
        elif missing := int(counts[-1]) + 1 - len(files):
            self._notes.append(f"The numbering skips {missing} frames, which leave gaps in time.")
        self._counts = dict(zip(map(str, files), counts.tolist(), strict=True))

    def _points_of(self, frame: Frame, file: File) -> np.ndarray:
        points = np.array([frame.x, frame.y], float)
        if self._points and np.array_equal(points, self._points[0]):
            return self._points[0]
        if not np.isfinite(points).all():
            raise InputError(
                f"{file} has rows with no position; it may be cut off. Export it again."
            )
        if frame.layout != "points" and len(np.unique(points[0] + 1j * points[1])) < len(frame.x):
            raise InputError(
                f"{file} repeats a position. Give each frame a file, or add a column t."
            )
        if frame.layout == "whole grid":
            axes = [np.unique(axis) for axis in points]
            if len(axes[0]) * len(axes[1]) != len(frame.x):
                raise InputError(
                    f"{file} is cut off, or is not a grid of vectors: {len(frame.x)} rows do not "
                    f"fill {len(axes[1])} x {len(axes[0])} points. Export it again."
                )
            if self._points and not all(
                map(np.array_equal, axes, map(np.unique, self._points[0]), strict=True)
            ):
                raise InputError(
                    f"{file} has another grid than {self._file.name}, or one is cut off. "
                    "Analyse all frames with the same region and window."
                )
        return points

    def dataset(self) -> xr.Dataset:
        distinct = list({id(points): points for points in self._points}.values())
        x, y = (np.unique(axis) for axis in np.hstack(distinct))
        counts = [points.shape[1] for points in self._points]
        sparse = len(x) * len(y) * len(counts) > _SPARSEST_GRID * sum(counts)
        if sparse or self._first.layout == "points":
            times = np.repeat(self._times, counts)
            (x, y), (u, v) = np.hstack(self._points), np.hstack(self._velocities)
            return with_notes(scattered(x, y, times, u, v, **self._facts), self._notes)
        cells = {
            id(p): np.searchsorted(y, p[1]) * len(x) + np.searchsorted(x, p[0]) for p in distinct
        }
        velocity = np.full((2, len(counts), len(y) * len(x)), np.nan, np.float32)
        grains = np.zeros(velocity.shape[1:], bool)
        for place, index in enumerate(np.argsort(self._times, kind="stable")):
            velocity[:, place, cells[id(self._points[index])]] = self._velocities[index]
            if len(self._grains) == len(counts):
                grains[place, cells[id(self._points[index])]] = self._grains[index]
        fields = {"u": velocity[0], "v": velocity[1]} | ({"grains": grains} if grains.any() else {})
        variables = {
            name: (GRID, field.reshape(-1, len(y), len(x))) for name, field in fields.items()
        }
        axes = {"t": sorted(self._times), "y": y, "x": x}
        return with_notes(xr.Dataset(variables, axes, self._facts), self._notes)


def _refuse_stand_ins(velocity: np.ndarray, file: File) -> None:
    size = np.abs(velocity)
    if np.fmax.reduce(size, None, initial=0) >= min(_STAND_INS):
        for value in velocity[np.isin(size, _STAND_INS) | (size > _NO_SPEED)][:1]:
            raise InputError(f"{file} has the velocity {value:g}. Write NaN for a missing vector.")
