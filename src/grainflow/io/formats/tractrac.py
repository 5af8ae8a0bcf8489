"""TracTrac's tracks as text, HDF5 or MAT. The velocities that its model predicts are not read."""

import io
import re

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.formats.trackpy import frames_of
from grainflow.io.frame import Contents, Evidence, Reader

_PREDICTED = re.compile(r"\W*\((prediction|predicted|motion)\)", re.IGNORECASE)
_HEADING = re.compile(r"# tractrac v|computed with tractrac|vx ?\((prediction|motion)\)")
_WRAP = 2**16
"""Its HDF5 files count frames in sixteen bits."""


def _read(file: File) -> Contents:
    notes = []
    if _is_hdf5(file):
        frame, *rest = _from_hdf5(file)
    else:
        table = file.table
        table.names = [_PREDICTED.sub(" predicted", name) for name in table.names]
        frame, *rest = (table.need(name).values for name in ("frame", "x", "y", "vx", "vy"))
        table.complete([frame, *rest])
        notes = table.notes
    return Contents(frames_of(frame, np.array(rest[:2]), np.array(rest[2:])), notes)


def _from_hdf5(file: File) -> list[np.ndarray]:
    import h5py

    data = io.BytesIO(file.data())
    try:
        with h5py.File(data) as stored:
            if "Pts" in stored:  # the columns of the text, transposed
                return list(np.array(stored["Pts"], float)[[0, 2, 3, 4, 5]])
            frame, position, velocity = (np.array(stored[n], float) for n in ("Frame", "x", "u"))
    except (OSError, KeyError, IndexError) as error:
        raise InputError(f"{file} is cut off or not TracTrac's. Save the tracks again.") from error
    if position.shape[1:] != (2,):
        raise InputError(
            f"{file} holds x and no y, as early versions of TracTrac wrote it. Save it as text."
        )
    return [np.unwrap(frame.ravel(), period=_WRAP), *position.T, *velocity.T]


def _is_hdf5(file: File) -> bool:
    return file.name.endswith(("_track.hdf5", "_track.mat"))


def _claims(file: File) -> object:
    return _is_hdf5(file) or _HEADING.search(file.head)


READER = Reader("tractrac", Evidence.CONTAINER, _claims, _read)
