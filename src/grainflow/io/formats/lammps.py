"""LAMMPS and LIGGGHTS text dumps."""

import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from grainflow.errors import InputError, NoData
from grainflow.files import encoding_of
from grainflow.io.cells import check_last_number
from grainflow.io.file import File
from grainflow.io.frame import Contents, Evidence, Reader, Snapshot

_YAML = "creator: lammps"
_UNITS = {
    "si": ("m", "s", "kg"),
    "cgs": ("cm", "s", "g"),
    "micro": ("um", "us", "pg"),
    "nano": ("nm", "ns", "ag"),
}


def lines_of(file: File) -> Iterator[str]:
    """Those that are not empty, one at a time, since a dump can outgrow the memory."""
    with file.open_stream() as stream:
        text = io.TextIOWrapper(stream, encoding_of(file.start))
        yield from (line for line in text if line.strip())


def rows_of(lines: Iterator[str], count: int, file: File, notes: list[str]) -> pd.DataFrame:
    """The next `count` particles. A ValueError says that some are missing."""
    rows = list(itertools.islice(lines, count))
    table = pd.read_csv(io.StringIO("".join(rows)), sep=r"\s+", header=None, keep_default_na=False)
    if len(rows) < count or len(rows[-1].split()) < table.shape[1]:
        raise ValueError("too few rows")
    if not rows[-1][-1].isspace():
        *above, last = (row.split()[-1] for row in rows[-200:])
        notes += check_last_number(above, last, str(file))
    return table


def _read(file: File) -> Contents:
    if _YAML in file.head:
        raise InputError(f"{file} is a dump in YAML, which is not read. Use dump custom.")
    return read_snapshots(file, _snapshots)


def read_snapshots(file: File, parse: Callable[[File, list[str]], Iterator[Snapshot]]) -> Contents:
    """`parse` adds to the notes that it is given, and fails on a file that is not whole."""
    notes: list[str] = []
    try:
        return Contents(list(parse(file, notes)), notes)
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, RuntimeError) as error:
        raise InputError(f"{file} is cut off or damaged. Write it again.") from error


def _snapshots(file: File, notes: list[str]) -> Iterator[Snapshot]:
    lines = lines_of(file)
    clock: dict[str, float] = {}
    facts: dict[str, Any] = {}
    count, origin, edges, periodic = None, np.zeros(3), np.eye(3), [False] * 3
    for line in lines:
        item = line.lower().removeprefix("item:").split()
        if item[0] in ("time", "timestep"):
            clock["time" if item[0] == "time" else "step"], count = float(next(lines)), None
        elif item[0] == "units" and (system := _UNITS.get(next(lines).strip())):
            length, time, mass = system
            facts |= {"length_unit": length, "velocity_unit": f"{length}/{time}"}
            facts |= {"time_unit": time, "mass_unit": mass}
        elif item[:3] == ["number", "of", "atoms"]:
            count = int(next(lines))
        elif item[0] == "number":
            raise NoData(f"{file} is a dump of contacts or cells. Give the dump of the particles.")
        elif item[0] == "box":
            origin, edges = _box(np.array([next(lines).split() for _ in range(3)], float))
            periodic = [kind == "pp" for kind in ["", "", *item][-3:]]
            sides = zip("xyz", np.diag(edges).tolist(), periodic, strict=True)
            facts |= {f"period_{axis}": side * wraps for axis, side, wraps in sides}
        elif item[0] == "atoms" and count is not None:
            columns = _columns(rows_of(lines, count, file, notes), item[1:], file) if count else {}
            positions = _positions(columns, origin, edges, np.array(periodic))
            yield Snapshot(columns | positions, facts=dict(facts), **clock)
            clock = {}
        elif item[0] != "units":
            raise ValueError(line)
    if clock:
        raise ValueError("a header without atoms")


def _columns(table: pd.DataFrame, names: list[str], file: File) -> dict[str, np.ndarray]:
    """LIGGGHTS's tutorials name the type twice, and an element is a word."""
    columns = dict(zip(names, (np.asarray(table[index]) for index in table), strict=True))
    for name, column in columns.items():
        if name[0] in "xyzv" and len(name) <= 3 and not np.isfinite(column.astype(float)).all():
            raise InputError(f"{file} has {name} = nan or inf: the simulation has blown up.")
    if "type" in columns and columns["type"].dtype.kind not in "fiu":  # labels
        columns["type"] = np.unique(columns["type"].astype(str), return_inverse=True)[1]
    return {name: column for name, column in columns.items() if column.dtype.kind in "fiu"}


def _box(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its corner, and its three edges as columns."""
    if bounds.shape[1] == 4:  # each row is an edge and one part of the corner
        return bounds[:, 3], bounds[:, :3].T
    xy, xz, yz = bounds[:, 2] if bounds.shape[1] > 2 else (0, 0, 0)
    # A tilted box is written as its bounding box.
    low = bounds[:, 0] - [min(0, xy, xz, xy + xz), min(0, yz), 0]
    high = bounds[:, 1] - [max(0, xy, xz, xy + xz), max(0, yz), 0]
    return low, np.diag(high - low) + np.array([[0, xy, xz], [0, 0, yz], [0, 0, 0]])


def _positions(
    columns: dict[str, np.ndarray], origin: np.ndarray, edges: np.ndarray, periodic: np.ndarray
) -> dict[str, np.ndarray]:
    """Scaled and unwrapped coordinates as plain ones, inside the box."""
    endings = {a: next((e for e in ("", "u", "s", "su") if a + e in columns), None) for a in "xyz"}
    if not any(endings.values()):
        return {}
    given = [index for index, axis in enumerate("xyz") if endings[axis] is not None]
    names = ["xyz"[index] + str(endings["xyz"[index]]) for index in given]
    edges, origin = edges[np.ix_(given, given)], origin[given, None]
    written = np.array([columns[name] for name in names], float)
    scaled = np.array([["s" in name] for name in names])
    fractions = np.where(scaled, written, np.linalg.solve(edges, written - origin))
    fractions = np.where(periodic[given, None], fractions % 1, fractions)
    return dict(zip((name[0] for name in names), origin + edges @ fractions, strict=True))


def _claims(file: File) -> bool:
    return "item: timestep" in file.head or _YAML in file.head


READER = Reader("lammps", Evidence.SIGNATURE, _claims, _read, simulated=True)
