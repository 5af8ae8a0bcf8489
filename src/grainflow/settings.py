"""Resolves a setting, whether from a flag, a case file, a keyword or a file's attribute."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from difflib import get_close_matches
from numbers import Integral
from typing import Any, NamedTuple

from grainflow import units
from grainflow.errors import InputError


class _Measure(NamedTuple):
    unit: str
    zero: bool = False
    """Whether it may be zero. None may be negative."""

    fraction: bool = False


_LENGTHS = "grain_diameter d_large d_small width height length heap_length outlet wall_gap cell"
_TIMES = "frame_interval pair_interval time_step until interval"
_FRICTIONS = "wall_friction", "bed_friction", "left_right_friction"
_MEASURES = {
    **dict.fromkeys([*_LENGTHS.split(), "pixel_scale"], _Measure("m")),
    **dict.fromkeys(_TIMES.split(), _Measure("s")),
    "steady_after": _Measure("s", zero=True),
    "window": _Measure("m", zero=True),
    "gravity": _Measure("m/s**2"),
    "grain_density": _Measure("kg/m**3"),
    "overburden": _Measure("Pa", zero=True),
    **dict.fromkeys(("drum_radius", "outer_radius"), _Measure("m")),
    "inner_radius": _Measure("m", zero=True),
    "drum_rate": _Measure("rad/s"),
    **dict.fromkeys(("lid_pressure", "lid_stress"), _Measure("Pa")),
    "torque": _Measure("N*m"),
    "frame_rate": _Measure("1/s"),
    "shear_rate": _Measure("1/s"),
    "feed_rate": _Measure("m**2/s"),
    "density_ratio": _Measure(""),
    **dict.fromkeys(_FRICTIONS, _Measure("", zero=True)),
    "sizes": _Measure("m"),
    "fractions": _Measure("", zero=True, fraction=True),
    "turns": _Measure(""),
    "rsd_limit": _Measure("", fraction=True),
    "noise": _Measure("", zero=True),
    "packing": _Measure("", fraction=True),
    "mean_large": _Measure("", zero=True, fraction=True),
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def key(typed: str) -> str:
    """The name that a user means, whatever its letter case and its dashes."""
    return typed.strip().lower().replace("-", "_")


def unit_of(name: str) -> str:
    return _MEASURES[name].unit


def quantity(name: str, value: Any, pixel: float | None = None) -> float:
    """The setting in SI, once it is within its range. `pixel` is the camera's, in metres."""
    unit, zero, fraction = _MEASURES[name]
    if own := units.friction if name in _FRICTIONS else {"pixel_scale": units.pixel_size}.get(name):
        number = own(value, flag(name))
    else:
        number = units.magnitude(value, unit, flag(name), pixel)
    if fraction and not 0 <= number <= 1:
        raise InputError(f"{flag(name)} is a fraction from 0 to 1, not {value}.")
    if number < 0 or not (number or zero):
        raise InputError(
            f"{flag(name)} must be {'0 or more' if zero else 'positive'}, not {value}."
        )
    return number


def count(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"of {least} or more" if math.isinf(most) else f"from {least} to {most:,}"
        raise InputError(f"{flag(name)} must be a whole number {span}, not {value!r}.")
    return int(value)


def choice(name: str, value: Any, among: Iterable[str]) -> str:
    known = {key(option): option for option in among}
    if key(str(value)) not in known:
        raise InputError(
            f"{flag(name)} cannot be {value!r}. Choose from: {', '.join(known.values())}."
        )
    return known[key(str(value))]


def check_training(given: Any, length: str) -> dict[str, Any]:
    """A group's `recipe` and `seed`, and its setting for the `length` of the published recipe."""
    recipe, asked = choice("recipe", given.recipe, ("fast", "paper")), getattr(given, length)
    if asked is not None and recipe != "paper":
        raise InputError(f"{flag(length)} belongs to --recipe paper. The fast one stops by itself.")
    return {
        "recipe": recipe,
        "seed": count("seed", given.seed, least=0),
        length: None if asked is None else count(length, asked, 1, 1_000_000),
    }


def refuse_settings(given: Any, names: Iterable[str], why: str) -> None:
    """Settings of a group that do not go with the others."""
    for name in names:
        if getattr(given, name) is not None:
            raise InputError(f"{why}. Leave out {flag(name)}.")


def assignments(name: str, items: Any) -> dict[str, Any]:
    """A mapping, from one or from texts like "I0=0.3"."""
    if hasattr(items, "keys"):
        return dict(items)
    pairs = [str(item).partition("=") for item in ([items] if isinstance(items, str) else items)]
    for left, equals, right in pairs:
        if not (left and equals and right):
            raise InputError(f"{flag(name)} takes NAME=VALUE, not {left + equals + right!r}.")
    return {left.strip(): right.strip() for left, _, right in pairs}


def names_in(*groups: Any) -> list[str]:
    """A group is a dataclass whose fields are settings."""
    return list(dict.fromkeys(field.name for group in groups for field in fields(group)))


def drop_unset(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in settings.items()
        if not (value is None or (isinstance(value, tuple | list) and not value))
    }


def pop_settings(settings: dict[str, Any], *groups: Any) -> dict[str, Any]:
    """Remove and return those of `settings` that belong to the groups."""
    names = set(map(key, names_in(*groups)))
    return {name: settings.pop(name) for name in list(settings) if key(name) in names}


def build_settings[Group](group: type[Group], settings: Mapping[str, Any], owner: str) -> Group:
    """The group, once `settings` hold all that `owner` needs and nothing else."""
    given, known = drop_unset(settings), names_in(group)
    if strangers := [name for name in settings if name not in known]:
        alike = get_close_matches(key(strangers[0]), known, 1)
        remedy = f"Use {flag(alike[0])}, or leave" if alike else "Leave"
        raise InputError(f"{owner} has no {flag(strangers[0])}. {remedy} it out.")
    needed = (field.name for field in fields(group) if field.default is MISSING)  # pyright: ignore[reportArgumentType]
    if absent := [name for name in needed if name not in given]:
        raise InputError(f"{owner} needs {' and '.join(map(flag, absent))}.")
    return group(**given)
