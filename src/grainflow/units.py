"""Numbers and units as users type them."""

import math
import re
from functools import cache
from typing import Any

from grainflow.errors import InputError

type Quantity = float | str
"""A number in SI units, or a text such as "2mm"."""

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*([^\d.,].*)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_CAPITALS = {unit.lower(): unit for unit in ("Pa", "hPa", "kPa", "Hz", "kHz", "mN", "N", "kN")}
_TORQUE = re.compile(r"n[\s.·*]?(?=[cm]?m$)", re.IGNORECASE)
"""The newton in Nm, which would otherwise be read as a nanometre."""

_PREFIXED, _PREFIXES = ("m", "s", "m/s", "Pa"), {"m": 1e-3, "c": 1e-2, "k": 1e3}
"""The commonest units, which spare most commands the loading of Pint."""

_PIXEL = re.compile(r"\b(px|pix|pixels?)\b")
_ANGLE = re.compile(r"°|\b(deg(rees?)?|rad(ians?)?)\b")
_SMALLEST, _LARGEST = 1e-20, 1e20
"""No granular flow has a number beyond these, in any usual unit, and their squares overflow."""

_STEEPEST_FRICTION = 5


@cache
def _registry() -> Any:
    import pint  # half a second

    registry = pint.UnitRegistry()
    registry.define("camera_pixel = [picture]")  # Pint's own px is a 96th of an inch
    registry.define("frame = [pictures]")
    return registry


def spelled(unit: str) -> str:
    """In its proper letter case. No one means megametres by Mm, but MPa and mPa are both in use."""

    def word(match: re.Match[str]) -> str:
        lower = match[0].lower()
        return f"{match[0][0]}Pa" if lower == "mpa" else _CAPITALS.get(lower, lower)

    return re.sub(r"[^\W\d_]+", word, unit)


def is_in_pixels(unit: str) -> bool:
    return bool(_PIXEL.search(unit.lower()))


def factor(unit: str, target: str, label: str, pixel: float | None = None) -> float:
    """How many `target` make one `unit`. `pixel` is the length of the camera's, in metres."""
    unit = _TORQUE.sub("N*", unit) if target == "N*m" else unit
    if (proper := spelled(unit)) == target:
        return 1.0
    if target in _PREFIXED and proper[1:] == target and proper[0] in _PREFIXES:
        return _PREFIXES[proper[0]]
    if is_in_pixels(proper) and not (pixel or is_in_pixels(target)):
        raise InputError(f"{label} is in pixels. Give --pixel-scale, or use a unit like {target}.")
    try:
        written = re.sub(r"(?<=[a-z])(-?\d)\b", r"**\1", proper)  # kg/m3, m s-1
        if not target and _ANGLE.search(written):
            raise ValueError("Pint takes an angle for a plain number")
        units = _registry()
        one = units.Quantity(1.0, _PIXEL.sub("camera_pixel", written))
        if pixel:
            one *= (pixel * units.m / units.camera_pixel) ** one.dimensionality["[picture]"]
        return float(one.to(_PIXEL.sub("camera_pixel", target)).magnitude)
    except Exception as error:  # Pint lets its tokenizer's errors through
        raise InputError(
            f"{label}: {unit!r} is not a unit of the right kind. Use one like {target or 'none'}."
        ) from error


def split(value: Quantity, label: str) -> tuple[float, str]:
    """The number and the unit, which may be empty."""
    match = _QUANTITY.fullmatch(str(value))
    if not match or not math.isfinite(number := float(match[1].replace(",", "."))):
        raise InputError(f"{label}: {value!r} is not a number. Write it like 0.002 or 2mm.")
    if _THOUSANDS_OR_DECIMALS.fullmatch(match[1]):
        raise InputError(
            f"{label}: the comma in {value!r} may mark thousands or decimals. "
            "Leave it out, or use a point."
        )
    if number and not _SMALLEST <= abs(number) <= _LARGEST:
        raise InputError(
            f"{label}: {value} is beyond any granular flow. Keep it between {_SMALLEST:g} and "
            f"{_LARGEST:g}, and check its unit."
        )
    return number, (match[2] or "").strip()


def magnitude(value: Quantity, target: str, label: str, pixel: float | None = None) -> float:
    number, unit = split(value, label)
    return number * factor(unit, target, label, pixel) if unit else number


def pixel_size(value: Quantity, label: str) -> float:
    """In metres, from 0.1mm, 0.1mm/px or 10px/mm."""
    number, unit = split(value, label)
    if not is_in_pixels(unit):
        return magnitude(value, "m", label)
    if is_in_pixels(unit.partition("/")[0]) and number:
        return 1 / magnitude(value, "px/m", label)
    return magnitude(value, "m/px", label)


def degrees(value: Quantity, label: str) -> float:
    """An angle needs its unit: 0.4 is as likely a slope in radians as 23 is in degrees."""
    number, unit = split(value, label)
    if number and not unit:
        raise InputError(f"{label} {value} needs a unit: write {value}deg or {value}rad.")
    if unit and not _ANGLE.fullmatch(unit.lower()):
        raise InputError(f"{label}: {unit!r} is not a unit of angle. Use deg or rad.")
    angle = math.degrees(number) if unit.lower().startswith("rad") else number
    if abs(angle) >= 90:
        raise InputError(f"{label} must lie between -90deg and 90deg, not {value}.")
    return angle


def friction(value: Quantity, label: str) -> float:
    """A coefficient. An angle stands for its tangent."""
    if _ANGLE.fullmatch(split(value, label)[1].lower()):
        return math.tan(math.radians(degrees(value, label)))
    if (number := magnitude(value, "", label)) > _STEEPEST_FRICTION:
        raise InputError(f"{label} {value} is no friction coefficient. For an angle, add deg.")
    return number
