"""Basilisk's output_field."""

import re
from pathlib import Path

from grainflow.io.frame import Frame, frame_of
from grainflow.io.table import read_table

NAME = "basilisk"
_NO_DATA = 1e29


def recognises(path: Path, head: str) -> bool:
    return bool(re.search(r"1:x\W+2:y", head))


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    names = re.findall(r"\d+:([\w.]+)", " ".join(table.preamble))
    x, y, u, v = (table.need(name, names=names) for name in ("x", "y", "ux", "uy"))
    measured = abs(u.values) < _NO_DATA
    if fraction := table.find("f", names=names):
        # The air has velocities too, and a cell that it shares with grains mixes the two.
        grains = measured & (fraction.values > 0.5)
        measured = measured & (fraction.values > 0.999)
        return [frame_of(x, y, u, v, path, measured=measured, grains=grains)]
    return [frame_of(x, y, u, v, path, measured=measured)]
