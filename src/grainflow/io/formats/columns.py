"""Any table with named columns x, y, u and v, and perhaps z, a time and flags."""

from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.frame import Contents, Evidence, Frame, Reader, frame_of, moving
from grainflow.io.simulated import filled_by, fraction_in, is_fraction_name, plane_of
from grainflow.io.table import Column, Table, parse_label

U_NAMES = ("u", "ux", "vx", "velocityu", "velocityx")
V_NAMES = ("v", "uy", "vy", "velocityv", "velocityy")
W_NAMES = ("w", "uz", "vz", "velocityw", "velocityz")
TIME_NAMES = ("t", "time")
GOOD_IF_ONE = ("valid", "isvalid")
GOOD_IF_ZERO = (
    "mask",
    "flags",
    "invalid",
    "masked",
    "isnan",
    "outlier",
    "rejected",
    "filtered",
    "interpolated",
)


def frames_of(table: Table, measured: Any = None, **rest: Any) -> list[Frame]:
    """One for each time. `measured` is what a format knows beside the usual flags."""
    x, y, u, v = _in_plane(table)
    flagged = _apply_flags(table, u.values, v.values)
    measured = flagged if measured is None else flagged & measured
    clock, facts = _clock(table), rest.pop("facts", {})
    if (counter := table.find("frame")) and not clock:
        clock = Column(counter.values, "frame")
    phases = {n.lower(): table.at(i) for i, n in enumerate(table.names) if is_fraction_name(n)}
    fraction = fraction_in(phases, "", table.source)
    table.refuse_unread(times=clock is None, vectors=True)
    kept = table.complete([x.values, y.values, *([clock.values] if clock else [])])
    if rest.get("layout", "whole grid") == "whole grid" and not kept.all():
        raise InputError(f"{table.source} has rows with no position; it may be cut off.")
    facts = facts | ({"time_unit": clock.unit} if clock else {})
    grains = rest.pop("grains", None)
    if fraction is not None:
        dense, grains = filled_by(fraction)
        measured = measured & dense
    return [
        frame_of(
            *(Column(column.values[rows], column.unit) for column in (x, y, u, v)),  # pyright: ignore[reportArgumentType]
            source=table.source,
            measured=measured[rows],
            grains=None if grains is None else grains[rows],
            time=time,
            facts=facts,
            **rest,
        )
        for time, rows in by_time(clock and clock.values, np.flatnonzero(kept))
    ]


def _clock(table: Table) -> Column | None:
    """A capital T among small letters, or in kelvin, is a temperature."""
    for index, name in enumerate(table.names):
        mixed = name.startswith("T") and any(other.startswith("x") for other in table.names)
        bare, unit = parse_label(name)
        if bare == "t" and (unit in ("k", "°c", "c", "degc") or (mixed and not unit)):
            table.names[index] = "temperature"
    return table.find(*TIME_NAMES)


def by_time(times: np.ndarray | None, rows: np.ndarray) -> list[tuple[Any, np.ndarray]]:
    if times is None:
        return [(None, rows)]
    rows = rows[np.argsort(times[rows], kind="stable")]
    distinct, starts = np.unique(times[rows], return_index=True)
    return list(zip(distinct.tolist(), np.split(rows, starts[1:]), strict=False))


def _in_plane(table: Table) -> tuple[Column, Column, Column, Column]:
    x, y, z = table.need("x"), table.find("y"), table.find("z")
    upright = bool(z and not y)
    if y and z:
        points = np.column_stack([x.values, y.values, z.values])
        upright = plane_of(points[np.isfinite(points).all(1)], table.source)[1] == 2
    if not upright:
        return x, table.need("y"), table.need(*U_NAMES), table.need(*V_NAMES)
    table.notes.append("The plane is that of x and z, so z is read as y.")
    return x, table.need("z"), table.need(*U_NAMES), table.need(*W_NAMES)


def _apply_flags(table: Table, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Where every flag calls the vector good."""
    good, alive = np.ones(len(table), bool), np.isfinite(u + v) & moving(u, v)
    for name in (*GOOD_IF_ONE, *GOOD_IF_ZERO):
        if not (mark := table.find(name)):
            continue
        values, wanted = mark.values[np.isfinite(mark.values)], int(name in GOOD_IF_ONE)
        odd = values[~np.isin(values, (0, 1)) if wanted else values % 1 != 0]
        if len(odd):
            raise InputError(
                f"{table.source} has {odd[0]:g} in its column {name}, which is no known flag. "
                f"Write {wanted} for a good vector and {1 - wanted} for a bad one."
            )
        passing = mark.values == wanted
        # A mask is as often 1 on the grains, so it must keep most of what moves.
        least = alive.sum() / 2 if name == "mask" and "flags" not in table.bare_names else 1
        if passing.any() and (passing & alive).sum() < min(least, alive.sum()):
            raise InputError(
                f"In {table.source}, few moving vectors have {name} = {wanted}, so that may mark "
                "the bad ones. Name the column valid if 1 is good, or invalid if 0 is."
            )
        good &= passing
    return good


def _read(file: File) -> Contents:
    frames = frames_of(table := file.table, layout="any")
    every = [(frame.u[frame.measured], frame.v[frame.measured]) for frame in frames]
    missing = sum(int(np.isnan(u + v).sum()) for u, v in every)
    notes = [f"{missing} rows of {file} have no velocity."] * bool(missing)
    if any((~moving(u, v)).any() for u, v in every):
        notes.append("Vectors of exactly (0, 0) count as grains at rest. Flag any that are not.")
    return Contents(frames, table.notes + notes)


READER = Reader("csv", Evidence.USUAL_NAMES, lambda file: "x" in file.table.bare_names, _read)
