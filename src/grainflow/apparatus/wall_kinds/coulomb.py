"""A wall on which grains stick until the shear stress reaches its friction, and then slide.

It needs a coefficient, so it is no choice of --wall.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grainflow.apparatus.constraints import Constraints
from grainflow.apparatus.wall_kinds import WallKind, free_slip, no_slip
from grainflow.physics.fields import Fields

ATTRIBUTES = {"bottom": "bed_friction"} | dict.fromkeys(("left", "right"), "left_right_friction")
"""The attribute of a simulated flow that holds the friction on each side."""


def _constrain(points: np.ndarray, normal: np.ndarray) -> Constraints:
    """None, since |t . tau . n| <= mu_w sigma_n is an equation only where grains slide."""
    return Constraints.of(points[:, :0], Fields.of())


def stated_kind(attributes: Mapping[str, Any], side: str) -> WallKind | None:
    """That of the wall on this side, if a flow's attributes give its friction."""
    if (friction := attributes.get(ATTRIBUTES[side])) is None:
        return None
    if not friction:
        return free_slip.KIND
    return WallKind("coulomb", _constrain, no_slip.KIND.grip, friction)
