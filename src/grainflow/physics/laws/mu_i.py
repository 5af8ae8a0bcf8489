"""mu = mu_s + (mu_2 - mu_s) I / (I + I0)"""

from grainflow.arrays import Array
from grainflow.physics.laws.base import STATIC, Law
from grainflow.physics.parameters import Parameter, Unknown


class MuI(Law):
    """Friction law of Jop, Forterre & Pouliquen (2006)."""

    NAME = "mu-i"

    mu_s: Parameter = STATIC
    mu_2: Parameter = Unknown(0.7, (0.0, 5.0))
    I0: Parameter = Unknown(0.3, (0.0, 20.0))

    positive = ("mu_s", "mu_2", "I0")
    increasing = ("mu_s", "mu_2")

    def __call__(self, inertial: Array) -> Array:
        return self.mu_s + (self.mu_2 - self.mu_s) * inertial / (inertial + self.I0)

    def relaxation(self, steady: Array, mu: Array) -> Array:
        """Kamrin & Henann's: k = (mu_2 - mu_s)^2 / ((mu_2 - mu) (mu_2 - steady))"""
        return (self.mu_2 - self.mu_s) ** 2 / ((self.mu_2 - mu) * (self.mu_2 - steady))


LAW = MuI
