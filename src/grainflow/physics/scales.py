"""The length, time and pressure by which a flow is made dimensionless."""

from dataclasses import dataclass

import numpy as np

from grainflow.physics.fields import Fields


@dataclass(frozen=True)
class Scales:
    """In scaled axes y points up. A fit takes them so that depth, gravity and density are one."""

    length: float = 1.0
    time: float = 1.0
    pressure: float = 1.0
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    y_sign: float = 1

    @property
    def of_points(self) -> np.ndarray:
        """Of (x, y, t), as (3, 1)."""
        return np.array([[self.length], [self.length * self.y_sign], [self.time]])

    @property
    def of_fields(self) -> Fields:
        """As (5, 1)."""
        speed, stress, sign = self.length / self.time, self.pressure, self.y_sign
        units = Fields.of(u=speed, v=speed * sign, p=stress, tau_xx=stress, tau_xy=stress * sign)
        return Fields(units.stacked[:, None])

    def scale(self, points: np.ndarray) -> np.ndarray:
        """Points (x, y, t) of the input, as (3, n)."""
        return (points - np.array(self.origin)[:, None]) / self.of_points
