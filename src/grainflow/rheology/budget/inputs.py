"""The standard deviations of the inputs: those that a user states, or typical ones."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from grainflow import units
from grainflow.data.layout import unit_names
from grainflow.errors import InputError
from grainflow.gravity import is_earthly
from grainflow.settings import assignments, choice, unit_of
from grainflow.tuning import TUNING

_INPUTS = "grain_diameter packing scale frame_interval velocity wall_gap wall_friction slope"
TYPICAL: dict[str, str] = {name: getattr(TUNING.budget, name) for name in _INPUTS.split()}
"""The standard deviations of measured data, where the user states none."""

TYPICAL |= dict.fromkeys(("lid_pressure", "lid_stress"), TUNING.budget.lid)

_PERCENT_ONLY = ("scale", "frame_interval", "velocity")


def is_measured(flow: xr.Dataset) -> bool:
    """Data in physical units are taken for a measurement, unless they come from particles."""
    physical = bool(unit_names(flow)) or is_earthly(flow.attrs["gravity"])
    return physical and "solid_fraction" not in flow


def deviations_of(given: Sequence[str] | Mapping[str, Any], flow: xr.Dataset) -> dict[str, float]:
    """Relative ones, but absolute for wall_friction and slope."""
    deviations = dict.fromkeys(TYPICAL, 0.0)
    typical = {k: v for k, v in TYPICAL.items() if is_measured(flow) and flow.attrs.get(k) != "fit"}
    for typed, amount in [*typical.items(), *assignments("uncertainty", given).items()]:
        name, label = choice("uncertainty", typed, TYPICAL), f"--uncertainty {typed}"
        (number, unit), value = units.split(amount, label), flow.attrs.get(name, 1.0)
        if number < 0 or value == "fit":
            raise InputError(f"{label} must be 0 or more, and belong to an input that is given.")
        if name == "slope":
            deviations[name] = math.radians(units.degrees(amount, label))
        elif unit == "%":
            deviations[name] = number / 100 * (value if name == "wall_friction" else 1)
        elif name in _PERCENT_ONLY or (unit and not unit_names(flow)):
            raise InputError(f"{label} takes a percentage here, such as {typed}=2%.")
        else:
            absolute = units.magnitude(amount, unit_of(name), label)
            deviations[name] = absolute if name == "wall_friction" else absolute / value
    return deviations
