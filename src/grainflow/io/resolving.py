"""The conditions that a fit needs: which are missing, and their values."""

from dataclasses import replace
from typing import Any

import numpy as np

from grainflow import units
from grainflow.data.conditions import AS_STORED, SIDES, WALL_KINDS
from grainflow.errors import InputError
from grainflow.gravity import GRAVITY
from grainflow.io import dumps
from grainflow.io.calibration import unit_questions
from grainflow.io.stated import Stated
from grainflow.settings import assignments, choice, flag, key


def open_questions(stated: Stated) -> list[str]:
    """Everything that a fit needs and nobody has said."""
    facts = stated.flow.attrs
    questions = unit_questions(stated)
    if dumps.is_dump(stated.flow):
        needed = {}
        questions += dumps.open_questions(stated)
    else:
        needed = {"grain_diameter": "2mm", "grain_density": "2500"}
        needed |= {} if "density" in facts or stated.self_consistent else {"packing": "0.6"}
        needed |= {} if "gravity" in facts else {"y_axis": "down"}
        if facts.get("time_unit") == "frame" and np.ptp(stated.flow["t"].values):
            needed["frame_interval"] = "2ms"
        if numbers := facts.get("uneven_numbers"):
            questions.append(f"files that are numbered frame by frame, and not {numbers}")
    if stated.said("wall_gap") is None and (_filmed(stated) or stated.said("wall_friction")):
        needed["wall_gap"] = "20mm, or none if no side walls touch the grains"
    asked = {question.partition(",")[0] for question in questions}
    return questions + [
        f"{flag(name)}, such as {example}"
        for name, example in needed.items()
        if stated.said(name) is None and flag(name) not in asked
    ]


def _filmed(stated: Stated) -> bool:
    """A simulation, and a file with a gravity of its own, have no side walls unless they say so."""
    simulated = "simulated" in stated.flow.attrs or dumps.is_dump(stated.flow)
    return not (simulated or stated.self_consistent)


def _side_walls(stated: Stated) -> dict[str, Any]:
    if key(stated.text("wall_gap")) == AS_STORED:
        stated = Stated(stated.flow, replace(stated.given, wall_gap=None))
    if key(stated.text("wall_gap")) in ("", "none"):
        if stated.given.wall_friction is not None:
            raise InputError("--wall-friction needs side walls. Give --wall-gap, or leave it out.")
        return {}
    fitted = stated.said("wall_friction") is None or key(stated.text("wall_friction")) == "fit"
    friction = "fit" if fitted else stated.number("wall_friction")
    return {"wall_gap": stated.number("wall_gap"), "wall_friction": friction}


def orientation_of(stated: Stated) -> dict[str, Any]:
    stored = stated.flow.attrs.get("slope", 0)  # the layout keeps a number in degrees
    stored = stored if isinstance(stored, str) else f"{stored}deg"
    slope = stored if stated.given.slope in (None, "") else stated.given.slope
    y_axis = choice("y_axis", stated.said("y_axis") or "up", ("up", "down"))
    return {"y_axis": y_axis, "slope": units.degrees(slope, "--slope")}


def attributes_of(stated: Stated) -> dict[str, Any]:
    """Those of the prepared flow."""
    found: dict[str, Any] = {
        "grain_diameter": stated.number("grain_diameter"),
        "density": stated.number("grain_density"),
        "packing": stated.number("packing", 1.0),
        "gravity": stated.number("gravity", GRAVITY),
        **orientation_of(stated),
        "unit_system": "SI" if stated.in_si else "own",
    }
    found |= _side_walls(stated)
    if stated.said("window") is not None:
        found["window"] = stated.number("window")
    return found | _walls(stated)


def _walls(stated: Stated) -> dict[str, Any]:
    walls = {k: v for k, v in stated.flow.attrs.items() if str(k).startswith("boundary_")}
    for side, text in assignments("wall", stated.given.wall).items():
        kind, _, place = text.partition("@")
        name = f"boundary_{side.lower()}"
        walls = {k: v for k, v in walls.items() if k not in (name, f"{name}_at")}
        if key(kind) != "none":
            walls |= {name: kind} | (
                {f"{name}_at": stated.position(place, "--wall")} if place else {}
            )
    for name, kind in walls.items():
        if not name.endswith("_at"):
            walls[name] = kind = key(str(kind)).replace("_", "-")
            if name.removeprefix("boundary_") not in SIDES or kind not in WALL_KINDS:
                raise InputError(
                    f"{name} = {kind} is not a wall. Sides are {', '.join(SIDES)}, "
                    f"and kinds are {' and '.join(WALL_KINDS)}."
                )
    return walls
