"""Lets the walls' friction respond to the pressure within one iteration.

Walls that hold grains up do so in proportion to the pressure, and so lower the pressure below:

    dp/dz = rho g - p / lambda        (Janssen 1895, with the depth z)

Friction that takes the last iteration's pressure sums the series of exp(-z / lambda) one term an
iteration. Under grains several lambda deep, those terms far exceed the pressure itself.
"""

import numpy as np
from scipy.linalg import solve_banded

from grainflow.solvers.flow.mesh import Mesh
from grainflow.tuning import TUNING


def borne_by_upright_walls(mesh: Mesh, shear: np.ndarray, pressure: np.ndarray) -> np.ndarray:
    """1 / lambda of the left and right walls, (cell,): a row's lift over its summed pressure.

    `shear` is tau_xy and `pressure` is what friction felt, both (quarter, cell).
    """
    lift = (shear * mesh.grip * mesh.box.inward.ravel()[mesh.corners]).sum(0)
    rows = np.bincount(mesh.j, -lift) / (np.bincount(mesh.j, pressure.sum(0)) + 1e-12)
    return rows[mesh.j]


def relief(mesh: Mesh, borne: np.ndarray, rise: np.ndarray) -> np.ndarray:
    """The change c in each cell's pressure, once the walls have felt its `rise` and c itself.

        dc/dz = -(rise + c) / lambda,    with c = 0 at the surface

    `borne` is 1 / lambda. c vanishes with `rise`, so it leaves the solution as it is.
    """
    borne = TUNING.forward.wall_response * np.maximum(borne, 0)
    stacked = np.append(False, (np.diff(mesh.i) == 0) & (np.diff(mesh.j) == 1))
    bands = np.array([-1.0 * stacked, 1 + borne])
    return solve_banded((0, 1), bands, -borne * rise, check_finite=False)
