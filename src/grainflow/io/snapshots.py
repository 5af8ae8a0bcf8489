"""Snapshots of particles as one Dataset: each instant once, and only the grains that are free."""

import numpy as np
import pandas as pd
import xarray as xr

from grainflow.data.layout import refuse_oversize, with_notes
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.frame import Snapshot
from grainflow.io.numbering import in_time

_RIGID = 1e-4
"""Of its own speed: how far a glued body's velocities, as dumps round them, are from rigid."""

_SIZES = ("radius", "diameter")
_MOST_BODIES = 3
_LEAST_GLUED = 10
"""Fewer particles move rigidly by chance."""


def particles_of(found: list[tuple[File, Snapshot]], files: list[File], source: str) -> xr.Dataset:
    filled = [(file, one) for file, one in found if len(next(iter(one.columns.values()), ()))]
    if not filled:
        raise InputError(f"{source} holds no particles in any snapshot. Dump a later stage.")
    refuse_oversize(sum(len(next(iter(one.columns.values()))) for _, one in filled), source)
    notes = []
    if empty := len(found) - len(filled):
        notes.append(f"Left out {empty} empty snapshot(s).")
    instants, repeats = _distinct(filled, files)
    if repeats:
        notes.append(
            f"Left out {repeats} snapshot(s) whose steps were written again, as after a restart."
        )
    if len({frozenset(table) for table in instants}) > 1:
        raise InputError(f"The snapshots of {source} have different columns. Keep one run.")
    table = pd.concat(instants, ignore_index=True)
    for kind, count in _glued_types(table).items():
        table = table.iloc[np.asarray(table["type"]) != kind]
        notes.append(f"Left out the {count} particles of type {kind:g}, as a glued bed or wall.")
    if (fixed := _fixed_among_free(table)).any():
        table = table.iloc[~fixed]
        notes.append("Left out the particles of another size that never move, as a glued bed.")
    facts = {name: value for _, one in found for name, value in one.facts.items()}
    columns = {name: ("particle", np.asarray(table[name])) for name in table}
    return with_notes(xr.Dataset(columns, attrs=facts), notes)


def _distinct(
    snapshots: list[tuple[File, Snapshot]], files: list[File]
) -> tuple[list[pd.DataFrame], int]:
    """A table for each instant, in order, and how many snapshots a later one replaced."""
    steps = {}
    if any(one.step is None and one.time is None and f.time is None for f, one in snapshots):
        order = in_time(files)
        steps = dict(zip(map(str, order.files), order.numbers, strict=True))
    kept: dict[float, tuple[File, pd.DataFrame]] = {}
    repeats, previous = 0, (None, -np.inf)
    for file, snapshot in snapshots:
        time = snapshot.time if file.time is None else file.time
        step = steps.get(str(file), snapshot.step)
        instant = float(step or 0) if time is None else time
        clock = {"timestep": step} | ({} if time is None else {"t": time})
        table = pd.DataFrame(snapshot.columns | clock)
        if previous[0] is file and instant <= previous[1]:  # the run went back
            stale = [key for key, (its, _) in kept.items() if key >= instant and its is file]
            repeats += len([kept.pop(key) for key in stale])
        if instant in kept and _apart(kept[instant][1], table):  # each process wrote its own file
            table = pd.concat([kept[instant][1], table])
        elif instant in kept:
            repeats += 1
        kept[instant], previous = (file, table), (file, instant)
    tables = [kept[instant][1] for instant in sorted(kept)]
    if snapshots[0][1].step is None and not steps:
        tables = [table.assign(timestep=index) for index, table in enumerate(tables)]
    return tables, repeats


def _apart(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether these are different particles. No two centres lie within a third of their spacing."""
    if "id" in one and "id" in other:
        return not np.isin(one["id"], other["id"]).any()

    from scipy.spatial import KDTree

    axes = [axis for axis in "xyz" if axis in one and axis in other]
    tree = KDTree(one[axes])
    spacing = np.min(np.asarray(tree.query(tree.data, 2)[0])[:, 1])
    return bool(np.min(tree.query(other[axes])[0]) > spacing / 3)


def _glued_types(table: pd.DataFrame) -> dict[float, int]:
    """Those that stay at rest while others move, or move rigidly while others do not."""
    axes = [axis for axis in "xyz" if axis in table and f"v{axis}" in table]
    if "type" not in table or len(axes) < 2 or len(np.unique(table["type"])) < 2:
        return {}
    freedom, counts = {}, {}
    for kind, particles in table.groupby("type"):
        instants = [one for _, one in particles.groupby("timestep")]
        counts[kind] = max(map(len, instants))
        still = not np.any(particles[[f"v{axis}" for axis in axes]].to_numpy())
        if "id" in particles and instants[1:]:  # a frozen bed can keep its last velocities
            places = particles.groupby("id")[axes].nunique().to_numpy()
            still = still or (len(places) == counts[kind] and places.max() == 1)
        rigid = counts[kind] >= _LEAST_GLUED and all(_is_rigid(one, axes) for one in instants)
        freedom[kind] = 0 if still else 1 if rigid else 2
    return {kind: counts[kind] for kind, free in freedom.items() if free < max(freedom.values())}


def _fixed_among_free(table: pd.DataFrame) -> np.ndarray:
    """A bed of the grains' own type matters only if its particles are of another size."""
    sizes, speeds = ([n for n in names if n in table] for names in (_SIZES, ("vx", "vy", "vz")))
    still = ~np.any(table[speeds].to_numpy(), axis=1)
    if not sizes or still.all() or not still.any():
        return np.zeros(len(table), bool)
    size = np.asarray(table[sizes[0]])
    other = still & ((size < size[~still].min()) | (size > size[~still].max()))
    return other if other.sum() > still.sum() / 2 else np.zeros(len(table), bool)


def _is_rigid(particles: pd.DataFrame, axes: list[str]) -> bool:
    """Whether v = V + W r, with W antisymmetric."""
    position = np.array(particles[axes], float)
    velocity = np.array(particles[[f"v{axis}" for axis in axes]], float)
    if len(np.unique(velocity, axis=0)) <= _MOST_BODIES:  # such as a bed and a sliding lid
        return True
    r, relative = position - position.mean(0), velocity - velocity.mean(0)
    unit = np.eye(len(axes))
    turns = [np.outer(unit[i], unit[j]) for i in range(len(axes)) for j in range(i)]
    modes = np.column_stack([(r @ (turn - turn.T)).ravel() for turn in turns])
    left = relative.ravel() - modes @ np.linalg.lstsq(modes, relative.ravel())[0]
    return bool(np.linalg.norm(left) <= _RIGID * np.linalg.norm(velocity))
