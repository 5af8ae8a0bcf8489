"""PIVlab's text export."""

import re
from pathlib import Path

import numpy as np

from grainflow.io.frame import PIV, Frame, frame_of
from grainflow.io.table import Column, Table, read_table

NAME = "pivlab"
MEASURED = (1, 3)  # 0 is masked, 2 is rejected or interpolated, and 3 is the second peak


def recognises(path: Path, head: str) -> bool:
    return bool(re.search(r"pivlab|vector[ _]type|conversion factor xy", head))


def read(path: Path) -> list[Frame]:
    return from_table(read_table(path))


def from_table(table: Table) -> list[Frame]:
    if table.find("x"):
        x, y, u, v = (table.need(name) for name in "xyuv")
        kind = (table.find("vectortype") or Column(np.isfinite(u.values), None)).values
    else:
        x, y, u, v = (Column(table.at(index), None) for index in range(4))
        # Older exports have no type, and the fifth column may then be the vorticity.
        typed = table.width > 4 and np.isin(table.at(4), (0, 1, 2, 3)).all()
        kind = table.at(4) if typed else np.isfinite(u.values)
    facts: dict[str, float | bool] = dict(PIV)
    factors = re.findall(r"conversion factor[^:]*: *([-+\d.e]+)", " ".join(table.preamble).lower())
    # Calibrated in length alone, PIVlab writes displacements and still labels them m/s.
    if len(factors) == 2 and factors[0] == factors[1] and u.unit == "m/s":
        facts["maybe_displacement"] = True
    measured = np.isin(kind, MEASURED)
    return [frame_of(x, y, u, v, table.path, measured=measured, grains=kind > 0, facts=facts)]
