"""PIVlab's MATLAB export, and the workspace that its scripts save."""

import io
import re
from typing import Any

import numpy as np

from grainflow.data.region import evenly
from grainflow.errors import InputError, NoData
from grainflow.io.file import File
from grainflow.io.formats.pivlab import MEASURED, maybe_displacement
from grainflow.io.frame import PIV, PIXELS, Contents, Evidence, Frame, Reader

_STAGES = ("_filtered", "_filt", "_original", "")
"""Validated vectors first. The scripts name them _filt, and give the raw ones no ending."""

_FIELDS = [f"{name}{stage}" for name in ("u", "v", "typevector") for stage in _STAGES]
_WANTED = [*_FIELDS, "x", "y", "u_smoothed", "units", "info", "calxy", "calu", "caluv"]
_MOST_STATISTICS, _PROBES, _SAME = 8, 50, 1e-4


def _read(file: File) -> Contents:
    from scipy.io import loadmat

    data, remedy = file.data(), "In PIVlab, export the results as a MAT file."
    if data.startswith(b"MATLAB 7.3"):
        raise NoData(f"{file} is in MATLAB's format 7.3, as a saved session is. {remedy}")
    try:
        stored = loadmat(io.BytesIO(data), variable_names=_WANTED)
    except Exception as error:  # SciPy raises many kinds for a file that is not MATLAB 5
        raise InputError(f"{file} is cut off or not a MATLAB file. {remedy}") from error
    stages = [
        [_frames(stored, f"{n}{stage}") for n in ("u", "v", "typevector")] for stage in _STAGES
    ]
    stages = [stage for stage in stages if all(stage)]
    xs, ys, facts, frames = _frames(stored, "x"), _frames(stored, "y"), _facts(stored), []
    if not (stages and xs and ys):
        raise NoData(f"{file} has no x, y, u, v and typevector; it may be a session. {remedy}")
    for index in range(max(len(stage[0]) for stage in stages)):
        x, y = (axis[min(index, len(axis) - 1)] for axis in (xs, ys))
        done = [s for s in stages if all(p[index:] and p[index].size == x.size > 0 for p in s)]
        if not done:
            raise InputError(f"Frame {index + 1} of {file} is empty. Analyse it, and export again.")
        u, v, kind = (part[index] for part in done[0])
        raw = done[-1][2][index]  # a script's validation can overwrite the mask's type
        measured = np.isin(kind, MEASURED) & (raw > 0)
        frames.append(Frame(x, y, u, v, measured, (kind > 0) & (raw > 0), facts=facts))
    smoothed = _frames(stored, "u_smoothed")
    sources = [
        smoothed[index] if smoothed[index:] and smoothed[index].size == frame.u.size else frame.u
        for index, frame in enumerate(frames)
    ]
    count = _before_statistics(sources, [frame.u for frame in frames])
    note = f"Left out the last {len(frames) - count} frame(s), which are statistics of the others."
    return Contents(frames[:count], [note] * (count < len(frames)))


def _frames(stored: dict[str, Any], name: str) -> list[np.ndarray]:
    """From a cell array, from a matrix, or from an array with the frames on its third axis."""
    if (value := stored.get(name)) is None or not value.size:
        return []
    if value.dtype == object:
        return [np.ravel(one) for one in value.flat]
    return list(np.atleast_3d(value).reshape(value.shape[0] * value.shape[1], -1).T)


def _facts(stored: dict[str, Any]) -> dict[str, Any]:
    said = str(np.ravel(stored.get("units", stored.get("info", "")))[:1])
    if not (named := re.findall(r"px/frame|m/s|m/frame|px|\bm\b", said)):
        return PIV | (PIXELS if "calxy" not in stored and "u_original" not in stored else {})
    factors = [float(np.ravel(stored[n])[0]) for n in ("calxy", "calu", "caluv") if n in stored]
    doubt = maybe_displacement(factors[:2]) if "m/s" in named else {}
    return PIV | dict(zip(("length_unit", "velocity_unit"), named, strict=False)) | doubt


def _before_statistics(sources: list[np.ndarray], frames: list[np.ndarray]) -> int:
    """How many frames precede those that PIVlab appends, which this export does not label."""
    if len({frame.size for frame in frames}) > 1:
        return len(frames)
    sound = (
        np.isfinite(np.array(sources)).all(0)
        & np.isfinite(frames[-1])
        & (np.ptp(sources, axis=0) > 0)
    )
    if not len(probes := np.flatnonzero(sound)):
        return len(frames)
    probes = probes[evenly(len(probes), _PROBES)]
    earlier, written = (
        np.array([one[probes] for one in some], float) for some in (sources, frames)
    )
    for count in range(max(2, len(frames) - _MOST_STATISTICS), len(frames)):
        for start, stop in [(0, count), *_ranges_with_mean(earlier[:count], written[count])]:
            spread = earlier[start:stop].std(0, ddof=1)
            statistics = [earlier[start:stop].mean(0), spread, spread**2 / 2]
            statistics += [earlier[start:stop].sum(0)] * (stop - start > 2)
            alike = np.isclose(np.abs(written[count:, None]), np.abs(statistics), _SAME, 0)
            if ((alike & (spread > 0)).mean(-1).max(-1) > 0.5).all():
                return count
    return len(frames)


def _ranges_with_mean(frames: np.ndarray, mean: np.ndarray) -> list[tuple[int, int]]:
    """The spans of two or more frames that have this mean at their middle probe."""
    probe = len(mean) // 2
    excess = np.append(0, np.cumsum(frames[:, probe] - mean[probe]))
    found = np.triu(np.abs(excess[:, None] - excess) < _SAME * abs(mean[probe]), 2)
    return [(int(start), int(stop)) for start, stop in np.argwhere(found)[:_PROBES]]


def _claims(file: File) -> bool:
    return file.suffix == ".mat" and not file.name.endswith("_track.mat")


READER = Reader("pivlab-mat", Evidence.CONTAINER, _claims, _read)
