"""PIVlab's text export, and what its other exports share with it."""

import re
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.frame import PIV, PIXELS, Contents, Evidence, Frame, Reader, frame_of
from grainflow.io.table import Column, Table

TYPES = (0, 1, 2, 3)
MEASURED = (1, 3)  # 0 is masked, 2 is rejected or interpolated, and 3 is the second peak
UNMARKED = (
    "This export of PIVlab does not mark the vectors that it interpolated, so they count as "
    "measured. Its text and MAT exports do."
)
_FACTOR = re.compile(r'conversion\W+factor[^:]*:[\s"]*([-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)', re.I)
_STATISTICS = re.compile(r"filenames:\W*(MEAN|STDEV|SUM|TKE)\W+of\W+frames", re.IGNORECASE)


def statistics_note(header: str, file: File) -> str | None:
    found = _STATISTICS.search(header)
    return found and f"Left out {file.name}, which is PIVlab's {found[1].upper()} of other frames."


def maybe_displacement(factors: list[float]) -> dict[str, Any]:
    """Calibrated in length alone, PIVlab writes displacements and still labels them m/s.

    Its factors for positions and velocities are then equal, but for the sign of a flipped axis.
    """
    alike = len(factors) == 2 and np.isclose(abs(factors[0]), abs(factors[1]), 1e-6, 0)
    return {"maybe_displacement": 1} if alike else {}


def tecplot_units(header: str) -> dict[str, Any]:
    """Its Tecplot export swaps m/s and m/frame, so only the factors can tell."""
    if re.search(r"x\W+\[px\]", header, re.IGNORECASE):
        return PIXELS
    if not re.search(r"x\W+\[m\]", header, re.IGNORECASE):
        return {}
    factors = _factors(header)
    speed = {"velocity_unit": "m/s"} if len(factors) == 2 else {}
    return {"length_unit": "m"} | speed | maybe_displacement(factors)


def _factors(header: str) -> list[float]:
    return [float(factor.replace(",", ".")) for factor in _FACTOR.findall(header)]


def frame_in(table: Table) -> Frame:
    if "x" in table.bare_names:
        x, y, u, v = (table.need(name) for name in "xyuv")
        kind = (table.find("vectortype") or Column(np.isfinite(u.values), None)).values
        if not np.isin(kind, TYPES).all():
            raise InputError(
                f"{table.source} has the vector type {kind[~np.isin(kind, TYPES)][0]:g}, and "
                "PIVlab's are 0 to 3. It may be cut off: export it again."
            )
    else:
        if table.preamble and not re.search("pivlab|frame:", table.preamble[-1], re.IGNORECASE):
            table.refuse_heading("Export it again, with PIVlab's own column headers.")
        x, y, u, v = (Column(table.at(index), None) for index in range(4))
        # Older exports have no type, and the fifth column may then be the vorticity.
        typed = table.width > 4 and np.isin(table.at(4), TYPES).all()
        kind = table.at(4) if typed else np.isfinite(u.values)
    factors = _factors(" ".join(table.preamble)) if u.unit == "m/s" else []
    facts, measured = PIV | maybe_displacement(factors), np.isin(kind, MEASURED)
    return frame_of(x, y, u, v, table.source, measured=measured, grains=kind > 0, facts=facts)


def _read(file: File) -> Contents:
    if note := statistics_note(file.head, file):
        return Contents([], [note])
    return Contents([frame_in(file.table)], file.table.notes)


def _claims(file: File) -> object:
    return re.search(r"pivlab.*ascii|vector[ _]type|conversion factor xy", file.head)


READER = Reader("pivlab", Evidence.OWN_NAMES, _claims, _read)
