"""Tracks with the columns frame, particle, x and y, as trackpy saves them."""

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.formats.columns import U_NAMES, by_time
from grainflow.io.frame import TRACKED, Contents, Evidence, Frame, Reader, frame_of
from grainflow.io.table import Column


def frames_of(frame: np.ndarray, position: np.ndarray, velocity: np.ndarray) -> list[Frame]:
    """Positions and velocities are (2, n), in pixels."""
    return [
        Frame(*position[:, rows], *velocity[:, rows], time=time, facts=TRACKED, layout="points")
        for time, rows in by_time(frame, np.flatnonzero(np.isfinite(frame + position.sum(0))))
    ]


def _read(file: File) -> Contents:
    table = file.table
    x, y, frame, track = (table.find(name) for name in ("x", "y", "frame", "particle"))
    assert x and y
    frames = frame.values if frame else np.zeros(len(table))
    dx, dy = table.find("dx"), table.find("dy")
    steps = np.array([dx.values, dy.values]) if dx and dy else None
    table.ignore("", "particle")
    table.refuse_unread(times=frame is None)
    if frame and track:
        steps = _per_frame(np.array([x.values, y.values]), frames, track.values, steps, file)
    if steps is None:
        raise InputError(f"{file} has positions alone. Link them into tracks, with trackpy.link.")
    kept = table.complete([x.values, y.values, frames, *steps])
    per_frame = [(step and step.unit) or axis.unit for step, axis in ((dx, x), (dy, y))]
    per_frame = [unit and f"{unit.removesuffix('/frame')}/frame" for unit in per_frame]
    columns = x, y, *map(Column, steps, per_frame, strict=True)
    return Contents(
        [
            frame_of(
                *(Column(column.values[rows], column.unit) for column in columns),  # pyright: ignore[reportArgumentType]
                source=file,
                time=time,
                facts=TRACKED,
                layout="points",
            )
            for time, rows in by_time(frame and frames, np.flatnonzero(kept))
        ],
        table.notes,
    )


def _per_frame(
    position: np.ndarray, frame: np.ndarray, track: np.ndarray, given: np.ndarray | None, file: File
) -> np.ndarray:
    """The steps `given`, or else central differences, over the frames that each one spans."""
    order = np.lexsort((frame, track))
    linked = track[order][1:] == track[order][:-1]
    gap = np.where(linked, np.diff(frame[order]), np.nan)
    if (gap == 0).any():
        raise InputError(f"{file} has a particle twice in one frame. Keep one run's tracks.")
    spans = np.vstack([np.diff(position[:, order]), gap]) + 0 * gap
    ahead, behind = (
        np.pad(spans, ((0, 0), ends), constant_values=np.nan) for ends in ((0, 1), (1, 0))
    )
    if given is None:
        both = np.nan_to_num(ahead) + np.nan_to_num(behind)
        velocity = both[:2] / np.where(both[2] > 0, both[2], np.nan)
    else:  # a difference of rows takes no notice of the frames in which a particle was lost
        velocity = given[:, order]
        for span in ahead, behind:
            across = (span[2] > 1) & np.isclose(given[:, order], span[:2], atol=2e-3).all(0)
            velocity = np.where(across, given[:, order] / span[2], velocity)
    return velocity[:, np.argsort(order)]


def _claims(file: File) -> bool:
    names = set(file.table.bare_names)
    tracked = {"frame", "particle"} <= names or {"dx", "dy", "particle"} <= names
    stepped = {"dx", "dy", "frame"} <= names or {"frame", "mass", "ecc"} <= names
    return {"x", "y"} <= names and (tracked or stepped) and not names & set(U_NAMES)


READER = Reader("trackpy", Evidence.OWN_NAMES, _claims, _read)
