"""A simulator's named arrays as a plane flow, or as particles."""

import re
from typing import Any

import numpy as np

from grainflow.errors import InputError, NoData
from grainflow.io.frame import Contents, Frame, Snapshot
from grainflow.io.table import is_flag, unknown_flag
from grainflow.tuning import TUNING

type Arrays = dict[str, np.ndarray]
"""Scalars (n,) and vectors (n, 2 or 3)."""

_ROUNDING = 2e-5
"""Of the extent, or of the largest coordinate: exports keep five digits or more."""

_VELOCITIES = ("velocity", "velocity_vectors", "u", "u.x", "v", "vel")
_FRACTION = re.compile(r"f|vof|alpha|(solids?|volume)?[ _.]?fraction|alphasolids?|packing")
_PHASE_VELOCITY = re.compile(r"u[._](\w+)|u([abs12](?:mean\w*)?|mean)")
_PHASE_FRACTION = re.compile(r"alpha[._](\w+)|alpha([abs12](?:mean)?|mean)|(void)_?fraction")
_GASES = ("air", "gas", "vapour", "vapor", "void")
_FLUIDS = (*_GASES, "water", "liquid", "fluid", "oil", "b", "2")
_NEARLY_PURE = 0.99
_PURE, _DENSE = TUNING.observing.pure_fraction, TUNING.observing.dense_share
_LOOSEST = 0.4
"""No usual packing is less."""

_OF_PARTICLES = {"radius": "radius", "diameter": "diameter", "mass": "mass", "id": "id"}
_OF_PARTICLES |= {"type": "type", "speciestype": "type", "vx": "vx", "vy": "vy", "vz": "vz"}


def contents_of(
    points: np.ndarray, arrays: Arrays, source: Any, time: float | None = None, **facts: Any
) -> Contents:
    """`points` is (n, 3). They are particles if they have a size."""
    named = {name.lower(): array for name, array in arrays.items()}
    if {"radius", "diameter"} & named.keys():
        return Contents([snapshot_of(points, named, time)])
    if not flat_axes(points):
        points, named = _one_layer(points, named)
    velocity, phase = _velocity_in(named, source)
    first, second = plane_of(points, source)
    if max(first, second) >= velocity.shape[1]:
        raise InputError(f"{source} lies in the x-z plane, and has no velocity along z.")
    measured, grains = np.ones(len(points), bool), None
    if (fraction := fraction_in(named, phase, source)) is not None:
        measured, grains = filled_by(fraction)
    if "vtkvalidpointmask" in named:
        measured = measured & (named["vtkvalidpointmask"] > 0)
    x, y = snap(points[:, first]), snap(points[:, second])
    # Blocks and processors each write the points that they share.
    once = np.sort(np.unique(x + 1j * y, return_index=True)[1])
    parts = x, y, velocity[:, first], velocity[:, second], measured
    frame = Frame(
        *(part[once] for part in parts),
        grains=None if grains is None else grains[once],
        time=time,
        facts=facts,
        layout="any",
    )
    return Contents([frame], ["The plane is that of x and z, so z is read as y."] * (second == 2))


def snapshot_of(points: np.ndarray, arrays: Arrays, time: float | None) -> Snapshot:
    columns = dict(zip("xyz", points.T.astype(float), strict=True))
    for name in ("v", "velocity"):
        if name in arrays and arrays[name].ndim == 2:
            columns |= dict(zip(("vx", "vy", "vz"), arrays[name].T.astype(float), strict=False))
    columns |= {ours: arrays[name] for name, ours in _OF_PARTICLES.items() if name in arrays}
    return Snapshot(columns, time=time)


def flat_axes(points: np.ndarray) -> list[int]:
    extents = np.ptp(points, axis=0)
    tolerance = _ROUNDING * np.maximum(extents.max(), np.abs(points).max(0))
    return np.flatnonzero(extents <= np.minimum(tolerance, 0.01 * extents.max())).tolist()


def plane_of(points: np.ndarray, source: Any) -> tuple[int, int]:
    """The axes that become x and y."""
    flat = flat_axes(points)
    if 2 in flat or 1 in flat:
        return 0, 1 if 2 in flat else 2
    if flat:
        raise InputError(f"{source} lies in the y-z plane. Rotate it into the x-y plane.")
    raise InputError(f"{source} is a volume, or a tilted plane. Export a slice normal to z or y.")


def snap(axis: np.ndarray) -> np.ndarray:
    """Coordinates that differ only by rounding, made equal."""
    values, index = np.unique(axis.astype(float), return_inverse=True)
    new = np.append(True, np.diff(values) > _ROUNDING * np.ptp(values))
    merged = values[new][np.cumsum(new) - 1]
    on_lines = np.abs(merged - values).max() <= 2 * _ROUNDING * np.ptp(values)
    return (merged if on_lines else values)[index]


