"""Any table with named columns x, y, u and v, and perhaps t or frame and a mask."""

from pathlib import Path

import numpy as np

from grainflow.errors import InputError
from grainflow.io.frame import Frame, frame_of
from grainflow.io.table import Column, read_table

NAME = "csv"
U_NAMES = ("u", "ux", "vx", "velocityu", "velocityx")
V_NAMES = ("v", "uy", "vy", "velocityv", "velocityy")
TIME_NAMES = ("t", "time")


def recognises(path: Path, head: str) -> bool:
    return True


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    columns = table.need("x"), table.need("y"), table.need(*U_NAMES), table.need(*V_NAMES)
    measured = np.ones(len(table.cells), bool)
    for name, wanted in (("mask", False), ("flags", False), ("valid", True), ("isvalid", True)):
        if mark := table.find(name):
            measured &= abs(mark.values) > 0 if wanted else mark.values == 0
    clock = table.find(*TIME_NAMES)
    facts = {"time_unit": clock.unit if clock else "frame"}
    if (clock := clock or table.find("frame")) is None:
        return [frame_of(*columns, path, measured=measured, whole_grid=False)]
    if not np.isfinite(clock.values).all():
        raise InputError(f"{path} has rows with no time. Fill them in, or remove them.")
    order = np.argsort(clock.values, kind="stable")
    times, starts = np.unique(clock.values[order], return_index=True)
    return [
        frame_of(
            *(Column(column.values[rows], column.unit) for column in columns),  # pyright: ignore[reportArgumentType]
            path=path,
            measured=measured[rows],
            time=time,
            facts=facts,
            whole_grid=False,
        )
        for time, rows in zip(times, np.split(order, starts[1:]), strict=True)
    ]
