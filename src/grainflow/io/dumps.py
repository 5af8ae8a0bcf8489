"""From a dump's columns to a coarse-grained flow."""

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.data.layout import source_of
from grainflow.data.particles import coarse_grain
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.settings import choice, quantity
from grainflow.tuning import TUNING

_SOLIDS = 100, 25_000
"""The densities, in kg/m³, between which every grain's lies."""

_SAME = 1e-3
"""Ratios agree this well when a dump rounds them."""

_SPANS = 2
"""Particles fill a periodic direction if they leave fewer diameters than this between images."""

_TOUCHING, _LAYERED = 0.05, 3
"""A wall shows as so many times the usual number of surfaces, within this share of a diameter."""


def is_dump(flow: xr.Dataset) -> bool:
    return "particle" in flow.dims


def open_questions(description: Description) -> list[str]:
    dump, given, questions = description.flow, description.given, []
    if "vx" not in dump:
        questions.append("particle velocities: dump vx, vy and vz too")
    sized = {"radius", "diameter"} & dump.keys() or given.grain_diameter is not None
    if not sized:
        questions.append("--grain-diameter, or a radius column")
    if given.vertical is None:
        questions.append("--vertical y or z, the axis that points up")
    if "t" not in dump and given.time_step is None and np.ptp(dump["timestep"].values):
        questions.append("--time-step, the simulation's step")
    # Until the sizes and their unit are known, the masses may yet give the density.
    known = sized and (description.self_consistent or description.text("length_unit"))
    if given.grain_density is None and (
        "mass" not in dump or (known and not _density(description))
    ):
        questions.append("--grain-density, such as 2500")
    return questions


def coarse_grain_dump(description: Description, metres: float, seconds: float) -> xr.Dataset:
    """`metres` and `seconds` are the dump's units, in which the result stays."""
    dump, given = description.flow, description.given
    up, source = choice("vertical", given.vertical, "yz"), source_of(dump)
    if not {"x", up, f"v{up}"} <= dump.variables.keys() or not np.ptp(dump[up].values):
        raise InputError(f"--vertical {up} needs the columns x, {up}, vx and v{up} in {source}.")
    column = {str(name): array.values for name, array in dump.variables.items()}
    diameter = _diameters(description, metres)
    discs = are_discs(dump, diameter)
    size = volume_of(diameter, discs)
    # Most of the mass, and so of the stress, is in the large grains (Rognon et al. 2007).
    mean = float(np.average(diameter, weights=size))
    thickness = 1.0 if discs else _thickness(dump, "z" if up == "y" else "y", diameter, mean)
    if "t" not in column:
        step = quantity("time_step", given.time_step or 1) / seconds
        column["t"] = column["timestep"] * step
    flow = coarse_grain(
        column["t"],
        np.stack([column["x"], column[up]]),
        np.stack([column["vx"], column[f"v{up}"]]),
        column.get("mass", size),
        size / thickness,
        description.number("cell") / metres
        if given.cell
        else TUNING.observing.particle_cell * mean,
        (_period(dump, "x", mean), _period(dump, up, mean)),
    )
    flow.attrs |= dump.attrs | {"y_axis": "up", "grain_diameter": mean * metres}
    if "mass" in column and (density := _density(description)):
        flow.attrs["density"] = density
    flow.encoding["source"] = source
    return flow


def stated_diameters(dump: xr.Dataset) -> np.ndarray | None:
    if "diameter" not in dump and "radius" not in dump:
        return None
    diameter = dump["diameter"].values if "diameter" in dump else 2 * dump["radius"].values
    if not (diameter > 0).all():
        raise InputError(f"{source_of(dump)} has particles of no size. Dump the grains alone.")
    return diameter.astype(float)


def _diameters(description: Description, metres: float) -> np.ndarray:
    if (diameter := stated_diameters(description.flow)) is not None:
        return diameter
    count = description.flow.sizes["particle"]
    return np.full(count, description.number("grain_diameter") / metres)


def are_discs(dump: xr.Dataset, diameter: np.ndarray) -> bool:
    spreads = (np.ptp(dump[axis].values) if axis in dump else 0 for axis in "yz")
    return bool(min(spreads) < _SAME * diameter.mean())


def volume_of(diameter: np.ndarray, discs: bool) -> np.ndarray:
    return np.pi / 4 * diameter**2 if discs else np.pi / 6 * diameter**3


def _period(dump: xr.Dataset, axis: str, mean: float) -> float:
    """The box's length, if grains meet their own images along the axis, and otherwise 0."""
    period = dump.attrs.get(f"period_{axis}", 0.0)
    return period if period - np.ptp(dump[axis].values) < _SPANS * mean else 0.0


def _thickness(dump: xr.Dataset, axis: str, diameter: np.ndarray, mean: float) -> float:
    if period := _period(dump, axis, mean):
        return period
    across = dump[axis].values
    low, high = across - diameter / 2, across + diameter / 2
    between_walls = float(high.max() - low.min())
    if f"period_{axis}" in dump.attrs:
        return between_walls
    # The file does not say. Grains line up along a wall, and not along a periodic face.
    touching = np.mean(low < low.min() + _TOUCHING * mean)
    walled = touching > _LAYERED * _TOUCHING * mean / between_walls
    return between_walls if walled else float(np.ptp(across))


def _density(description: Description) -> float | None:
    """That of the grains' material, if their masses show it."""
    dump, length = description.flow, description.text("length_unit")
    if description.self_consistent:
        diameter = _diameters(description, 1.0)
        return float(dump["mass"].sum() / volume_of(diameter, are_discs(dump, diameter)).sum())
    declared = dump.attrs.get("mass_unit") if length == dump.attrs.get("length_unit") else None
    if not (mass_unit := declared or ("kg" if units.spelled(length) == "m" else None)):
        return None
    metres = units.factor(length, "m", "--length-unit")
    diameter, mass = _diameters(description, metres), dump["mass"].values
    # In two dimensions LAMMPS gives a particle a sphere's mass, unless told to use a disc's.
    ratios = [mass / volume_of(diameter, discs) for discs in {False, are_discs(dump, diameter)}]
    uniform = [ratio for ratio in ratios if np.ptp(ratio) < _SAME * ratio.mean()] or ratios
    to_si = units.factor(mass_unit, "kg", "The dump") / metres**3
    found = [float(mass.sum() / (mass / ratio).sum()) * to_si for ratio in uniform]
    found = [one for one in found if _SOLIDS[0] < one < _SOLIDS[1]]
    return found[0] if len(found) == 1 else None
