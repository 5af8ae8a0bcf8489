"""Basilisk's output_field."""

import re

from grainflow.io.file import File
from grainflow.io.frame import Contents, Evidence, Reader, frame_of
from grainflow.io.simulated import filled_by

_NO_DATA = 1e29


def _read(file: File) -> Contents:
    table = file.table
    table.names = re.findall(r"\d+:([\w.]+)", " ".join(table.preamble))[-table.width :]
    x, y, u, v = (table.need(name) for name in ("x", "y", "ux", "uy"))
    measured, grains = abs(u.values) < _NO_DATA, None
    if fraction := table.find("f"):
        measured, grains = filled_by(fraction.values * measured)
    return Contents([frame_of(x, y, u, v, file, measured=measured, grains=grains)], table.notes)


def _claims(file: File) -> object:
    return re.search(r"1:x\W+2:y", file.head)


READER = Reader("basilisk", Evidence.SIGNATURE, _claims, _read, simulated=True)
