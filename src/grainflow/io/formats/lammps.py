"""LAMMPS and LIGGGHTS text dumps."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import xarray as xr

from grainflow.errors import InputError

NAME = "lammps"
_UNITS = {"si": ("m", "s"), "cgs": ("cm", "s"), "micro": ("um", "us"), "nano": ("nm", "ns")}


def recognises(path: Path, head: str) -> bool:
    return "item: timestep" in head


def read(path: Path) -> xr.Dataset:
    """Every particle of every snapshot, with the dump's own columns, its step and its time."""
    facts: dict[str, str | float] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            table = pd.concat(list(_snapshots(file, facts)), ignore_index=True)
        except (ValueError, KeyError, IndexError, StopIteration, RuntimeError) as error:
            raise InputError(
                f"{path} is cut off or is not a dump of atoms. Write it again."
            ) from error
    return xr.Dataset({name: ("particle", table[name].to_numpy()) for name in table}, attrs=facts)


def _snapshots(file: TextIO, facts: dict[str, str | float]) -> Iterator[pd.DataFrame]:
    lines = (line for line in file if line.strip())
    clock: dict[str, float] = {}
    count, box = 0, np.zeros((3, 2))
    for line in lines:
        item = line.upper().removeprefix("ITEM:").split()
        if item[0] in ("TIME", "TIMESTEP"):
            clock["t" if item[0] == "TIME" else "timestep"] = float(next(lines))
        elif item[0] == "UNITS":
            if system := _UNITS.get(next(lines).strip()):
                facts |= {
                    "length_unit": system[0],
                    "velocity_unit": "/".join(system),
                    "time_unit": system[1],
                }
        elif item[0] == "NUMBER":
            count = int(next(lines))
        elif item[0] == "BOX":
            box = np.array([next(lines).split() for _ in range(3)], float)
            periodic = (kind == "PP" for kind in item[-3:])
            sides = zip("xyz", box[:, 1] - box[:, 0], periodic, strict=False)
            facts |= {f"period_{axis}": float(side) for axis, side, wraps in sides if wraps}
        elif item[0] != "ATOMS":
            raise ValueError(line)
        elif count:
            rows = io.StringIO("".join(itertools.islice(lines, count)))
            table = pd.read_csv(rows, sep=r"\s+", names=line.lower().split()[2:]).select_dtypes(
                "number"
            )
            if len(table) < count or table.isna().any(axis=None):
                raise ValueError("too few rows")
            yield _with_positions(table, box).assign(**clock)


def _with_positions(table: pd.DataFrame, box: np.ndarray) -> pd.DataFrame:
    """Scaled and unwrapped coordinates as plain ones."""
    xy, xz, yz = box[:, 2] if box.shape[1] > 2 else (0, 0, 0)
    # A tilted box is written as its bounding box.
    low = box[:, 0] - [min(0, xy, xz, xy + xz), min(0, yz), 0]
    high = box[:, 1] - [max(0, xy, xz, xy + xz), max(0, yz), 0]
    edges = np.diag(high - low) + np.array([[0, xy, xz], [0, 0, yz], [0, 0, 0]])
    table = table.rename(columns={f"{a}u": a for a in "xyz" if a not in table})
    scaled = {i: n for i, a in enumerate("xyz") for n in (f"{a}su", f"{a}s") if n in table}
    for index, axis in enumerate("xyz"):
        if axis not in table and index in scaled:
            table[axis] = low[index] + sum(edges[index, i] * table[n] for i, n in scaled.items())
    return table
