"""Where the grains are held, said once for the fit, the forward solver and segregation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from grainflow.apparatus.surfaces import FreeSurface, Lid, Sensors
from grainflow.apparatus.walls import Line, SideWalls, Wall
from grainflow.gravity import gravity_on
from grainflow.physics.scales import Scales

__all__ = ["Apparatus", "FreeSurface", "Lid", "Line", "Sensors", "SideWalls", "Wall"]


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

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any], **parts: Any) -> Apparatus:
        """With the slope and the side walls that the attributes of a flow state."""
        gap, friction = attributes.get("wall_gap"), attributes.get("wall_friction")
        side_walls = SideWalls(gap, None if friction == "fit" else friction) if gap else None
        return cls(math.radians(attributes.get("slope", 0.0)), side_walls=side_walls, **parts)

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
        parts = self.side_walls, self.free_surface, self.lid, self.sensors
        side_walls, free_surface, lid, sensors = (part and part.scale(scales) for part in parts)
        walls = tuple(wall.scale(scales) for wall in self.walls)
        scaled: dict[str, Any] = {"side_walls": side_walls, "free_surface": free_surface}
        return replace(self, walls=walls, lid=lid, sensors=sensors, **scaled)
