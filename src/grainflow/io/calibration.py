"""From the files' units of length, speed and time to consistent ones."""

import re

import numpy as np

from grainflow import units
from grainflow.data.layout import source_of
from grainflow.errors import InputError
from grainflow.io.stated import Stated
from grainflow.settings import flag

_PIXELS = ("px", "pix", "pixel", "pixels")
_PER_PAIR = ("frame", "frames", "deltat", "dt")
_LENGTHS = ("grain_diameter", "wall_gap", "window")
_FINEST = 1e-3
"""Of the picture's size: no length that a file states is less, and none exceeds the picture."""


def unit_questions(stated: Stated) -> list[str]:
    if stated.self_consistent:
        return []
    length, velocity = stated.text("length_unit"), stated.text("velocity_unit")
    distance, _, per = velocity.lower().partition("/")
    questions = []
    if not length:
        own = (
            ""
            if "window_steps" in stated.flow.attrs
            else " (or --gravity, in the data's own units)"
        )
        questions.append(f"--length-unit, such as mm or px{own}")
    if not velocity:
        questions.append("--velocity-unit, such as m/s or px/frame")
    if stated.given.pixel_scale is None and (length.lower() in _PIXELS or distance in _PIXELS):
        questions.append("--pixel-scale, such as 0.1mm")
    if _per_pair(stated) and stated.said(_pair_interval(stated)) is None:
        doubt = "; the files say m/s but seem to hold displacements" if per == "s" else ""
        questions.append(f"{flag(_pair_interval(stated))}, such as 1ms{doubt}")
    clocked = "t" in stated.flow.variables and np.ptp(stated.flow["t"].values) > 0
    if (
        clocked
        and "time_unit" not in stated.flow.attrs
        and per != "s"
        and stated.said("frame_interval") is None
    ):
        questions.append("--frame-interval, since t has no unit")
    return questions


def factors(stated: Stated) -> tuple[float, float, float]:
    """What turns the data's lengths, velocities and times into consistent ones."""
    facts, source = stated.flow.attrs, source_of(stated.flow)
    clock = facts.get("time_unit", "s")
    if stated.self_consistent:
        _check_own_units(stated)
        return 1.0, 1.0, 1.0
    length, velocity = _metres(stated, stated.text("length_unit")), stated.text("velocity_unit")
    distance, _, per = velocity.partition("/")
    if _per_pair(stated):
        speed = _metres(stated, distance) / stated.number(_pair_interval(stated))
    elif per:
        speed = _metres(stated, distance) / units.factor(per, "s", source)
    else:
        speed = units.factor(velocity, "m/s", source, stated.pixel)
    return length, speed, 1.0 if clock == "frame" else units.factor(clock, "s", source)


def _check_own_units(stated: Stated) -> None:
    length, velocity = stated.text("length_unit"), stated.text("velocity_unit")
    clock, source = stated.flow.attrs.get("time_unit", "frame"), source_of(stated.flow)
    if length and velocity and clock != "frame":
        ratio = units.factor(velocity, f"{length}/{clock}", source)
        if not np.isclose(ratio, 1):
            raise InputError(
                f"{source} has x in {length}, t in {clock} and u in {velocity}. With a gravity "
                "attribute they must be consistent: convert them, or remove the attribute."
            )


def with_lengths_in_metres(stated: Stated, metres: float) -> Stated:
    """The lengths among the attributes of a file in mm may be in mm too, or in SI."""
    flow, found = stated.flow, {}
    size = metres * max(np.ptp(flow[axis].values) for axis in "xy")
    for name, value in flow.attrs.items() if metres != 1 else ():
        if re.fullmatch(r"boundary_\w+_at", name):
            found[name] = float(value) * metres
        elif (
            name in _LENGTHS and getattr(stated.given, name) is None and not isinstance(value, str)
        ):
            likely = [n for n in (value, value * metres) if _FINEST * size < n < size]
            if value and len(likely) != 1:
                raise InputError(
                    f"{source_of(flow)} is in {stated.text('length_unit')}, and its {name} = "
                    f"{value:g} has no unit. Give {flag(name)}."
                )
            found[name] = float(likely[0]) if value else 0.0
    return Stated(flow.assign_attrs(found), stated.given)


def _pair_interval(stated: Stated) -> str:
    """The setting that gives it. Tracks step from one frame to the next."""
    tracked = "pairs_are_frames" in stated.flow.attrs and stated.given.pair_interval is None
    return "frame_interval" if tracked else "pair_interval"


def _per_pair(stated: Stated) -> bool:
    distance, _, per = stated.text("velocity_unit").lower().partition("/")
    doubtful = "maybe_displacement" in stated.flow.attrs and stated.given.velocity_unit is None
    return doubtful or per in _PER_PAIR or (not per and distance in (*_PIXELS, "m", "mm"))


def _metres(stated: Stated, unit: str) -> float:
    if unit.lower() in _PIXELS:
        return stated.number("pixel_scale")
    return units.factor(unit, "m", source_of(stated.flow))
