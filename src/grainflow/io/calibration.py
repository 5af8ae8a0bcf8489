"""From the files' units of length, speed and time to consistent ones."""

import re

import numpy as np

from grainflow import units
from grainflow.data.layout import source_of
from grainflow.errors import InputError
from grainflow.gravity import is_earthly
from grainflow.io.description import Description
from grainflow.settings import flag, key

_PIXELS = ("px", "pix", "pixel", "pixels")
_PER_PAIR = ("frame", "frames", "deltat", "dt")
_LIKELY = {"grain_diameter": (1e-3, 1), "window": (1e-3, 1), "wall_gap": (0.01, 10)}
"""Between which shares of the picture's size each length lies."""


def unit_questions(description: Description) -> list[str]:
    if description.self_consistent:
        return []
    length, velocity = description.text("length_unit"), description.text("velocity_unit")
    distance, _, per = velocity.lower().partition("/")
    questions = []
    if not length:
        own = (
            ""
            if "window_steps" in description.flow.attrs
            else " (or --gravity, in the data's own units)"
        )
        questions.append(f"--length-unit, such as mm or px{own}")
    if not velocity:
        questions.append("--velocity-unit, such as m/s or px/frame")
    if description.given.pixel_scale is None and (length.lower() in _PIXELS or distance in _PIXELS):
        questions.append("--pixel-scale, such as 0.1mm")
    tracked = "pairs_are_frames" in description.flow.attrs
    if tracked and description.said("frame_interval") is None:
        questions.append("--frame-rate, such as 1000: the camera's, not that of playback")
    elif _per_pair(description) and description.said(_pair_interval(description)) is None:
        doubt = "; the files say m/s but seem to hold displacements" if per == "s" else ""
        questions.append(f"--pair-interval, such as 1ms{doubt}")
    clocked = "t" in description.flow.variables and np.ptp(description.flow["t"].values) > 0
    if (
        clocked
        and "time_unit" not in description.flow.attrs
        and per != "s"
        and description.said("frame_interval") is None
    ):
        questions.append("--frame-interval, since t has no unit")
    return questions


def factors(description: Description) -> tuple[float, float, float]:
    """What turns the data's lengths, velocities and times into consistent ones."""
    facts, source = description.flow.attrs, source_of(description.flow)
    clock = facts.get("time_unit", "s")
    if description.self_consistent:
        _check_own_units(description)
        return 1.0, 1.0, 1.0
    length, velocity = (
        _metres(description, description.text("length_unit")),
        description.text("velocity_unit"),
    )
    distance, _, per = velocity.partition("/")
    if _per_pair(description):
        speed = _metres(description, distance) / description.number(_pair_interval(description))
    elif per:
        speed = _metres(description, distance) / units.factor(per, "s", source)
    else:
        speed = units.factor(velocity, "m/s", source, description.pixel)
    return length, speed, 1.0 if clock == "frame" else units.factor(clock, "s", source)


def _check_own_units(description: Description) -> None:
    if "prepared_with" in description.flow.attrs:
        return
    length, velocity = description.text("length_unit"), description.text("velocity_unit")
    clock, source = description.flow.attrs.get("time_unit", "frame"), source_of(description.flow)
    clock = (velocity.partition("/")[2] or "s") if clock == "frame" else clock
    on_earth = is_earthly(description.number("gravity")) and clock == "s"
    if length and not units.is_in_pixels(length) and (velocity or on_earth):
        in_metres = units.factor(length, "m", source) == 1
        ratio = units.factor(velocity, f"{length}/{clock}", source) if velocity else 1
        if not np.isclose(ratio, 1) or (on_earth and not in_metres):
            raise InputError(
                f"{source} has x in {length}, u in {velocity or 'no unit'} and a gravity of "
                f"{description.number('gravity'):g}. With a gravity attribute all must be in "
                "consistent units: convert them, or remove the attribute."
            )


def with_lengths_in_metres(description: Description, metres: float) -> Description:
    """The lengths among the attributes of a file in mm may be in mm too, or in SI."""
    flow, found = description.flow, {}
    size = metres * max(np.ptp(flow[axis].values) for axis in "xy")
    for name, value in flow.attrs.items():
        if re.fullmatch(r"boundary_\w+_at", name):
            number, unit = units.split(value, name)
            found[name] = description.position(value, name) if unit else number * metres
        elif name in _LIKELY and metres != 1 and getattr(description.given, name) is None:
            number, unit = (0, "") if key(str(value)) == "none" else units.split(value, name)
            least, most = np.multiply(_LIKELY[name], size)
            likely = [one for one in (number, number * metres) if least < one < most]
            if number and not unit and len(likely) != 1:
                raise InputError(
                    f"{source_of(flow)} is in {description.text('length_unit')}, and its {name} = "
                    f"{value} has no unit. Give {flag(name)}."
                )
            found[name] = likely[0] if number and not unit else value
    return Description(flow.assign_attrs(found), description.given)


def _pair_interval(description: Description) -> str:
    """The setting that gives it. Tracks step from one frame to the next."""
    tracked = (
        "pairs_are_frames" in description.flow.attrs and description.given.pair_interval is None
    )
    return "frame_interval" if tracked else "pair_interval"


def _per_pair(description: Description) -> bool:
    distance, _, per = description.text("velocity_unit").lower().partition("/")
    doubtful = (
        "maybe_displacement" in description.flow.attrs and description.given.velocity_unit is None
    )
    return doubtful or per in _PER_PAIR or (not per and distance in (*_PIXELS, "m", "mm"))


def _metres(description: Description, unit: str) -> float:
    if unit.lower() in _PIXELS:
        return description.number("pixel_scale")
    return units.factor(unit, "m", source_of(description.flow))
