"""Settles units and conditions from what the files say and what the user adds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data import units
from grainflow.data.conditions import SIDES, WALL_KINDS, Conditions
from grainflow.data.layout import source_of
from grainflow.errors import InputError
from grainflow.io import dumps

STANDARD_GRAVITY = 9.81
_PIXELS = ("px", "pix", "pixel", "pixels")
_PER_PAIR = ("frame", "frames", "deltat")


@dataclass(frozen=True)
class Resolver:
    flow: xr.Dataset
    given: Conditions

    @property
    def self_consistent(self) -> bool:
        """Whether the data keep units of their own, which a gravity in those units declares."""
        facts = self.flow.attrs
        if "gravity" in facts:
            return True
        unitless = not (self._unit("length_unit") or self._unit("velocity_unit"))
        return unitless and self.given.gravity is not None and "window_steps" not in facts

    def open_questions(self) -> list[str]:
        """Everything that a fit needs and nobody has said."""
        facts, given = self.flow.attrs, self.given
        questions = self._unit_questions()
        if dumps.is_dump(self.flow):
            weighed = "mass" in self.flow and facts.get("length_unit", "m") == "m"
            needed = {} if weighed else {"grain_density": "2500"}
            questions += dumps.open_questions(self.flow, given)
        else:
            needed = {"grain_diameter": "2mm", "grain_density": "2500"}
            needed |= {} if "density" in facts or self.self_consistent else {"packing": "0.6"}
            needed |= {} if "gravity" in facts else {"y_axis": "down"}
            if facts.get("time_unit") == "frame" and self.flow["t"].size > 1:
                needed["frame_interval"] = "2ms"
        for first, second in (("wall_gap", "wall_friction"), ("wall_friction", "wall_gap")):
            if self._said(first) is not None:
                needed[second] = "0.2"
        return questions + [
            f"{units.flag(name)}, such as {example}"
            for name, example in needed.items()
            if self._said(name) is None
        ]

    def _unit_questions(self) -> list[str]:
        if self.self_consistent:
            return []
        length, velocity = self._unit("length_unit"), self._unit("velocity_unit")
        distance, _, per = velocity.lower().partition("/")
        questions = []
        if not length:
            own = (
                ""
                if "window_steps" in self.flow.attrs
                else " (or --gravity, in the data's own units)"
            )
            questions.append(f"--length-unit, such as mm or px{own}")
        if not velocity:
            questions.append("--velocity-unit, such as m/s or px/frame")
        if self.given.pixel_scale is None and (length.lower() in _PIXELS or distance in _PIXELS):
            questions.append("--pixel-scale, such as 0.1mm")
        if self._per_pair() and self._said("pair_interval") is None:
            doubt = "; the files say m/s but seem to hold displacements" if per == "s" else ""
            questions.append(f"--pair-interval, such as 1ms{doubt}")
        clocked = "t" in self.flow.variables and np.ptp(self.flow["t"].values) > 0
        if (
            clocked
            and "time_unit" not in self.flow.attrs
            and per != "s"
            and not self.given.frame_interval
        ):
            questions.append("--frame-interval, since t has no unit")
        return questions

    def factors(self) -> tuple[float, float, float]:
        """What turns the data's lengths, velocities and times into consistent ones."""
        facts, source = self.flow.attrs, source_of(self.flow)
        clock = facts.get("time_unit", "s")
        if self.self_consistent:
            self._check_own_units()
            return 1.0, 1.0, 1.0
        length, velocity = self._metres(self._unit("length_unit")), self._unit("velocity_unit")
        distance, _, per = velocity.partition("/")
        if self._per_pair():
            speed = self._metres(distance) / self._number("pair_interval", "s")
        elif per:
            speed = self._metres(distance) / units.factor(per, "s", source)
        else:
            speed = units.factor(velocity, "m/s", source)
        return length, speed, 1.0 if clock == "frame" else units.factor(clock, "s", source)

    def frame_interval(self) -> float | None:
        return None if self.given.frame_interval is None else self._number("frame_interval", "s")

    def attributes(self) -> dict[str, Any]:
        facts = self.flow.attrs
        found: dict[str, Any] = {
            "grain_diameter": self._number("grain_diameter", "m"),
            "density": self._number("grain_density", "kg/m**3"),
            "packing": self._number("packing", "", 1.0),
            "gravity": self._number("gravity", "m/s**2", STANDARD_GRAVITY),
            "y_axis": str(self._said("y_axis") or "up").strip().lower(),
            "slope": units.degrees(self.given.slope or f"{facts.get('slope', 0)}deg", "--slope"),
            "unit_system": "SI" if self._is_si() else "own",
        }
        if found["packing"] > 1:
            raise InputError(f"--packing is a fraction of 1 at most, not {found['packing']:g}.")
        if found["y_axis"] not in ("up", "down"):
            raise InputError(f"--y-axis is up or down, not {found['y_axis']!r}.")
        if self._said("wall_gap") is not None:
            fitted = str(self._said("wall_friction")).lower() == "fit"
            found["wall_gap"] = self._number("wall_gap", "m")
            found["wall_friction"] = (
                "fit" if fitted else self._number("wall_friction", "", zero=True)
            )
        if self._said("window") is not None:
            found["window"] = self._number("window", "m", zero=True)
        return found | self._walls()

    def length(self, value: units.Quantity, label: str) -> float:
        self._check_convertible(value, label)
        return units.magnitude(value, "m", label)

    def _walls(self) -> dict[str, Any]:
        walls = {k: v for k, v in self.flow.attrs.items() if str(k).startswith("boundary_")}
        for side, text in units.assignments(self.given.wall, "--wall").items():
            kind, _, place = text.partition("@")
            walls[f"boundary_{side.lower()}"] = kind
            if place:
                walls[f"boundary_{side.lower()}_at"] = self.length(place, "--wall")
        for name, kind in walls.items():
            if not name.endswith("_at"):
                walls[name] = kind = str(kind).strip().lower().replace("_", "-")
                if name.removeprefix("boundary_") not in SIDES or kind not in WALL_KINDS:
                    raise InputError(
                        f"{name} = {kind} is not a wall. Sides are {', '.join(SIDES)}, "
                        f"and kinds are {' and '.join(WALL_KINDS)}."
                    )
        return walls

    def _said(self, name: str) -> Any:
        """The user's word, or else the file's."""
        stated = getattr(self.given, name)
        stated = None if isinstance(stated, str) and not stated.strip() else stated
        return (
            self.flow.attrs.get("density" if name == "grain_density" else name)
            if stated is None
            else stated
        )

    def _number(self, name: str, unit: str, default: float = 0.0, zero: bool = False) -> float:
        value, label = self._said(name), units.flag(name)
        if value is None:
            return default
        if unit:
            self._check_convertible(value, label)
        if zero and units.magnitude(value, unit, label) == 0:
            return 0.0
        return units.positive(value, unit, label)

    def _is_si(self) -> bool:
        facts = self.flow.attrs
        return (
            not self.self_consistent
            or facts.get("unit_system") == "SI"
            or facts.get("length_unit") == "m"
        )

    def _check_convertible(self, value: units.Quantity, label: str) -> None:
        if units.split(value, label)[1] and not self._is_si():
            raise InputError(
                f"{source_of(self.flow)} is in units of its own, so {label} {value} cannot be "
                "converted. Give a plain number in those units."
            )

    def _check_own_units(self) -> None:
        length, velocity = self._unit("length_unit"), self._unit("velocity_unit")
        clock, source = self.flow.attrs.get("time_unit", "frame"), source_of(self.flow)
        if length and velocity and clock != "frame":
            ratio = units.factor(velocity, f"{length}/{clock}", source)
            if not np.isclose(ratio, 1):
                raise InputError(
                    f"{source} has x in {length}, t in {clock} and u in {velocity}. With a gravity "
                    "attribute they must be consistent: convert them, or remove the attribute."
                )

    def _unit(self, name: str) -> str:
        return str(self._said(name) or "").strip()

    def _per_pair(self) -> bool:
        distance, _, per = self._unit("velocity_unit").lower().partition("/")
        doubtful = "maybe_displacement" in self.flow.attrs and self.given.velocity_unit is None
        return doubtful or per in _PER_PAIR or (not per and distance in (*_PIXELS, "m", "mm"))

    def _metres(self, unit: str) -> float:
        if unit.lower() in _PIXELS:
            return self._number("pixel_scale", "m")
        return units.factor(unit, "m", source_of(self.flow))
