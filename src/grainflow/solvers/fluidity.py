"""The fluidity g = shear rate / mu across a steady layer whose stress is known.

    A^2 d^2 g'' = k g (law(I) - mu),    I = mu g d sqrt(rho_grain / p),    g' = 0 at both ends

With k from `Law.relaxation`, this is Kamrin & Henann's equation. At A = 0 the law is local.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded

from grainflow.physics.laws import Law

_SCAN = np.append(0, np.geomspace(1e-5, 10, 600))
"""The I at which a law is inverted."""

_STEP, _CONVERGED, _MOST_STEPS, _LEAST_SLOPE = 1e-4, 1e-7, 60, 1e-9


class Loading(NamedTuple):
    """At the centres of equal cells."""

    mu: np.ndarray
    time: np.ndarray
    """d sqrt(rho_grain / p)"""

    reach: float
    """A d, in cells."""

    def inertial(self, fluidity: np.ndarray) -> np.ndarray:
        return self.mu * fluidity * self.time

    def within(self, law: Law) -> Loading:
        """With no more stress than the law can bear in steady flow."""
        return self._replace(mu=np.minimum(self.mu, law(_SCAN[-1])))


def rises(law: Law) -> bool:
    """Only then does a stress set a shear rate."""
    return bool(np.ptp(np.asarray(law(_SCAN))) > 0)


def solve_fluidity(law: Law, loading: Loading) -> np.ndarray:
    """By Newton's method from the largest local fluidity, from which it falls to the answer."""
    local = np.interp(loading.mu, np.maximum.accumulate(law(_SCAN)), _SCAN)
    local /= loading.mu * loading.time
    if not loading.reach or not local.any():
        return local
    fluidity = np.full(len(local), local.max())
    for _ in range(_MOST_STEPS):
        change = respond(law, loading, fluidity, imbalance(law, loading, fluidity))
        fluidity = np.maximum(fluidity + change, 0)
        if np.abs(change).max() <= _CONVERGED * fluidity.max():
            break
    return fluidity


def imbalance(law: Law, loading: Loading, fluidity: np.ndarray) -> np.ndarray:
    """R = k g (law(I) - mu) - A^2 d^2 g''"""
    curvature = np.diff(fluidity, 2, prepend=fluidity[0], append=fluidity[-1])
    return fluidity * _decay(law, loading, fluidity) - loading.reach**2 * curvature


def respond(law: Law, loading: Loading, fluidity: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """The change of g that cancels each of the `changes` of R, (cells,) or (cells, k)."""
    decay = _decay(law, loading, fluidity)
    slope = decay + (_decay(law, loading, fluidity * (1 + _STEP)) - decay) / _STEP
    band = loading.reach**2 * np.outer([-1, 2, -1], np.ones(len(slope)))
    band[1, [0, -1]] /= 2
    band[1] += np.where(np.abs(slope) > _LEAST_SLOPE, slope, _LEAST_SLOPE)
    return -solve_banded((1, 1), band, changes, check_finite=False)


def _decay(law: Law, loading: Loading, fluidity: np.ndarray) -> np.ndarray:
    steady = np.asarray(law(loading.inertial(fluidity)))
    return law.relaxation(steady, loading.mu) * (steady - loading.mu)
