"""The standard deviations that a user states for the inputs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from grainflow import units
from grainflow.data.layout import unit_names
from grainflow.errors import InputError
from grainflow.settings import assignments, choice, unit_of

_PERCENT_ONLY = ("scale", "frame_interval")
_UNCERTAIN = ("grain_diameter", "packing", *_PERCENT_ONLY, "wall_gap", "wall_friction", "slope")


def deviations_of(given: Sequence[str] | Mapping[str, Any], flow: xr.Dataset) -> dict[str, float]:
    """Relative ones, but absolute for wall_friction and slope."""
    deviations = {}
    for typed, amount in assignments("uncertainty", given).items():
        name, label = choice("uncertainty", typed, _UNCERTAIN), f"--uncertainty {typed}"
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
