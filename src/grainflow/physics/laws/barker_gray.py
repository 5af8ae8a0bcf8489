"""mu(I) with a creeping branch below I1, and a term that grows as I beyond I0."""

from typing import ClassVar

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.physics.laws.mu_i import MuI


class BarkerGray(MuI):
    """The regularised law of Barker & Gray (2017), well-posed down to I = 0."""

    NAME = "barker-gray"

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


LAW = BarkerGray
