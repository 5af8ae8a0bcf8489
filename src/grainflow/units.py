"""Numbers and units as users type them."""

import math
import re
from functools import cache
from typing import Any, TypeAlias

from grainflow.errors import InputError

Quantity: TypeAlias = float | str
"""A number in SI units, or a text such as "2mm"."""

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*([^\d.,].*)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_CAPITALS = {unit.lower(): unit for unit in ("Pa", "hPa", "kPa", "Hz", "kHz", "N", "kN")}


@cache
def _registry() -> Any:
    import pint  # a third of a second, which plain SI numbers need not pay

    return pint.UnitRegistry()


def spelled(unit: str) -> str:
    """In its proper letter case. No one means megametres by Mm, but MPa and mPa are both in use."""

    def word(match: re.Match[str]) -> str:
        lower = match[0].lower()
        return f"{match[0][0]}Pa" if lower == "mpa" else _CAPITALS.get(lower, lower)

    return re.sub(r"[^\W\d_]+", word, unit)


def factor(unit: str, target: str, label: str) -> float:
    """How many `target` make one `unit`."""
    if (proper := spelled(unit)) == target:
        return 1.0
    try:
        written = re.sub(r"(?<=[a-z])(-?\d)\b", r"**\1", proper)  # kg/m3, m s-1
        return float(_registry().Quantity(1.0, written).to(target).magnitude)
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
    return number, (match[2] or "").strip()


def magnitude(value: Quantity, target: str, label: str) -> float:
    number, unit = split(value, label)
    return number * factor(unit, target, label) if unit else number


def degrees(value: Quantity, label: str) -> float:
    """An angle needs its unit: 0.4 is as likely a slope in radians as 23 is in degrees."""
    number, unit = split(value, label)
    if number and not unit:
        raise InputError(f"{label} {value} needs a unit: write {value}deg or {value}rad.")
    angle = magnitude(value, "deg", label)
    if abs(angle) >= 90:
        raise InputError(f"{label} must lie between -90deg and 90deg, not {value}.")
    return angle
