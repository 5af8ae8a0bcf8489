"""Dantec DynamicStudio's tab and comma exports."""

import re

from grainflow.io.file import File
from grainflow.io.frame import PIV, Contents, Evidence, Reader, expect_rows, frame_of
from grainflow.io.table import Column, Table, parse_label


def _read(file: File) -> Contents:
    table = file.table
    if size := re.search(r"Width=(\d+)\W+Height=(\d+)", " ".join(table.preamble), re.IGNORECASE):
        expect_rows(file, len(table), size.groups())
    x, y = (_physical(table, axis) for axis in "xy")
    u, v = (table.need(name, f"{name}pix") for name in "uv")
    measured = table.need("status").values == 0
    return Contents([frame_of(x, y, u, v, file, measured=measured, facts=PIV)], table.notes)


def _physical(table: Table, axis: str) -> Column:
    """The position in a length unit, or else in pixels. The bare x and y are indices."""
    for pixels in (False, True):
        for index, (name, unit) in enumerate(map(parse_label, table.names)):
            if name == axis and unit and (unit == "pix") == pixels:
                return Column(table.at(index), unit)
    return table.need(f"{axis} in mm")


READER = Reader("dantec", Evidence.SIGNATURE, lambda file: ">>*header*<<" in file.head, _read)
