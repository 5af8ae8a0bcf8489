"""Tecplot point data, as DaVis writes it."""

import re
from pathlib import Path

from grainflow.errors import InputError
from grainflow.io.formats.columns import U_NAMES, V_NAMES
from grainflow.io.frame import PIV, Frame, expect_rows, frame_of
from grainflow.io.table import Table, read_table

NAME = "tecplot"


def recognises(path: Path, head: str) -> bool:
    return bool(re.search(r"variables\s*=", head))


def variables_of(table: Table) -> list[str]:
    """The header's variable names, once its zone has been checked against the rows."""
    header = " ".join(table.preamble)
    names = re.search(r'VARIABLES\s*=((?:[\s,;]*"[^"]*")+)', header, re.IGNORECASE)
    sizes = re.search(r"\bI\s*=\s*(\d+)\W+J\s*=\s*(\d+)", header, re.IGNORECASE)
    if not (names and sizes) or re.search(r"=\s*BLOCK", header, re.IGNORECASE):
        raise InputError(f"{table.path} needs quoted VARIABLES and one ZONE with I, J and F=POINT.")
    expect_rows(table.path, len(table.cells), int(sizes[1]) * int(sizes[2]))
    return re.findall(r'"([^"]*)"', names[1])


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    names = variables_of(table)
    x, y = (table.need(axis, names=names) for axis in "xy")
    u = table.need(*U_NAMES, names=names)
    v = table.need(*V_NAMES, names=names)
    flag = table.find("isvalid", names=names)
    measured = flag.values > 0 if flag else (u.values != 0) | (v.values != 0)
    return [frame_of(x, y, u, v, path, measured=measured, facts=PIV)]
