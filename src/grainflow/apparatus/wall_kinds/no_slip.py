"""A rough wall, to which grains stick."""

import numpy as np

from grainflow.apparatus.constraints import Constraints
from grainflow.apparatus.wall_kinds import WallKind
from grainflow.physics.fields import Fields
from grainflow.tuning import TUNING


def _constrain(points: np.ndarray, normal: np.ndarray) -> Constraints:
    """They cannot stretch along it, so the normal stress is the pressure: n . tau . n = 0.

    Their speed is left to the data, since a grid rarely resolves the layer in which they stop.
    """
    nx, ny = normal
    stretching = Fields.of(tau_xx=nx**2 - ny**2, tau_xy=2 * nx * ny)
    return Constraints.of(points, stretching, weight=TUNING.boundaries.no_slip_weight)


KIND = WallKind("no-slip", _constrain, grip=2.0)
