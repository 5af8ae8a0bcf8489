"""ParaView's tables, from Save Data or from its spreadsheet view."""

import re

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.formats.columns import by_time
from grainflow.io.frame import Contents, Evidence, Reader
from grainflow.io.simulated import Arrays, contents_of
from grainflow.io.table import Table

_BOOKKEEPING = ("blocknumber", "celltype", "cellid", "pointid", "processid")
_POINTS = ("points", "cellcenters", "coordinates")


def arrays_in(table: Table, component: str) -> Arrays:
    """Columns such as U:0, U:1 and U:2 as one vector. `component` matches their endings."""
    parts: dict[str, list[np.ndarray]] = {}
    names = [(name.lower().strip('"'), index) for index, name in enumerate(table.names)]
    for name, index in sorted(names):
        if table.bare_names[index] not in _BOOKKEEPING and not table.is_text(index):
            parts.setdefault(re.sub(f"{component}$", "", name), []).append(table.at(index))
    return {name: np.column_stack(p) if p[1:] else p[0] for name, p in parts.items()}


def _read(file: File) -> Contents:
    table = file.table
    arrays = arrays_in(table, r"[:_ ][012xyz]")
    points = next((arrays.pop(name) for name in _POINTS if name in arrays), None)
    if points is None or points.ndim < 2:
        raise InputError(
            f"{file} has no columns Points:0 and Points:1. In ParaView, save point data; apply "
            "Cell Centers to cell data first, and save an image as .vti."
        )
    points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
    step, time = arrays.pop("timestep", None), arrays.pop("time", None)
    clock = step if time is None else time
    facts = {"time_unit": "frame"} if time is None and step is not None else {}
    kept = np.flatnonzero(table.complete([*points.T, *([] if clock is None else [clock])]))
    if clock is None and _is_stacked(points[kept]):
        raise InputError(f"{file} holds several times and names none. Save it with Add Time.")
    each = [
        contents_of(points[rows], {n: a[rows] for n, a in arrays.items()}, file, instant, **facts)
        for instant, rows in by_time(clock, kept)
    ]
    parts: list = [part for contents in each for part in contents.parts]
    return Contents(parts, [*table.notes, *(note for one in each[:1] for note in one.notes)])


def _is_stacked(points: np.ndarray) -> bool:
    return len(np.unique(points, axis=0)) <= len(points) / 2


def _claims(file: File) -> bool:
    names = [name.lower() for name in file.table.names]
    has_parts = any(re.fullmatch(r"(points|u|velocity)[:_ ]0", name) for name in names)
    return has_parts and "x" not in file.table.bare_names


READER = Reader("paraview", Evidence.OWN_NAMES, _claims, _read, simulated=True)
