"""The PIV plugin of ImageJ: sixteen columns in pixels, with no header."""

import numpy as np

from grainflow.io.file import File
from grainflow.io.frame import PIV, PIXELS, Contents, Evidence, Frame, Reader

_NAMES = "x y ux1 uy1 mag1 ang1 p1 ux2 uy2 mag2 ang2 p2 ux0 uy0 mag0 flag"
_MEASURED = (0, 21)  # 21 is the second peak; -1 is rejected; 999 and 9999 are replaced
_NO_PEAK = -1


def _read(file: File) -> Contents:
    column = {name: file.table.at(index) for index, name in enumerate(_NAMES.split())}
    measured = np.isin(column["flag"], _MEASURED) & (column["p1"] != _NO_PEAK)
    x, y, u, v = (column[name] for name in ("x", "y", "ux1", "uy1"))
    return Contents([Frame(x, y, u, v, measured, facts=PIV | PIXELS)], file.table.notes)


def _claims(file: File) -> bool:
    """Its fifth column is the length of the vector."""
    table = file.table
    if table.width != len(_NAMES.split()) or table.names:
        return table.bare_names == _NAMES.split()
    speed = np.hypot(table.at(2), table.at(3))
    return bool(np.isclose(speed, table.at(4), rtol=0.01, atol=0.01).mean() > 0.5)


READER = Reader("imagej-piv", Evidence.OWN_NAMES, _claims, _read)
