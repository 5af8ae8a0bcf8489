"""Friction laws: the ratio of shear stress to pressure as a function of the inertial number."""

from typing import ClassVar

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.physics.parameters import Parameter, Parametric, Unknown
from grainflow.settings import choice

_STATIC = Unknown(0.4, (0.0, 3.0))
_LIMITING = Unknown(0.7, (0.0, 5.0))
_CROSSOVER = Unknown(0.3, (0.0, 20.0))


class Law(Parametric):
    """Base of all friction laws. Subclass it, annotate the parameters and define `__call__`."""

    def __call__(self, inertial: Array) -> Array:
        raise NotImplementedError

    def objection(self) -> str | None:
        """Why the law does not apply at its present parameters, if it does not."""
        return None

    def growth(self, inertial: Array) -> Array:
        """Positive where short waves grow without bound (Barker et al. 2015)."""
        mu, step = self(inertial), 1e-3
        nu = (self(inertial * (1 + step)) - self(inertial * (1 - step))) / (2 * step * mu)
        return 4 * nu**2 - 4 * nu + mu**2 * (1 - nu / 2) ** 2


class MuI(Law):
    """Friction law of Jop, Forterre & Pouliquen (2006)."""

    mu_s: Parameter = _STATIC
    mu_2: Parameter = _LIMITING
    I0: Parameter = _CROSSOVER

    positive = ("mu_s", "mu_2", "I0")
    increasing = ("mu_s", "mu_2")

    def __call__(self, inertial: Array) -> Array:
        return self.mu_s + (self.mu_2 - self.mu_s) * inertial / (inertial + self.I0)


class ConstantFriction(Law):
    """Coulomb friction, whatever the rate."""

    mu_s: Parameter = _STATIC

    positive = ("mu_s",)

    def __call__(self, inertial: Array) -> Array:
        return self.mu_s + 0 * inertial


class LinearFriction(Law):
    """Friction that rises in proportion to I."""

    mu_s: Parameter = _STATIC
    b: Parameter = Unknown(0.6, (0.0, 20.0))

    positive = ("mu_s",)

    def __call__(self, inertial: Array) -> Array:
        return self.mu_s + self.b * inertial


class BarkerGray(MuI):
    """The regularised law of Barker & Gray (2017), well-posed down to I = 0."""

    ALPHA: ClassVar[float] = 1.9
    MU_INFINITY: ClassVar[float] = 0.05
    _SCAN: ClassVar[np.ndarray] = np.geomspace(1e-6, 3.0, 600)

    def __call__(self, inertial: Array) -> Array:
        xp = namespace(inertial, *self.parameters.values())
        onset = self.onset()
        below = xp.log(onset / xp.clip(inertial, 1e-30, onset))
        creeping = xp.sqrt(self.ALPHA / (self.ALPHA / self._dense(onset) ** 2 + below))
        return xp.where(inertial > onset, self._dense(inertial), creeping)

    def onset(self) -> Array:
        """I1, the lower end of the range in which the plain law is well-posed."""
        growth = self._plain_growth()
        xp = namespace(growth)
        first = xp.maximum(xp.argmax(growth <= xp.maximum(growth.min(), 0)), 1)
        before, after = growth[first - 1], growth[first]
        share = xp.clip(before / xp.maximum(before - after, 1e-12), 0, 1)
        return xp.asarray(self._SCAN)[first - 1] * (self._SCAN[1] / self._SCAN[0]) ** share

    def objection(self) -> str | None:
        if self._plain_growth().min() < 0:
            return None
        return "mu(I) is ill-posed at every I, so the Barker-Gray law has no I1 and does not apply"

    def _dense(self, inertial: Array) -> Array:
        return super().__call__(inertial) + self.MU_INFINITY * inertial**2 / (self.I0 + inertial)

    def _plain_growth(self) -> Array:
        return MuI().at(self.parameters).growth(self._SCAN)


class FreeForm(Law):
    """A rising curve with no formula: straight between its values at `NODES`."""

    NODES: ClassVar[tuple[float, ...]] = (0, 0.015, 0.04, 0.08, 0.14, 0.22, 0.35, 0.6, 1.2)

    mu_a: Parameter = Unknown(0.40, (0.0, 5.0))
    mu_b: Parameter = Unknown(0.42, (0.0, 5.0))
    mu_c: Parameter = Unknown(0.44, (0.0, 5.0))
    mu_d: Parameter = Unknown(0.47, (0.0, 5.0))
    mu_e: Parameter = Unknown(0.50, (0.0, 5.0))
    mu_f: Parameter = Unknown(0.53, (0.0, 5.0))
    mu_g: Parameter = Unknown(0.56, (0.0, 5.0))
    mu_h: Parameter = Unknown(0.60, (0.0, 5.0))
    mu_i: Parameter = Unknown(0.64, (0.0, 5.0))

    positive = increasing = tuple(f"mu_{letter}" for letter in "abcdefghi")

    def __call__(self, inertial: Array) -> Array:
        values = list(self.parameters.values())
        xp = namespace(inertial, *values)
        return xp.interp(inertial, xp.asarray(self.NODES), xp.asarray(values))


LAWS: dict[str, type[Law]] = {
    "mu-i": MuI,
    "constant": ConstantFriction,
    "linear": LinearFriction,
    "barker-gray": BarkerGray,
    "free-form": FreeForm,
}


def law_named(name: str) -> Law:
    return LAWS[choice("law", name, LAWS)]()


def name_of(law: Law) -> str:
    return {kind: name for name, kind in LAWS.items()}.get(type(law), type(law).__name__)


def tabulated(inertial: np.ndarray, mu: np.ndarray) -> Law:
    """The law that a stored curve describes, for when the code that made it is absent."""

    class Tabulated(Law):
        def __call__(self, at: Array) -> Array:  # pyright: ignore[reportIncompatibleMethodOverride]
            return namespace(at).interp(at, inertial, mu)

    return Tabulated()
