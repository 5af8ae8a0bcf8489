"""The length, time and pressure by which a flow is made dimensionless."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scales:
    """Inside, depth, gravity and bulk density are one, and y points up."""

    length: float
    time: float
    pressure: float
    origin: tuple[float, float, float]
    y_sign: float

    @property
    def of_points(self) -> np.ndarray:
        return np.array([[self.length], [self.length * self.y_sign], [self.time]])

    @property
    def of_fields(self) -> np.ndarray:
        """Of (u, v, p, tau_xx, tau_xy)."""
        speed, stress = self.length / self.time, self.pressure
        return np.array([speed, speed * self.y_sign, stress, stress, stress * self.y_sign])[:, None]

    def inward(self, points: np.ndarray) -> np.ndarray:
        """Points (x, y, t) of the input, scaled."""
        return (points - np.array(self.origin)[:, None]) / self.of_points
