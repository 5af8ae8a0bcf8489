"""mu = mu_s"""

from grainflow.arrays import Array
from grainflow.physics.laws.base import STATIC, Law
from grainflow.physics.parameters import Parameter


class ConstantFriction(Law):
    """Coulomb friction, whatever the rate."""

    NAME = "constant"

    mu_s: Parameter = STATIC

    positive = ("mu_s",)

    def __call__(self, inertial: Array) -> Array:
        return self.mu_s + 0 * inertial


LAW = ConstantFriction
