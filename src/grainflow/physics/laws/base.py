"""What every friction law has."""

from typing import ClassVar

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.physics.parameters import Parametric, Unknown

STATIC = Unknown(0.4, (0.0, 3.0))
"""Where the fit of a friction at rest starts, and its bounds."""


class Law(Parametric):
    """Base of all friction laws. Subclass it, annotate the parameters and define `__call__`."""

    NAME: ClassVar[str]
    """What --law calls it. Only a law in this package needs one."""

    def __call__(self, inertial: Array) -> Array:
        """mu at each I. Use operators, or `namespace`, so that it runs on NumPy and on JAX."""
        raise NotImplementedError

    @property
    def local(self) -> Law:
        """What a uniform flow follows. Only a non-local law is anything more."""
        return self

    def relaxation(self, steady: Array, mu: Array) -> Array:
        """k in the non-local A^2 d^2 laplacian(g) = k g (steady - mu), with `steady` this mu(I)."""
        return 1.0

    def objection(self) -> str | None:
        """Why the law does not apply at its present parameters, if it does not."""
        return None

    def growth(self, inertial: Array) -> Array:
        """Positive where short waves grow without bound (Barker et al. 2015).

        4 nu^2 - 4 nu + mu^2 (1 - nu / 2)^2,        nu = dln(mu) / dln(I)
        """
        mu, step = self(inertial), 1e-3
        nu = (self(inertial * (1 + step)) - self(inertial * (1 - step))) / (2 * step * mu)
        return 4 * nu**2 - 4 * nu + mu**2 * (1 - nu / 2) ** 2


def tabulate_law(inertial: np.ndarray, mu: np.ndarray) -> Law:
    """The law that a stored curve describes, for when the code that made it is absent."""

    class Tabulated(Law):
        def __call__(self, at: Array) -> Array:  # pyright: ignore[reportIncompatibleMethodOverride]
            return namespace(at).interp(at, inertial, mu)

    return Tabulated()
