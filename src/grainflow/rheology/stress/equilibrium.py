"""Stress fields that balance a force exactly: one that does, plus any Airy function.

A stress is stacked as `Stress` is. Positions are in cells of an evenly spaced grid.
"""

import numpy as np
from scipy import fft, linalg, sparse

from grainflow.physics.fields import Stress
from grainflow.tuning import TUNING

_CUBIC = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
_DERIVE = np.diag([1.0, 2.0, 3.0], -1)
_LOWER = np.tril_indices(16)


def solve_poisson_stress(forces: np.ndarray, steps: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A stress with -grad p + div tau = force, as (k, 3, n) at the points `at`, (2, n).

    The `forces` are (k, 2, nx, ny), on a periodic grid with these `steps`.

    With laplacian(w) = force, the traceless part of grad w + its transpose has the force as its
    divergence. The mean force, which a periodic w cannot carry, goes into the pressure.
    """
    shape = forces.shape[-2:]
    kx = 2j * np.pi * fft.fftfreq(shape[0], steps[0])[:, None]
    ky = 2j * np.pi * fft.rfftfreq(shape[1], steps[1])
    laplacian = kx**2 + ky**2
    laplacian[0, 0] = 1
    wx, wy = np.moveaxis(np.asarray(fft.rfft2(forces)) / laplacian, 1, 0)
    deviator = np.asarray(fft.irfft2(np.stack([kx * wx - ky * wy, ky * wx + kx * wy], 1), shape))
    corner = np.clip(at.astype(int), 0, np.array(shape)[:, None] - 2)
    (i, j), (a, b) = corner, at - corner
    sampled = (1 - a) * ((1 - b) * deviator[..., i, j] + b * deviator[..., i, j + 1])
    sampled += a * ((1 - b) * deviator[..., i + 1, j] + b * deviator[..., i + 1, j + 1])
    pressure = -forces.mean((-2, -1)) @ (at * steps[:, None])
    return Stress.of(pressure, *sampled.swapaxes(0, 1)).stacked.swapaxes(0, 1)


class AiryBasis:
    """The self-balanced stresses of a bicubic spline, at fixed points.

        p = -(A_xx + A_yy) / 2,        tau_xx = (A_yy - A_xx) / 2,        tau_xy = -A_xy

    A patch is a square between knots, on which sixteen splines are not zero.
    """

    def __init__(self, at: np.ndarray, steps: np.ndarray) -> None:
        self.at = at
        # Half a cell off the knots, where the stresses have their kinks.
        span, local = np.divmod(
            (at - np.floor(at.min(1, keepdims=True)) + 0.5) / TUNING.stress.knot_spacing, 1
        )
        powers = local[..., None] ** np.arange(4)
        x, y = (
            [
                power @ (_CUBIC @ np.linalg.matrix_power(_DERIVE / step, order)).T
                for order in range(3)
            ]
            for power, step in zip(powers, steps / steps.max(), strict=True)
        )
        # Numbering across the shorter side keeps the band narrow.
        wide = span[0].max() >= span[1].max()
        xx, yy, xy = (
            np.einsum("ni,nj->nij" if wide else "ni,nj->nji", x[i], y[j]).reshape(-1, 16)
            for i, j in ((2, 0), (0, 2), (1, 1))
        )
        self.stresses = np.stack([*Stress.of(-(xx + yy) / 2, (yy - xx) / 2, -xy).stacked], axis=1)
        """(n, 3, 16): at each point, the stress of each spline of its patch."""
        along, across = span.astype(int)[:: 1 if wide else -1]
        stride = across.max() + 4
        corners, self._patch = np.unique(along * stride + across, return_inverse=True)
        splines = corners[:, None] + np.add.outer(stride * np.arange(4), np.arange(4)).ravel()
        used, columns = np.unique(splines, return_inverse=True)
        self._columns, self.size = columns.reshape(-1, 16).astype(np.int32), len(used)

    def stress(self, coefficients: np.ndarray) -> np.ndarray:
        return (self.stresses @ coefficients[self._columns][self._patch, :, None])[..., 0].T

    def pressures(self, coefficients: np.ndarray) -> np.ndarray:
        """At every point, for each column of `coefficients`."""
        return self._rows(Stress(self.stresses.swapaxes(0, 1)).p, slice(None)) @ coefficients

    def _rows(self, entries: np.ndarray, point: np.ndarray | slice) -> sparse.csr_array:
        columns = self._columns[self._patch[point]]
        layout = entries.ravel(), columns.ravel(), np.arange(0, entries.size + 1, 16)
        return sparse.csr_array(layout, shape=(len(entries), self.size))

    def minimise(
        self, point: np.ndarray, weights: np.ndarray, offsets: np.ndarray, ridge: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Least squares of weights . stress[point] + offset, for each column of `offsets`.

        Returns the coefficients and the residuals. `ridge` holds the splines that nothing touches.
        """
        rows = self._rows(weights.T[:, None] @ self.stresses[point], point)
        band = self._band(point, weights)
        band[0] += ridge
        solution = -linalg.solveh_banded(band, rows.T @ offsets, lower=True, check_finite=False)
        return solution, rows @ solution + offsets

    def _band(self, point: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The normal matrix. Summing by point and by patch is faster than a sparse product."""
        count = len(self.stresses)
        squares = [np.bincount(point, a * b, count) for a in weights for b in weights]
        blocks = self.stresses.mT @ (np.transpose(squares).reshape(-1, 3, 3) @ self.stresses)
        by_patch = sparse.csc_array((np.ones(count), self._patch, np.arange(count + 1)))
        row, column = _LOWER
        blocks = (by_patch @ blocks.reshape(count, -1))[:, 16 * row + column]
        below, width = self._columns[:, row] - self._columns[:, column], self.size
        slots = below * width + self._columns[:, column]
        return np.bincount(slots.ravel(), blocks.ravel(), (below.max() + 1) * width).reshape(
            -1, width
        )
