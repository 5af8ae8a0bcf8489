"""The grid and its walls, as conditions on the stream function at the cells' corners."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grainflow.apparatus import Apparatus
from grainflow.physics.scales import Scales


@dataclass(frozen=True)
class Box:
    """Open at the top. Arrays on nodes have a margin of one: corner (i, j) is at [i + 1, j + 1].

    A periodic box is one cell long, so its flow is uniform along the bed.
    """

    columns: int
    rows: int
    apparatus: Apparatus
    """In cells, from the box's corner. Its walls are the box's edges, and are at rest."""

    @classmethod
    def around(
        cls, apparatus: Apparatus, corner: tuple[float, float], cell: float, columns: int, rows: int
    ) -> Box:
        if any(any(wall.velocity) for wall in apparatus.walls):
            raise ValueError("The forward solver has no moving walls.")
        return cls(columns, rows, apparatus.scale(Scales(length=cell, origin=(*corner, 0.0))))

    @property
    def periodic(self) -> bool:
        return self.apparatus.periodic

    def is_open(self, side: str) -> bool:
        """Whether grains can leave through that edge."""
        return not (self.apparatus.wall_on(side) or (self.periodic and side != "top"))

    @cached_property
    def outlet(self) -> tuple[int, int] | None:
        """The corners between which the bed is open."""
        bed = self.apparatus.wall_on("bottom")
        opening = bed and bed.shape.opening
        return (round(opening[0]), round(opening[1])) if opening else None

    @property
    def nodes(self) -> tuple[int, int]:
        return self.columns + 3, self.rows + 3

    @cached_property
    def vents(self) -> np.ndarray:
        """The columns that stand over the outlet."""
        return np.isin(np.arange(self.columns), np.arange(*self.outlet or (0, 0)))

    @cached_property
    def on_wall(self) -> np.ndarray:
        wall = np.zeros(self.nodes, bool)
        wall[:, :2] = True
        if not self.periodic:
            wall[:2] |= not self.is_open("left")
            wall[-2:] |= not self.is_open("right")
        if self.outlet:
            wall[self.outlet[0] + 2 : self.outlet[1] + 1, :2] = False
        return wall

    @cached_property
    def beyond_outlet(self) -> np.ndarray:
        """The walls on which the stream function equals the discharge. On the others it is 0."""
        beyond = self.on_wall.copy()
        beyond[: self.outlet[1] + 1 if self.outlet else None] = False
        return beyond

    @cached_property
    def inward(self) -> np.ndarray:
        """The x of the normal into the grains: 1 at the left edge, and -1 at the right."""
        inward = np.zeros(self.nodes)
        if not self.periodic:
            inward[1], inward[-2] = 1, -1
        return inward

    @cached_property
    def grip(self) -> np.ndarray:
        """What the shear rate at each corner is multiplied by."""
        of_side = defaultdict(float, {w.shape.side: w.kind.grip for w in self.apparatus.walls})
        grip = np.ones(self.nodes)
        grip[:, 1] = of_side["bottom"]
        if not self.periodic:
            grip[1], grip[-2] = of_side["left"], of_side["right"]
        if self.outlet:
            first, last = self.outlet[0] + 1, self.outlet[1] + 1
            grip[first + 1 : last, 1] = 0
            grip[[first, last], 1] /= 2
        grip[:, -2] = 0
        return grip


def face_velocities(stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """u on the cells' upright faces and v on their level ones, with no divergence."""
    corners = stream[1:-1, 1:-1]
    return corners[:, 1:] - corners[:, :-1], corners[:-1] - corners[1:]


def dilate(cells: np.ndarray) -> np.ndarray:
    """These cells and their eight neighbours."""
    wide = cells.copy()
    wide[1:] |= cells[:-1]
    wide[:-1] |= cells[1:]
    both = wide.copy()
    both[:, 1:] |= wide[:, :-1]
    both[:, :-1] |= wide[:, 1:]
    return both


def faces_of(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The upright and the level faces that touch these cells."""
    columns, rows = cells.shape
    upright, level = np.zeros((columns + 1, rows), bool), np.zeros((columns, rows + 1), bool)
    upright[1:] = level[:, 1:] = cells
    upright[:-1] |= cells
    level[:, :-1] |= cells
    return upright, level
