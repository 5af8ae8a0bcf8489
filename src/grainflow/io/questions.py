"""The conditions that a fit needs: which are missing, and their values."""

from dataclasses import replace
from typing import Any

import numpy as np

from grainflow import units
from grainflow.apparatus.wall_kinds import coulomb, wall_kinds
from grainflow.apparatus.walls import SIDES
from grainflow.data.conditions import AS_STORED
from grainflow.data.layout import is_profile, source_of
from grainflow.errors import InputError
from grainflow.gravity import GRAVITY
from grainflow.io import dumps, layers
from grainflow.io.calibration import unit_questions
from grainflow.io.description import Description
from grainflow.settings import assignments, choice, flag, key


def open_questions(description: Description) -> list[str]:
    """Everything that a fit needs and nobody has said."""
    description = layers.with_si_units(description)
    facts = description.flow.attrs
    questions = unit_questions(description) + layers.open_questions(description)
    if dumps.is_dump(description.flow):
        needed = {}
        questions += dumps.open_questions(description)
    else:
        needed = {"grain_diameter": "2mm", "grain_density": "2500"}
        needed |= {} if "density" in facts or description.self_consistent else {"packing": "0.6"}
        needed |= {} if "gravity" in facts or is_profile(description.flow) else {"y_axis": "down"}
        counted = facts.get("time_unit") == "frame" and "pairs_are_frames" not in facts
        if counted and np.ptp(description.flow["t"].values):
            needed["frame_interval"] = "2ms"
        if numbers := facts.get("uneven_numbers"):
            questions.append(f"files that are numbered frame by frame, and not {numbers}")
    if description.said("wall_gap") is None and (
        _is_filmed(description) or description.said("wall_friction")
    ):
        needed["wall_gap"] = "20mm, or none if no side walls touch the grains"
    asked = {question.partition(",")[0] for question in questions}
    return questions + [
        f"{flag(name)}, such as {example}"
        for name, example in needed.items()
        if description.said(name) is None and flag(name) not in asked
    ]


def refuse_open_questions(description: Description) -> None:
    if questions := open_questions(description):
        name = source_of(description.flow)
        raise InputError(f"{name} leaves open what a fit needs. Give {'; '.join(questions)}.")


def _is_filmed(description: Description) -> bool:
    """A simulation, and a file with a gravity of its own, have no side walls unless they say so."""
    simulated = "simulated" in description.flow.attrs or dumps.is_dump(description.flow)
    return not (simulated or description.self_consistent)


def _side_walls(description: Description) -> dict[str, Any]:
    if key(description.text("wall_gap")) == AS_STORED:
        description = Description(description.flow, replace(description.given, wall_gap=None))
    if key(description.text("wall_gap")) in ("", "none"):
        if description.given.wall_friction is not None:
            raise InputError("--wall-friction needs side walls. Give --wall-gap, or leave it out.")
        return {}
    fitted = (
        description.said("wall_friction") is None or key(description.text("wall_friction")) == "fit"
    )
    friction = "fit" if fitted else description.number("wall_friction")
    return {"wall_gap": description.number("wall_gap"), "wall_friction": friction}


def orientation_of(description: Description) -> dict[str, Any]:
    stored = description.flow.attrs.get("slope", 0)  # the layout keeps a number in degrees
    stored = stored if isinstance(stored, str) else f"{stored}deg"
    slope = stored if description.given.slope in (None, "") else description.given.slope
    y_axis = choice("y_axis", description.said("y_axis") or "up", ("up", "down"))
    return {"y_axis": y_axis, "slope": units.degrees(slope, "--slope")}


def attributes_of(description: Description) -> dict[str, Any]:
    """Those of the prepared flow."""
    found: dict[str, Any] = {
        "grain_diameter": description.number("grain_diameter"),
        "density": description.number("grain_density"),
        "packing": description.number("packing", 1.0),
        "gravity": description.number("gravity", GRAVITY),
        **orientation_of(description),
        "unit_system": "SI" if description.in_si else "own",
    }
    found |= _side_walls(description)
    if description.said("window") is not None:
        found["window"] = description.number("window")
    stored = description.flow.attrs
    found |= {name: stored[name] for name in coulomb.ATTRIBUTES.values() if name in stored}
    return found | _walls(description) | layers.attributes_of(description)


def _walls(description: Description) -> dict[str, Any]:
    walls = {k: v for k, v in description.flow.attrs.items() if str(k).startswith("boundary_")}
    for side, text in assignments("wall", description.given.wall).items():
        kind, _, place = text.partition("@")
        name = f"boundary_{side.lower()}"
        walls = {k: v for k, v in walls.items() if k not in (name, f"{name}_at")}
        if key(kind) != "none":
            walls |= {name: kind} | (
                {f"{name}_at": description.position(place, "--wall")} if place else {}
            )
    for name, kind in walls.items():
        if not name.endswith("_at"):
            walls[name] = kind = key(str(kind)).replace("_", "-")
            if name.removeprefix("boundary_") not in SIDES or kind not in wall_kinds():
                raise InputError(
                    f"{name} = {kind} is not a wall. Sides are {', '.join(SIDES)}, "
                    f"and kinds are {', '.join(wall_kinds())}."
                )
    return walls
