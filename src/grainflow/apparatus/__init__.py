"""Where the grains are held, said once for the fit, the forward solver and segregation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from grainflow.apparatus.drum import Drum, drum_of
from grainflow.apparatus.surfaces import FreeSurface, Lid, Sensors
from grainflow.apparatus.walls import Line, SideWalls, Wall
from grainflow.gravity import gravity_on
from grainflow.physics.scales import Scales

__all__ = ["Apparatus", "Drum", "FreeSurface", "Lid", "Line", "Sensors", "SideWalls", "Wall"]


@dataclass(frozen=True)
class Apparatus:
    """An edge with no wall is open."""

    slope: float = 0.0
    """Radians by which x points below the horizontal."""

    walls: tuple[Wall, ...] = ()
    side_walls: SideWalls | None = None
    free_surface: FreeSurface | None = None
    """Where it was seen. A solver finds its own."""

    lid: Lid | None = None
    sensors: Sensors | None = None
    periodic: bool = False
    """Whether the flow repeats along x."""

    drum: Drum | None = None
    """It carries the side walls round with it."""

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any], **parts: Any) -> Apparatus:
        """With the slope, side walls, lid and drum that the attributes of a flow state."""
        gap, friction = attributes.get("wall_gap"), attributes.get("wall_friction")
        side_walls = SideWalls(gap, None if friction == "fit" else friction) if gap else None
        slope = math.radians(attributes.get("slope", 0.0))
        lid = Lid(attributes["lid_pressure"]) if "lid_pressure" in attributes else None
        return cls(slope, side_walls=side_walls, lid=lid, drum=drum_of(attributes), **parts)

    @property
    def down(self) -> tuple[float, float]:
        """The direction of gravity, in axes whose y points up."""
        return gravity_on(self.slope)

    @property
    def wall_gap(self) -> float:
        return self.side_walls.gap if self.side_walls else math.inf

    def wall_on(self, side: str) -> Wall | None:
        return next((wall for wall in self.walls if wall.shape.side == side), None)

    def scale(self, scales: Scales) -> Apparatus:
        """The same apparatus in scaled units, with y up."""
        names = "side_walls", "free_surface", "lid", "sensors", "drum"
        parts = {name: part.scale(scales) for name in names if (part := getattr(self, name))}
        return replace(self, walls=tuple(wall.scale(scales) for wall in self.walls), **parts)
