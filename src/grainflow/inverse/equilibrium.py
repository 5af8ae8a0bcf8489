"""Stress fields that balance a force exactly: one that does, plus any Airy function.

A stress is the triple (p, tau_xx, tau_xy). Positions are in cells of an evenly spaced grid.
"""

import numpy as np
from scipy import fft, linalg, sparse

KNOT = 2
"""Cells between the knots of the Airy function's cubic splines."""

_CUBIC = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
_DERIVE = np.diag([1.0, 2.0, 3.0], -1)


def balancing_stress(forces: np.ndarray, steps: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A stress with -grad p + div tau = force, for each force of shape (2, nx, ny).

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
    return np.concatenate([pressure[:, None], sampled], axis=1)


class AiryBasis:
    """The self-balanced stresses of a bicubic spline, at fixed points."""

    def __init__(self, at: np.ndarray, steps: np.ndarray) -> None:
        self.at = at
        # Half a cell off the knots, where the stresses have their kinks.
        span, local = np.divmod((at - np.floor(at.min(1, keepdims=True)) + 0.5) / KNOT, 1)
        powers = local[..., None] ** np.arange(4)
        x, y = (
            [
                power @ (_CUBIC @ np.linalg.matrix_power(_DERIVE / step, order)).T
                for order in range(3)
            ]
            for power, step in zip(powers, steps / steps.max(), strict=True)
        )
        xx, yy, xy = (
            (x[i][:, :, None] * y[j][:, None]).reshape(-1, 16) for i, j in ((2, 0), (0, 2), (1, 1))
        )
        self.stresses = np.stack([-(xx + yy) / 2, (yy - xx) / 2, -xy])
        first, second = (index.astype(int)[:, None] + np.arange(4) for index in span)
        first, second = first[:, :, None], second[:, None]
        # Numbering across the shorter side keeps the band narrow.
        if first.max() < second.max():
            first, second = second, first
        used, columns = np.unique(first * (second.max() + 1) + second, return_inverse=True)
        self.columns, self.size = columns.reshape(-1, 16).astype(np.int32), len(used)

    def stress(self, coefficients: np.ndarray) -> np.ndarray:
        return np.einsum("snk,nk->sn", self.stresses, coefficients[self.columns])

    def minimise(
        self, point: np.ndarray, weights: np.ndarray, offsets: np.ndarray, ridge: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Least squares of weights . stress[point] + offset, for each column of `offsets`.

        Returns the coefficients and the residuals. `ridge` holds the splines that nothing touches.
        """
        entries = np.einsum("sn,snk->nk", weights, self.stresses[:, point])
        layout = entries.ravel(), self.columns[point].ravel(), np.arange(0, entries.size + 1, 16)
        rows = sparse.csr_array(layout, shape=(len(point), self.size))
        normal = sparse.tril(rows.T @ rows, format="coo")
        band = np.zeros((np.ptp(self.columns, axis=1).max() + 1, self.size))
        band[normal.row - normal.col, normal.col] = normal.data
        band[0] += ridge
        solution = -linalg.solveh_banded(band, rows.T @ offsets, lower=True, check_finite=False)
        return solution, rows @ solution + offsets
