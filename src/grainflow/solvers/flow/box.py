"""The grid and its walls, as conditions on the stream function at the cells' corners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# What a corner's shear rate is multiplied by. A wall that grips is half a cell from the velocity.
_GRIP = {"no-slip": 2.0, "free-slip": 0.0, "open": 0.0}


@dataclass(frozen=True)
class Box:
    """Open at the top. Arrays on nodes have a margin of one: corner (i, j) is at [i + 1, j + 1]."""

    columns: int
    rows: int
    left: str = "free-slip"
    right: str = "open"
    bottom: str = "no-slip"
    outlet: tuple[int, int] | None = None
    """The corners between which the bed is open."""

    @property
    def periodic(self) -> bool:
        """A periodic box is one cell long, so its flow is uniform along the bed."""
        return self.left == "periodic"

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
            wall[:2] |= self.left != "open"
            wall[-2:] |= self.right != "open"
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
    def grip(self) -> np.ndarray:
        grip = np.ones(self.nodes)
        grip[:, 1] = _GRIP[self.bottom]
        if not self.periodic:
            grip[1], grip[-2] = _GRIP[self.left], _GRIP[self.right]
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


def widened(cells: np.ndarray) -> np.ndarray:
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
