"""Dantec DynamicStudio's tab and comma exports."""

import re
from pathlib import Path

from grainflow.io.frame import PIV, Frame, expect_rows, frame_of
from grainflow.io.table import Column, Table, parse_label, read_table

NAME = "dantec"


def recognises(path: Path, head: str) -> bool:
    return ">>*header*<<" in head


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    if size := re.search(r"Width=(\d+)\W+Height=(\d+)", " ".join(table.preamble), re.IGNORECASE):
        expect_rows(path, len(table.cells), int(size[1]) * int(size[2]))
    x, y = (_physical(table, axis) for axis in "xy")
    u, v = (table.need(name, f"{name}pix") for name in "uv")
    measured = table.need("status").values == 0
    return [frame_of(x, y, u, v, path, measured=measured, facts=PIV)]


def _physical(table: Table, axis: str) -> Column:
    """The position in a length unit, or else in pixels. The bare x and y are indices."""
    for pixels in (False, True):
        for index, (name, unit) in enumerate(map(parse_label, table.names)):
            if name == axis and unit and (unit == "pix") == pixels:
                return Column(table.at(index), unit)
    return table.need(f"{axis} (mm)")
