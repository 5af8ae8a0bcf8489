"""The covariance of a least-squares fit whose residuals are correlated, source by source."""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtrit

from grainflow.physics.coordinates import Coordinates
from grainflow.physics.parameters import Unknown
from grainflow.tuning import TUNING
from grainflow.uncertainty.estimate import Z95, Estimate
from grainflow.uncertainty.least_squares import Function, jacobian, minimise, typical_size

SCATTER, UNSEEN = "scatter", "unseen"
"""Sources of error: the data's parts disagree, or they do not reach what a parameter governs."""


def fit_with_errors(
    residuals: Function,
    coordinates: Coordinates,
    near: Mapping[str, float] | None = None,
    blocks: np.ndarray | None = None,
) -> Estimate:
    """Minimise the squared residuals, and find how far the answer could be off."""
    values, unknowns = minimise(residuals, coordinates, near), coordinates.unknowns
    slopes = jacobian(residuals, values, unknowns)
    return propagate_errors(values, unknowns, residuals(values), slopes, blocks)


def propagate_errors(
    values: dict[str, float],
    unknowns: dict[str, Unknown],
    residuals: np.ndarray,
    slopes: np.ndarray,
    blocks: np.ndarray | None,
    errors: Mapping[str, np.ndarray] | None = None,
) -> Estimate:
    """About a best fit with residuals r, (n,), and Jacobian J, (n, k).

    With H = J^T J + s^2 P, where P is the precision of a prior as wide as the bounds, the parts are

        scatter:     the jackknife's, over `blocks`
        unseen:      s^4 H^-1 P H^-1, which is the prior's where the data say nothing
        each error:  H^-1 J^T E^T E J H^-1

    `blocks` label the residuals that may be correlated; a negative label is never left out.
    Each of the `errors`, E, is the change in r from one standard deviation, (n,), or has a row for
    each of its independent parts. With them s = 1, and otherwise s^2 is the mean square of r.
    """
    misfit, size = float(residuals @ residuals), len(unknowns)
    if not unknowns:
        return Estimate(values, unknowns, {}, misfit)
    # In units of the prior's width, P is the identity.
    prior = np.array([_prior_width(unknown, values[name]) for name, unknown in unknowns.items()])
    slopes, widths = slopes * prior, np.outer(prior, prior)
    blocks = np.arange(len(residuals)) if blocks is None else blocks
    freedom = min(len(np.unique(blocks[blocks >= 0])) - 1, len(residuals) - size)
    if freedom < 1:
        return Estimate(values, unknowns, {UNSEEN: np.diag(prior**2)}, misfit)

    variance = 1.0 if errors else misfit / len(residuals) + 1e-13 * np.sum(slopes**2) + 1e-150
    hessian = slopes.T @ slopes + variance * np.eye(size)
    inverse = np.linalg.inv(hessian)
    student = (stdtrit(freedom, 0.975) / Z95) ** 2
    parts = {
        SCATTER: student * jackknife(residuals, slopes, blocks, hessian),
        UNSEEN: variance**2 * inverse @ inverse,
    }
    for name, changes in (errors or {}).items():
        shifts = np.atleast_2d(changes) @ slopes @ inverse
        parts[name] = shifts.T @ shifts
    return Estimate(values, unknowns, {k: part * widths for k, part in parts.items()}, misfit)


def jackknife(
    residuals: np.ndarray, slopes: np.ndarray, blocks: np.ndarray, hessian: np.ndarray
) -> np.ndarray:
    """The delete-one-block covariance, (k, k), with one Newton step for each of B blocks.

    (B - 1) / B sum d_b d_b^T,        d_b = (H - J_b^T J_b)^-1 (J_b^T r_b - their mean)
    """
    drawn, size = blocks >= 0, slopes.shape[1]
    labels = np.unique(blocks[drawn], return_inverse=True)[1]
    count = labels.max() + 1
    information, scores = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(information, labels, slopes[drawn, :, None] * slopes[drawn, None])
    np.add.at(scores, labels, (slopes * residuals[:, None])[drawn])
    scores -= scores.mean(0)  # not zero where a bound or a prior stopped the fit
    shifts = np.linalg.solve(hessian - information, scores[..., None])[..., 0]
    return (count - 1) / count * shifts.T @ shifts


def _prior_width(unknown: Unknown, value: float) -> float:
    low, high = unknown.bounds
    unbounded = TUNING.intervals.unbounded * typical_size(unknown, value)
    return (high - low) / 2 if np.isfinite(high - low) else unbounded
