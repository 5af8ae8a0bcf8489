"""OpenFOAM's sampled surfaces as raw text: a file for each field, or one for all."""

import re

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.formats.paraview import arrays_in
from grainflow.io.frame import Contents, Evidence, Reader, expect_rows
from grainflow.io.simulated import Arrays, contents_of

_COUNT = re.compile(r"#\W*(\S+)\W+(?:face|point)_data\W+(\d+)", re.IGNORECASE)


def fractions_beside(file: File) -> list[File]:
    """Those on the same surface: alpha.sand_plane.raw for U_plane.raw."""
    if file.suffix != ".raw" or not (field := _COUNT.search(file.head)):
        return []
    name = re.escape(file.name.lower()).replace(re.escape(field[1]), "alpha.*", 1)
    beside = map(File, file.path.parent.iterdir())
    return [one for one in beside if re.fullmatch(name, one.name.lower()) and one.name != file.name]


def _read(file: File) -> Contents:
    points, arrays = _arrays(file)
    if any(array.ndim == 2 for array in arrays.values()):
        for other in fractions_beside(file):
            there, fraction = _arrays(other)
            if not np.array_equal(there, points):
                raise InputError(f"{other} has other points than {file.name}. Sample both alike.")
            arrays |= fraction
    contents = contents_of(points, arrays, file)
    return Contents(contents.parts, [*file.table.notes, *contents.notes])


def _arrays(file: File) -> tuple[np.ndarray, Arrays]:
    table = file.table
    if count := _COUNT.search(file.head):
        expect_rows(file, len(table), [count[2]])
    if any(name.endswith("...") for name in table.names) or len(table.names) < 3:
        raise InputError(f"{file} cuts its column names short. Raise writePrecision, or write VTK.")
    table.names = ["points_x", "points_y", "points_z", *table.names[3:]]
    arrays = arrays_in(table, "_[xyz]")
    return arrays.pop("points"), arrays


def _claims(file: File) -> object:
    return _COUNT.search(file.head) or re.search(r"^#\W+(face|point)_x\W+\1_y", file.head, re.M)


READER = Reader("openfoam-raw", Evidence.SIGNATURE, _claims, _read, simulated=True)
