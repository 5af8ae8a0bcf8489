"""Tables of measured friction."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grainflow.errors import InputError
from grainflow.io.listing import files_in
from grainflow.io.table import Column, Table

_ANGLES = ("deg", "degree", "degrees", "°", "rad")
_NAMES = (
    ("I", "inertial", "inertialnumber"),
    ("mu", "μ", "µ", "friction", "mueff"),
    ("error", "stderr", "sigma", "se", "muerror"),
)


def read_points(paths: Sequence[Path], with_errors: bool) -> tuple[np.ndarray, list[str]]:
    """Rows I, mu and perhaps its error; and notes on what was dropped."""
    for folder in filter(Path.is_dir, paths):
        raise InputError(f"{folder} is a folder. Give the tables in it.")
    tables = [file.table for path in paths for file in files_in(path)]
    points = np.hstack([_points_in(table, _NAMES[: 2 + with_errors]) for table in tables])
    return points, [note for table in tables for note in table.notes]


def _points_in(table: Table, wanted: Sequence[tuple[str, ...]]) -> np.ndarray:
    """By name, or in their order where the columns have none."""
    if any(table.find(*names) for names in _NAMES):
        table.drop_flagged()
        inertial, mu, *error = (table.need(*names) for names in wanted)
        table.refuse_unread(times=False)
    else:
        table.refuse_heading("Name the columns I, mu and error.")
        inertial, mu, *error = (Column(table.at(i), None) for i in range(len(wanted)))
    columns = [inertial.to("", table.source), _friction(mu, table.source)]
    for one in error:
        if one.unit in _ANGLES:
            columns.append(one.to("rad", table.source) * (1 + columns[1] ** 2))
        else:
            columns.append(one.to("", table.source) * (columns[1] if one.unit == "%" else 1))
    return np.array(columns)[:, table.complete(columns)]


def _friction(mu: Column, source: str) -> np.ndarray:
    if mu.unit in _ANGLES:
        return np.tan(mu.to("rad", source))
    return mu.to("", source)
