"""The collapse with no network: Gaussian smoothing, finite differences and a direct regression.

For trial parameters, each frame's pressure is the least-squares solution of the momentum balance
in the flowing grains, with zero at the surface. The parameters minimise what is left.

Usage: python collapse_regression.py FLOW.npz SMOOTHING_IN_CELLS
"""

import sys

import mixed_form as form
import numpy as np
from scipy import ndimage, optimize, sparse, spatial
from scipy.sparse.linalg import spsolve

stored, width = dict(np.load(sys.argv[1])), float(sys.argv[2])
axes = [np.unique(column) for column in stored["points"].T]
index = tuple(
    np.searchsorted(axis, column) for axis, column in zip(axes, stored["points"].T, strict=True)
)
steps = np.array([axis[1] - axis[0] for axis in axes])
inside = np.zeros([len(axis) for axis in axes], bool)
inside[index] = True


def local_planes(values):
    """The value and gradient of a Gaussian-weighted plane about each vector, unbiased at edges."""
    offsets = np.arange(-int(3 * width) - 1, int(3 * width) + 2)

    def moment(field, powers):
        for axis, power in enumerate(powers):
            kernel = np.exp(-0.5 * (offsets / width) ** 2) * offsets**power
            field = ndimage.correlate1d(field, kernel, axis, mode="constant")
        return field[index]

    field, terms = np.zeros(inside.shape), np.eye(4, dtype=int)[:, 1:]
    field[index] = values
    normal = np.array([[moment(1.0 * inside, a + b) for b in terms] for a in terms]).T
    right = np.array([moment(field, a) for a in terms]).T[..., None]
    return (np.linalg.solve(normal + 1e-9 * np.eye(4), right)[..., 0] / [1, *steps]).T


(u, ux, uy, ut), (v, vx, vy, vt) = map(local_planes, stored["velocity"].T)
rate = np.hypot(ux - vy, uy + vx) + 1e-9
force = np.array([-ut - u * ux - v * uy, -1 - vt - u * vx - v * vy])


def frame(time):
    chosen = np.flatnonzero((index[2] == time) & (rate > 0.15))
    number = np.full(inside.shape[:2], -1)
    number[index[0][chosen], index[1][chosen]] = np.arange(len(chosen))
    corners = np.array(
        [number[:-1, :-1], number[1:, :-1], number[:-1, 1:], number[1:, 1:]]
    ).reshape(4, -1)
    corners = corners[:, corners.min(0) >= 0]
    pick = [sparse.eye_array(len(chosen), format="csr")[row] for row in corners]
    dx = (pick[1] + pick[3] - pick[0] - pick[2]) / (2 * steps[0])
    dy = (pick[2] + pick[3] - pick[0] - pick[1]) / (2 * steps[1])
    surface = stored["surface"][np.isclose(stored["surface"][:, 2], axes[2][time]), :2]
    depth = spatial.KDTree(surface).query(stored["points"][chosen, :2])[0]
    return chosen, dx, dy, (sum(pick) @ force[:, chosen].T / 4).T.ravel(), depth


frames, pressures = [frame(time) for time in range(4, len(axes[2]), 3)], {}


def leftovers(parameters):
    left = []
    for key, (chosen, dx, dy, load, depth) in enumerate(frames):
        pressure = np.maximum(pressures.get(key, depth), 2e-3)
        inertial = stored["diameter"] * rate[chosen] / np.sqrt(pressure)
        mu = parameters[0] + parameters[1] * inertial / (inertial + stored["I0"])
        xx, xy = (
            sparse.diags_array(mu * part[chosen] / rate[chosen]) for part in (ux - vy, uy + vx)
        )
        top = sparse.eye_array(len(chosen), format="csr")[depth < steps[0]]
        rows = sparse.vstack(
            [dx - dx @ xx - dy @ xy, dy - dx @ xy + dy @ xx, 10 * top], format="csr"
        )
        right = np.append(load, 10 * top @ depth)
        latest[key] = spsolve(rows.T @ rows + 1e-8 * sparse.eye_array(len(chosen)), rows.T @ right)
        left.append(rows @ latest[key] - right)
    return np.concatenate(left)


log, parameters, latest = form.Log(), form.START, {}
for _ in range(3):
    parameters = optimize.least_squares(
        leftovers, parameters, loss="soft_l1", f_scale=0.02, max_nfev=6
    ).x
    pressures = dict(latest)
    log.add(parameters[0], sum(parameters))
log.show()
