"""DaVis's binary vector files, through LaVision's own lvpyio."""

from pathlib import Path

import numpy as np

from grainflow.errors import InputError, missing_extra
from grainflow.io.frame import PIV, Frame

NAME = "davis-vc7"
_FILLED = 5  # lvpyio's choice for a vector made from its neighbours; 4 is a smoothed one


def recognises(path: Path, head: str) -> bool:
    return path.suffix.lower() == ".vc7"


def read(path: Path) -> list[Frame]:
    try:
        import lvpyio  # pyright: ignore[reportMissingImports]
    except ImportError as error:
        raise missing_extra(f"Reading {path}", "davis") from error
    try:
        field = lvpyio.read_buffer(str(path))[0]
    except RuntimeError as error:
        raise InputError(
            f"{path} is empty, cut off or not a DaVis file. Export it again."
        ) from error
    vectors, scales = field.as_masked_array(), field.scales
    rows, columns = np.indices(field.shape) + 0.5
    x = scales.x.offset + scales.x.slope * field.grid.x * columns
    y = scales.y.offset + scales.y.slope * field.grid.y * rows
    measured = ~np.ma.getmaskarray(vectors["u"]) & (field.active_choice[0] != _FILLED)
    facts = PIV | {"length_unit": scales.x.unit, "velocity_unit": scales.i.unit}
    parts = x, y, vectors["u"].data, vectors["v"].data, measured
    return [Frame(*(part.ravel() for part in parts), facts=facts)]
