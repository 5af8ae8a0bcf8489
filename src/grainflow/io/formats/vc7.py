"""DaVis's binary vector files, through LaVision's own lvpyio."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from grainflow.errors import InputError, missing_extra
from grainflow.io.file import File
from grainflow.io.frame import PIV, Contents, Evidence, Frame, Reader

_PROCESSED, _FILLED = 4, 5
"""lvpyio's choices. A processed vector was smoothed, or filled in if it has no correlation."""

_CORRELATION = "TS:Correlation value"


def _read(file: File) -> Contents:
    field = _field_in(file)
    vectors, scales, choice = field.as_masked_array(), field.scales, field.active_choice[0]
    rows, columns = np.indices(field.shape) + 0.5
    x = scales.x.offset + scales.x.slope * field.grid.x * columns
    y = scales.y.offset + scales.y.slope * field.grid.y * rows
    enabled, notes = ~np.ma.getmaskarray(vectors["u"]), []
    filled, processed = choice == _FILLED, enabled & (choice == _PROCESSED)
    if _CORRELATION in field.components:
        filled |= processed & (field.components[_CORRELATION][0] == 0)
    elif processed.any():
        notes.append(
            "DaVis smoothed or filled in vectors, and stored no correlation to tell which. "
            "They count as measured."
        )
    facts = PIV | {"length_unit": scales.x.unit, "velocity_unit": scales.i.unit}
    parts = x, y, vectors["u"].data, vectors["v"].data, enabled & ~filled
    return Contents([Frame(*(part.ravel() for part in parts), facts=facts)], notes)


def _field_in(file: File) -> Any:
    try:
        import lvpyio  # pyright: ignore[reportMissingImports]
    except ImportError as error:
        raise missing_extra(f"Reading {file}", "davis") from error
    try:
        if file.plain:
            return lvpyio.read_buffer(str(file))[0]
        with TemporaryDirectory() as folder:  # it reads only from the disk
            (copy := Path(folder, "field.vc7")).write_bytes(file.data())
            return lvpyio.read_buffer(str(copy))[0]
    except RuntimeError as error:
        raise InputError(
            f"{file} is empty, cut off or not a DaVis file. Export it again."
        ) from error


READER = Reader("davis-vc7", Evidence.CONTAINER, lambda file: file.suffix == ".vc7", _read)
