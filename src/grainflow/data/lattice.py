"""Fields on an even grid, to and from many points."""

from typing import NamedTuple

import numpy as np

_ASKEW = np.arctan((5**0.5 - 1) / 2)


class Lattice(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    """Both rise evenly."""

    @property
    def steps(self) -> np.ndarray:
        return np.array([[self.x[1] - self.x[0]], [self.y[1] - self.y[0]]])

    @property
    def edges(self) -> np.ndarray:
        """(2, 2): the lower and the upper corner of its cells."""
        corners = np.array([self.x[[0, -1]], self.y[[0, -1]]])
        return corners + self.steps * [-0.5, 0.5]

    @property
    def places(self) -> np.ndarray:
        """(2, y * x)"""
        return np.reshape(np.meshgrid(self.x, self.y), (2, -1))

    def with_step(self, step: float) -> Lattice:
        """Square cells over the same area."""
        counts = np.maximum(np.round(np.diff(self.edges).ravel() / step), 2).astype(int)
        centres = self.edges.mean(1)
        return Lattice(
            *(centres[a] + step * (np.arange(n) - (n - 1) / 2) for a, n in enumerate(counts))
        )

    def seeds(self, step: float) -> np.ndarray:
        """(2, n): a square array of points over the same area, askew so that no row lines up."""
        reach = np.hypot(*np.diff(self.edges).ravel()) / 2
        line = np.arange(-reach, reach, step)
        turned = (line + 1j * line[:, None]).ravel() * np.exp(1j * _ASKEW)
        places = np.array([turned.real, turned.imag]) + self.edges.mean(1, keepdims=True)
        return places[:, ((places > self.edges[:, :1]) & (places < self.edges[:, 1:])).all(0)]

    def sample(self, fields: np.ndarray, places: np.ndarray) -> np.ndarray:
        """`fields`, (y, x, k), at the places, as (k, n): linear inside, and level beyond."""
        index, weights = self._corners(places)
        corners = fields.reshape(-1, fields.shape[-1]).take(index, axis=0)
        return np.einsum("cnk,cn->kn", corners, weights)

    def deposit(self, amounts: np.ndarray, places: np.ndarray) -> np.ndarray:
        """`amounts`, (k, n), shared among the nearest points, as (k, y, x). Their sums are kept."""
        (index, weights), shape = self._corners(places), (len(self.y), len(self.x))
        sums = (
            np.bincount(index.ravel(), (weights * one).ravel(), np.prod(shape)) for one in amounts
        )
        return np.reshape(list(sums), (-1, *shape))

    def _corners(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        last, width = np.array([[len(self.x)], [len(self.y)]]) - 1, len(self.x)
        cells = np.clip((places - [self.x[:1], self.y[:1]]) / self.steps, 0, last)
        corner = np.minimum(cells.astype(int), last - 1)
        a, b = cells - corner
        index = corner[1] * width + corner[0] + np.array([[0], [1], [width], [width + 1]])
        return index, np.array([(1 - a) * (1 - b), a * (1 - b), (1 - a) * b, a * b])
