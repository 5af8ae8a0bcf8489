"""How grains meet a wall. A module here that defines `KIND` is a choice of --wall."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from grainflow.apparatus.constraints import Constraints
from grainflow.discovery import find_in


@dataclass(frozen=True)
class WallKind:
    name: str
    constrain: Callable[[np.ndarray, np.ndarray], Constraints] = field(repr=False)
    """For the fit: its conditions at points on it, (3, n), with a unit normal at each, (2, n).

    The normal points into the grains, and that none cross the wall is said already. Lengths are in
    flow depths H, speeds in sqrt(g H) and stresses in rho g H.
    """

    grip: float
    """For the forward solver: the shear rate at the wall, over u / h.

    u is the speed along it at the centre of the nearest cell, and h is the cell's side. So it is 0
    where grains slide freely, and 2 where they stick. A value between them stands for a slip
    length of (1 / grip - 1 / 2) cells.
    """

    friction: float | None = None
    """For the forward solver: the shear stress, over the normal one, at which that grip slips."""


@cache
def wall_kinds() -> dict[str, WallKind]:
    return {kind.name: kind for kind in find_in(__name__, "KIND")}
