"""A smooth wall, along which grains slide without friction."""

import numpy as np

from grainflow.apparatus.constraints import Constraints
from grainflow.apparatus.wall_kinds import WallKind
from grainflow.physics.fields import Fields


def _constrain(points: np.ndarray, normal: np.ndarray) -> Constraints:
    """No shear stress along it: t . tau . n = 0."""
    nx, ny = normal
    return Constraints.of(points, Fields.of(tau_xx=-2 * nx * ny, tau_xy=nx**2 - ny**2))


KIND = WallKind("free-slip", _constrain, grip=0.0)