def filled_by(fraction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the velocity is that of dense grains alone, and where there are grains.

    The air has velocities too, and a cell that it shares with grains mixes the two. The fraction
    reaches 1 in a volume of fluid, and the packing in a model of two fluids.
    """
    fullest = np.nanmax(fraction, initial=0)
    usual = np.median(fraction[fraction > fullest / 2]) if fullest > 0 else 0.0
    if fullest > _NEARLY_PURE:
        shortfall = 1 - usual if usual > _NEARLY_PURE else 0.0  # from numerical diffusion
        return fraction > _PURE - shortfall, fraction > 0.5
    usual = max(float(usual), _LOOSEST)
    return fraction > _DENSE * usual, fraction > usual / 2


def _one_layer(points: np.ndarray, arrays: Arrays) -> tuple[np.ndarray, Arrays]:
    """A 2D case of OpenFOAM is one cell thick, and has its points twice."""
    for axis in 2, 1:
        levels = snap(points[:, axis])
        front = levels == levels.min()
        if len(np.unique(levels)) == 2 and 2 * front.sum() == len(front):
            return points[front], {name: array[front] for name, array in arrays.items()}
    return points, arrays


def _by_phase(arrays: Arrays, pattern: re.Pattern[str], dimensions: int) -> Arrays:
    """Without old time steps, and without time averages where there is anything else."""
    matches = ((pattern.fullmatch(n), a) for n, a in arrays.items() if a.ndim == dimensions)
    found = {m[m.lastindex or 0]: array for m, array in matches if m and not m[0].endswith("_0")}
    instant = {phase: array for phase, array in found.items() if "mean" not in phase}
    return instant or {re.sub("mean.*", "", phase): array for phase, array in found.items()}


def _velocity_in(arrays: Arrays, source: Any) -> tuple[np.ndarray, str]:
    """The grains' own, or else the one that all phases share; and the phase's name."""
    phases = _by_phase(arrays, _PHASE_VELOCITY, 2)
    shared = [arrays[n] for n in _VELOCITIES if n in arrays and arrays[n].ndim == 2]
    solid = [phase for phase in phases if phase not in _FLUIDS and (phase or not shared)]
    if len(solid) > 1:
        raise InputError(f"{source} has the velocities of {' and '.join(solid)}. Export one.")
    if solid:
        return phases[solid[0]], solid[0]
    if not shared:
        raise NoData(
            f"{source} has no vectors velocity, U or U.NAME of the grains, only: "
            f"{', '.join(arrays) or 'none'}."
        )
    return shared[0], ""


def fraction_in(arrays: Arrays, phase: str, source: Any) -> np.ndarray | None:
    phases = _by_phase(arrays, _PHASE_FRACTION, 1)
    if phase in phases:
        return phases[phase]
    # A granular continuum in interFoam often keeps the tutorial's name, water.
    denser = [name for name in phases if name not in _GASES and not phase]
    solid = [name for name in denser if name not in _FLUIDS] or denser
    if len(solid) > 1:
        raise InputError(f"{source} has the fractions of {' and '.join(solid)}. Export one.")
    if solid:
        return phases[solid[0]]
    if fluids := [fraction for name, fraction in phases.items() if name in _FLUIDS]:
        return 1 - np.sum(fluids, axis=0)
    scalars = {name: array for name, array in arrays.items() if array.ndim == 1}
    for name in filter(_FRACTION.fullmatch, scalars):
        return scalars[name]
    for name, array in scalars.items():
        if name == "valid":
            return array
        if name == "invalid":
            return array == 0
        if not name.startswith("vtk") and is_flag(np.unique(array)):
            raise unknown_flag(str(source), name)
        if not name.startswith("vtk") and _is_empty_or_full(array):
            raise InputError(
                f"{source} has {name!r}, which may be the fraction of a phase. Name it alpha if "
                "it is the grains', or remove it."
            )
    return None


def is_fraction_name(name: str) -> bool:
    """Of a phase, as simulators name it. A bare alpha or f may be anything in a user's table."""
    return bool(_PHASE_FRACTION.fullmatch(name.lower())) or name.lower() == "vof"


def _is_empty_or_full(array: np.ndarray) -> bool:
    fullest = array.max()
    if not (_LOOSEST < fullest < 1.01 and array.min() > -0.01):
        return False
    empty, full = np.mean(array < 0.02), np.mean(array > _DENSE * fullest)
    return bool(min(empty, full) > 0.05 and empty + full > 0.8)
