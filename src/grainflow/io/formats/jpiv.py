"""JPIV's .jvc files: x, y, dx, dy and the height of the correlation peak, in pixels."""

import numpy as np

from grainflow.io.file import File
from grainflow.io.frame import PIV, PIXELS, Contents, Evidence, Frame, Reader, moving

REJECTED = -1
"""In place of the peak's height. A vector that was replaced keeps it."""


def read(file: File) -> Contents:
    x, y, u, v, peak = (file.table.at(index) for index in range(5))
    if (peak[peak < 0] == REJECTED).all():
        frame = Frame(x, y, u, v, np.greater(peak, 0), facts=PIV | PIXELS)
        return Contents([frame], file.table.notes, "jpiv")
    note = "JPIV has written a derivative over its flags, so only zeroed vectors are left out."
    return Contents([Frame(x, y, u, v, moving(u, v), facts=PIV | PIXELS)], [note])


def _claims(file: File) -> bool:
    return "jpiv vector field" in file.head or (file.suffix == ".jvc" and not file.table.names)


READER = Reader("jpiv", Evidence.SIGNATURE, _claims, read)
