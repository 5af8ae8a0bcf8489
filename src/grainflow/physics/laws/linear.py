"""mu = mu_s + b I"""

from grainflow.arrays import Array
from grainflow.physics.laws.base import STATIC, Law
from grainflow.physics.parameters import Parameter, Unknown


class LinearFriction(Law):
    """Friction that rises in proportion to I."""

    NAME = "linear"

    mu_s: Parameter = STATIC
    b: Parameter = Unknown(0.6, (0.0, 20.0))

    positive = ("mu_s",)

    def __call__(self, inertial: Array) -> Array:
        return self.mu_s + self.b * inertial


LAW = LinearFriction
