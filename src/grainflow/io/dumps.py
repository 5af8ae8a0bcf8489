"""From a dump's columns to a coarse-grained flow."""

import numpy as np
import xarray as xr

from grainflow.data.conditions import Conditions
from grainflow.data.layout import source_of
from grainflow.data.particles import coarse_grain
from grainflow.errors import InputError
from grainflow.settings import choice, quantity


def is_dump(flow: xr.Dataset) -> bool:
    return "particle" in flow.dims


def open_questions(dump: xr.Dataset, given: Conditions) -> list[str]:
    questions = []
    if "vx" not in dump:
        questions.append("particle velocities: dump vx, vy and vz too")
    if not {"radius", "diameter"} & dump.keys() and given.grain_diameter is None:
        questions.append("--grain-diameter, or a radius column")
    if given.vertical is None:
        questions.append("--vertical y or z, the axis that points up")
    if "t" not in dump and given.time_step is None and np.ptp(dump["timestep"].values):
        questions.append("--time-step, the simulation's step")
    return questions


def gridded(dump: xr.Dataset, given: Conditions, metres: float, seconds: float) -> xr.Dataset:
    """`metres` and `seconds` are the dump's units, in which the result stays."""
    up, source = choice("vertical", given.vertical, "yz"), source_of(dump)
    if not {"x", up, f"v{up}"} <= dump.variables.keys():
        raise InputError(f"--vertical {up} needs the columns x, {up}, vx and v{up} in {source}.")
    column = {str(name): array.values for name, array in dump.variables.items()}
    diameter = column.get("diameter", 2 * column["radius"] if "radius" in column else None)
    if diameter is None:
        stated = quantity("grain_diameter", str(given.grain_diameter)) / metres
        diameter = np.full(len(column["x"]), stated)
    sideways = "z" if up == "y" else "y"
    across = column.get(sideways, np.zeros(1))
    mean = float(diameter.mean())
    if np.ptp(across) < 1e-6 * mean:  # a simulation of discs
        size, thickness = np.pi / 4 * diameter**2, 1.0
    else:
        size = np.pi / 6 * diameter**3
        thickness = dump.attrs.get(f"period_{sideways}", np.ptp(across) + mean)
    if "t" not in column:
        step = quantity("time_step", given.time_step or 1) / seconds
        column["t"] = column["timestep"] * step
    flow = coarse_grain(
        column["t"],
        np.stack([column["x"], column[up]]),
        np.stack([column["vx"], column[f"v{up}"]]),
        column.get("mass", size),
        size / thickness,
        quantity("cell", given.cell) / metres if given.cell else 2 * mean,
    )
    flow.attrs |= dump.attrs | {"y_axis": "up", "grain_diameter": mean * metres}
    if "mass" in column and dump.attrs.get("length_unit", "m") == "m" and metres == 1:
        flow.attrs["density"] = float(column["mass"].sum() / size.sum())
    flow.encoding["source"] = source
    return flow
