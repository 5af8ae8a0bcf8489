"""Dry friction, linearised: within the grains, on the side walls and on the box's own walls."""

import numpy as np

from grainflow.physics.fields import length


def multiply(symmetric: np.ndarray, pair: np.ndarray) -> np.ndarray:
    """A symmetric 2 x 2 matrix is its entries (11, 12, 22)."""
    return symmetric[:2] * pair[0] + symmetric[1:] * pair[1]


class Friction:
    """A force of given `strength` that opposes a `rate`, linearised about that rate.

        force = strength rate / sqrt(|rate|^2 + creep^2)

    Its direction is an unknown of its own (Chan, Golub & Mulet 1999), which lets Newton's method
    cross between rest and flow in a few iterations.
    """

    def __init__(self, rate: np.ndarray, direction: np.ndarray, creep: float) -> None:
        self.size = length(rate, creep)
        self.along = along = rate / self.size
        self._turning = (
            np.array(
                [
                    1 - direction[0] * along[0],
                    -0.5 * (direction[0] * along[1] + direction[1] * along[0]),
                    1 - direction[1] * along[1],
                ]
            )
            / self.size
        )

    def tangent(self, strength: np.ndarray) -> np.ndarray:
        return strength * self._turning

    def direction(self, change: np.ndarray) -> np.ndarray:
        moved = self.along + multiply(self._turning, change)
        return moved / np.maximum(length(moved), 1)
