"""DaVis's text export."""

import re
from pathlib import Path

from grainflow.errors import InputError
from grainflow.io.frame import PIV, Frame, expect_rows, frame_of
from grainflow.io.table import Column, read_table

NAME = "davis"


def recognises(path: Path, head: str) -> bool:
    return "#davis" in head


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    header = " ".join(table.preamble).replace('""', '"')
    sizes = re.search(r"2D-vector\W+\d+\W+(\d+)\W+(\d+)(.*)", header, re.IGNORECASE)
    quoted = re.findall(r'"([^"]*)"', sizes[3]) if sizes else []
    if not sizes or len(quoted) < 6:
        raise InputError(f"{path} has no 2D-vector header with units. Export it as 2D vectors.")
    expect_rows(path, len(table.cells), int(sizes[1]) * int(sizes[2]))
    x, y, u, v = (Column(table.at(i), quoted[at]) for i, at in enumerate((1, 3, 5, 5)))
    # There is no flag: a missing vector is written as 0 -0.
    return [frame_of(x, y, u, v, path, measured=(u.values != 0) | (v.values != 0), facts=PIV)]
