"""MercuryDPM's .data files: for each snapshot a line with the count, the time and the box."""

import re
from collections.abc import Iterator

import numpy as np

from grainflow.io.file import File
from grainflow.io.formats.lammps import lines_of, read_snapshots, rows_of
from grainflow.io.frame import Contents, Evidence, Reader, Snapshot

_COLUMNS = {8: (14, "x y z vx vy vz radius"), 6: (8, "x y vx vy radius")}
"""By the length of the header: the length of a row, and what it starts with."""


def _read(file: File) -> Contents:
    return read_snapshots(file, _snapshots)


def _snapshots(file: File, notes: list[str]) -> Iterator[Snapshot]:
    lines = lines_of(file)
    for line in lines:
        header = line.split()
        (width, names), count = _COLUMNS[len(header)], int(header[0])
        rows = rows_of(lines, count, file, notes).to_numpy(float) if count else np.empty((0, width))
        if rows.shape[1] != width:
            raise ValueError("rows of another length")
        rows = rows[rows[:, len(names.split()) - 1] > 0]  # the centre of a clump has no size
        columns = dict(zip(names.split(), rows.T, strict=False))
        # The last column is the species, unless the driver has put something else there.
        species = np.where(rows[:, -1] % 1, 0, rows[:, -1])
        yield Snapshot(columns | {"type": species}, time=float(header[1]))


def _claims(file: File) -> bool:
    first = file.head.lstrip().partition("\n")[0].split()
    named = re.search(r"\.data\.?\d*(\.\d+)?$", file.name.lower())
    return bool(named) and len(first) in _COLUMNS and first[0].isdigit()


READER = Reader("mercurydpm", Evidence.SIGNATURE, _claims, _read, simulated=True)
