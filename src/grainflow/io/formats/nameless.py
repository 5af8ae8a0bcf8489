"""Grids of x, y, u and v with no header, as OpenPIV, PIVlab and JPIV write them.

Their fifth columns mean opposite things, so the vectors themselves must show whose it is.
"""

import numpy as np

from grainflow.errors import InputError, NoData
from grainflow.io.file import File
from grainflow.io.formats import jpiv, pivlab
from grainflow.io.frame import PIV, Contents, Evidence, Frame, Reader, moving

_REMEDY = "Put a line of names above the numbers, such as: x y u v valid."
_PIVLAB_WIDTHS = (4, 5, 11, 12, 14)
_ROUNDING = 1e-5
_COUNTS = range(10)
"""OpenPIV's flags, which its graphical program adds up."""


def _read(file: File) -> Contents:
    table = file.table
    table.refuse_heading(_REMEDY)
    x, y, u, v = (table.at(index) for index in range(4))
    extra = [table.at(index) for index in range(4, min(table.width, 6))]
    marks = [column for column in extra if np.isin(column, _COUNTS).all()]
    ratios = [column for column in extra if not np.isin(column, _COUNTS).all()]
    sizes = len(np.unique(x)), len(np.unique(y))
    rounding = _ROUNDING * np.nanmax(np.abs(v), initial=0)
    third_is_z = extra and np.ptp(u) < rounding and np.ptp(v) and (ratios or abs(u[0]) < rounding)
    if min(sizes) < 2 or sizes[0] * sizes[1] > 2 * len(x) or third_is_z:
        raise NoData(f"{file} names no columns, and is no grid of x, y, u and v. {_REMEDY}")
    by_columns, alive = x[0] == x[1], np.isfinite(u + v) & moving(u, v)
    typed = len(marks) > 0 and marks[0] is extra[0]
    if table.width in _PIVLAB_WIDTHS and (_is_type(extra[0], alive) if typed else by_columns):
        if table.width == 5 and not typed:
            return _from_openpiv(file, marks, ratios)
        return Contents([pivlab.frame_in(table)], table.notes, "pivlab")
    if table.width == 5 and ratios and set(ratios[0][ratios[0] < 0]) == {jpiv.REJECTED}:
        return jpiv.read(file)
    return _from_openpiv(file, marks, ratios)


def _is_type(column: np.ndarray, alive: np.ndarray) -> bool:
    """PIVlab's 0 is a masked vector, which has no velocity, and OpenPIV's is a good one."""
    return bool(column.max() in pivlab.TYPES[1:] and not (alive & (column == 0)).any())


def _from_openpiv(file: File, marks: list[np.ndarray], ratios: list[np.ndarray]) -> Contents:
    x, y, u, v = (file.table.at(index) for index in range(4))
    measured = np.all([mark == 0 for mark in marks], axis=0) if marks else moving(u, v)
    alive = np.isfinite(u + v) & moving(u, v)
    mostly_bad = len(marks) == 1 and (alive & measured).sum() < alive.sum() / 2
    if file.table.width > 6 or mostly_bad or any((ratio < 0).any() for ratio in ratios):
        raise InputError(
            f"{file} names no columns, and column 5 may be a flag, a quality or another "
            f"quantity. {_REMEDY}"
        )
    grains = (marks[1] == 0) & ((marks[0] == 0) | moving(u, v)) if marks[1:] else None
    return Contents([Frame(x, y, u, v, measured, grains, facts=PIV)], file.table.notes, "openpiv")


READER = Reader("a table without names", Evidence.LAYOUT, lambda f: not f.table.names, _read)
