"""DaVis's text export. A missing vector is written as 0 -0."""

import re

from grainflow.errors import NoData
from grainflow.io.file import File
from grainflow.io.formats.columns import U_NAMES, V_NAMES, frames_of
from grainflow.io.frame import PIV, Contents, Evidence, Reader, expect_rows, moving

_SIZES = re.compile(r"(2D-vector|[23]C\W+vector\W+field)\W+\d+\W+(\d+)\W+(\d+)(.*)", re.IGNORECASE)


def _read(file: File) -> Contents:
    table = file.table
    sizes = _SIZES.search("\t".join(table.preamble))
    tail = sizes[4] if sizes else ""
    if sizes and "field" in sizes[1].lower():  # from version 10, a heading for each column
        names = [name.strip() for name in re.split(r'[";,\t]|(?<=\]) ', tail) if name.strip()]
    else:  # before, a name and a unit for x, y and the velocity
        quoted = re.findall(r'"([^"]*)"', tail.replace('""', '"') if '"""' in tail else tail)
        units = [*quoted[1:6:2], *quoted[5:6]]
        names = [f"{name} [{unit}]" for name, unit in zip("xyuv", units, strict=False)]
    if not sizes or len(names) != table.width:
        raise NoData(f"{file} has no header of 2D vectors with units. Export it as 2D vectors.")
    expect_rows(file, len(table), sizes.group(2, 3))
    table.names = names
    measured = moving(table.need(*U_NAMES).values, table.need(*V_NAMES).values)
    return Contents(frames_of(table, measured, facts=PIV), table.notes)


READER = Reader("davis", Evidence.SIGNATURE, lambda file: "#davis" in file.head, _read)
