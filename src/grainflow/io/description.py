"""What the user and the files together say about a flow."""

import re
from dataclasses import dataclass
from typing import Any

import xarray as xr

from grainflow import units
from grainflow.data.conditions import Conditions
from grainflow.data.layout import history_of, source_of
from grainflow.errors import InputError
from grainflow.settings import flag, quantity, unit_of


@dataclass(frozen=True)
class Description:
    flow: xr.Dataset
    given: Conditions

    @property
    def self_consistent(self) -> bool:
        """Whether the data keep units of their own, which a gravity in those units declares."""
        facts = self.flow.attrs
        if "gravity" in facts:
            return True
        unitless = not (self.text("length_unit") or self.text("velocity_unit"))
        return unitless and self.given.gravity is not None and "window_steps" not in facts

    @property
    def in_si(self) -> bool:
        """Whether the prepared flow will be."""
        facts = self.flow.attrs
        declared = facts.get("unit_system") == "SI" or facts.get("length_unit") == "m"
        return declared or not self.self_consistent

    def said(self, name: str) -> Any:
        """The user's word, or else the file's."""
        stated = getattr(self.given, name)
        if stated is not None and str(stated).strip():
            return stated
        tracked = "pairs_are_frames" in self.flow.attrs
        if name == "frame_interval" and tracked and self.given.frame_rate is not None:
            return 1 / self.number("frame_rate")
        if name == "frame_interval" and self.flow.attrs.get("time_unit") != "frame":
            return None  # only the user overrides times that the files give
        return self.flow.attrs.get("density" if name == "grain_density" else name)

    def text(self, name: str) -> str:
        return re.sub(r"\s*/\s*", "/", str(self.said(name) or "").strip())

    def number(self, name: str, default: float = 0.0) -> float:
        if (value := self.said(name)) is None:
            return default
        lidded = name == "gravity" and self.said("lid_pressure") is not None
        if lidded and not units.split(value, flag(name))[0]:
            return 0.0  # as a particle simulation of a shear cell has
        if unit_of(name):
            self._check_convertible(value, flag(name))
        return quantity(name, value, None if name == "pixel_scale" else self.pixel)

    @property
    def pixel(self) -> float | None:
        """The length of the camera's pixel in metres, if it is known."""
        scale = self.given.pixel_scale or history_of(self.flow).get("pixel_scale")
        return quantity("pixel_scale", scale) if scale else None

    def position(self, value: units.Quantity, label: str) -> float:
        self._check_convertible(value, label)
        return units.magnitude(value, "m", label, self.pixel)

    def _check_convertible(self, value: units.Quantity, label: str) -> None:
        if units.split(value, label)[1] and not self.in_si:
            raise InputError(
                f"{source_of(self.flow)} is in units of its own, so {label} {value} cannot be "
                "converted. Give a plain number in those units."
            )
