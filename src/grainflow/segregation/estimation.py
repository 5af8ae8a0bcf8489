"""Least squares for a few rows, where each trial costs a solve."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.special import stdtrit

from grainflow.physics.parameters import Unknown
from grainflow.tuning import TUNING
from grainflow.uncertainty.covariance import SCATTER, propagate_errors
from grainflow.uncertainty.estimate import Z95, Estimate
from grainflow.uncertainty.least_squares import Function

_TUNING = TUNING.profile_fit


def estimate(residuals: Function, unknowns: dict[str, Unknown]) -> Estimate:
    """The best values, with the jackknife's errors over runs of neighbouring rows."""
    starts = np.array([unknown.start for unknown in unknowns.values()])
    sizes = np.where(starts, np.abs(starts), 1)
    low, high = np.transpose([unknown.bounds for unknown in unknowns.values()]) / sizes

    def values(scaled: np.ndarray) -> dict[str, float]:
        return dict(zip(unknowns, (scaled * sizes).tolist(), strict=True))

    found = least_squares(
        lambda scaled: residuals(values(scaled)),
        np.clip(starts / sizes, low, high),
        bounds=(low, high),
        diff_step=_TUNING.step,
        ftol=_TUNING.settled,
        xtol=_TUNING.settled,
        max_nfev=_TUNING.trials,
    )
    rows, slopes = len(found.fun), found.jac / sizes
    blocks = np.arange(rows) * TUNING.segregation.blocks // rows
    return _with_pooled_noise(
        propagate_errors(values(found.x), unknowns, found.fun, slopes, blocks), slopes
    )


def _with_pooled_noise(found: Estimate, slopes: np.ndarray) -> Estimate:
    """No narrower in any direction than if all n rows were equally noisy, with k unknowns:

        t^2 s^2 (J^T J)^-1,        s^2 = sum r^2 / (n - k)

    The jackknife hears only the rows on a front. Those are few, and may agree by chance.
    """
    freedom = len(slopes) - slopes.shape[1]
    if SCATTER not in found.parts:
        return found
    variance = (stdtrit(freedom, 0.975) / Z95) ** 2 * found.misfit / freedom
    # In these coordinates J^T J is the identity, and so is that covariance over its variance.
    whitening = np.linalg.qr(slopes, mode="r")
    spreads, directions = np.linalg.eigh(whitening @ found.covariance @ whitening.T)
    lacking = np.linalg.pinv(whitening) @ directions * np.sqrt(np.maximum(variance - spreads, 0))
    return replace(found, parts=found.parts | {SCATTER: found.parts[SCATTER] + lacking @ lacking.T})
