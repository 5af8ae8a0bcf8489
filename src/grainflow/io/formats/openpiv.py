"""OpenPIV's text files, and tables with no names, which it and PIVlab both write."""

import re
from pathlib import Path

import numpy as np

from grainflow.io.formats import pivlab
from grainflow.io.frame import PIV, Frame, frame_of
from grainflow.io.table import Column, read_table

NAME = "openpiv"


def recognises(path: Path, head: str) -> bool:
    named = re.search(r"^\W*x\W+y\W+u\W+v\W+(flags|mask|sig2noise)\b", head, re.MULTILINE)
    return bool(named) or not re.search(r"(?<![a-z])x(?![a-z])", head)


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    grains = None
    if table.find("x"):
        x, y, u, v = (table.need(name) for name in "xyuv")
        marks = [column.values for name in ("flags", "mask") if (column := table.find(name))]
    else:
        x, y, u, v = (Column(table.at(index), None) for index in range(4))
        if len(x.values) > 1 and x.values[0] == x.values[1]:  # PIVlab alone varies y fastest
            return pivlab.from_table(table)
        extra = [table.at(index) for index in range(4, min(table.width, 6))]
        # A fifth column that is not whole numbers is a quality ratio, not a flag.
        marks = [column for column in extra if np.isin(column, (0, 1, 2)).all()]
    if len(marks) == 2:
        grains = (marks[1] == 0) & ((marks[0] == 0) | (u.values != 0) | (v.values != 0))
    measured = np.all([mark == 0 for mark in marks], axis=0)
    return [frame_of(x, y, u, v, path, measured=measured, grains=grains, facts=PIV)]
