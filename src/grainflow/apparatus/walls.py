"""Walls in the plane of the flow, and the two side walls between which it lies."""

from dataclasses import dataclass, replace

import numpy as np

from grainflow.apparatus.constraints import Constraints, concatenate
from grainflow.apparatus.wall_kinds import WallKind
from grainflow.physics.fields import Fields
from grainflow.physics.scales import Scales

SIDES = ("left", "right", "bottom", "top")
"""The bottom is where gravity points, whichever way y does."""


@dataclass(frozen=True)
class Line:
    """The shape of a straight wall on one side of the grains."""

    side: str
    position: float
    """Its x or its y."""

    opening: tuple[float, float] | None = None
    """Between which x a bed has an outlet."""

    @classmethod
    def beyond(cls, side: str, x: np.ndarray, y: np.ndarray, y_sign: float = 1) -> Line:
        """Half a cell outside a grid with these rising axes, or outside any span of them."""
        line = cls(side, 0.0)
        centres = (x, y)[line.axis]
        highest = line.outward * (y_sign if line.axis else 1) > 0
        edge, inner = centres[[-1, -2]] if highest else centres[:2]
        return cls(side, float(edge + (edge - inner) / 2))

    @property
    def axis(self) -> int:
        """That of its normal."""
        return int(self.side in ("bottom", "top"))

    @property
    def outward(self) -> int:
        """The way out of the grains along that axis, with y up."""
        return 1 if self.side in ("right", "top") else -1

    def normal(self, points: np.ndarray) -> np.ndarray:
        """The unit normal into the grains, (2, n), at these points on it, (3, n), with y up."""
        return np.repeat(-self.outward * np.eye(2)[:, [self.axis]], points.shape[1], axis=1)

    def scale(self, scales: Scales) -> Line:
        def scaled(value: float, axis: int) -> float:
            return scales.scale(np.full((3, 1), value))[axis].item()

        opening = self.opening and (scaled(self.opening[0], 0), scaled(self.opening[1], 0))
        return Line(self.side, scaled(self.position, self.axis), opening)


@dataclass(frozen=True)
class Wall:
    shape: Line
    kind: WallKind
    velocity: tuple[float, float] = (0.0, 0.0)

    def constrain(self, points: np.ndarray) -> Constraints:
        """At these points on it, (3, n): no flow through it, and what its kind says of the stress.

        (u - u_wall) . n = 0
        """
        normal = self.shape.normal(points)
        crossing = Fields.of(u=normal[0], v=normal[1])
        impermeable = Constraints.of(points, crossing, np.array(self.velocity) @ normal)
        return concatenate([impermeable, self.kind.constrain(points, normal)])

    def scale(self, scales: Scales) -> Wall:
        u, v = np.divide(self.velocity, scales.of_fields.velocity.ravel()).tolist()
        return replace(self, shape=self.shape.scale(scales), velocity=(u, v))


@dataclass(frozen=True)
class SideWalls:
    """They are parallel to the flow, and drag on it: see `physics.balances.side_wall_drag`."""

    gap: float
    friction: float | None
    """None where it is left to the fit."""

    def scale(self, scales: Scales) -> SideWalls:
        return SideWalls(self.gap / scales.length, self.friction)
