"""Least squares with intervals that survive correlated residuals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy.optimize import least_squares
from scipy.special import stdtrit

from grainflow.physics.coordinates import Coordinates
from grainflow.physics.parameters import Unknown

Z95 = 1.959964
SCATTER, UNSEEN = "scatter", "unseen"
"""Sources of error: the data's parts disagree, or they do not reach what a parameter governs."""

_STEP = 1e-3  # relative; coarse enough for a law that computes in single precision

Model: TypeAlias = Callable[[Mapping[str, float]], np.ndarray]
"""Numbers that depend on the parameters."""


@dataclass(frozen=True)
class Estimate:
    values: dict[str, float]
    """Every parameter, the fixed ones too."""

    unknowns: dict[str, Unknown]
    parts: dict[str, np.ndarray]
    """The covariance of the unknowns from each source of error."""

    misfit: float

    @property
    def covariance(self) -> np.ndarray:
        """Widened so that 1.96 deviations make a 95% interval."""
        return sum(self.parts.values(), np.zeros((len(self.unknowns),) * 2))

    def interval(self, name: str) -> tuple[float, float]:
        value = self.values[name]
        if name not in self.unknowns:
            return value, value
        index = list(self.unknowns).index(name)
        reach = Z95 * np.sqrt(self.covariance[index, index])
        low, high = self.unknowns[name].bounds
        # A positive parameter that is poorly known has a long upper tail.
        above = value * np.expm1(min(reach / value, 10)) if low >= 0 and value > 0 else reach
        return float(max(low, value - reach)), float(min(high, value + max(reach, above)))

    def half_width(self, derived: Model) -> np.ndarray:
        """The 95% half-width of any function of the parameters."""
        return _half_width(jacobian(derived, self.values, self.unknowns), self.covariance)

    def half_widths(self, derived: Model) -> dict[str, np.ndarray]:
        """The same from each source of error alone. Their squares add up."""
        slopes = jacobian(derived, self.values, self.unknowns)
        return {name: _half_width(slopes, part) for name, part in self.parts.items()}

    def correlations(self, names: Sequence[str]) -> dict[str, dict[str, float]]:
        deviation = np.sqrt(np.diag(self.covariance)) + 1e-150
        matrix = self.covariance / np.outer(deviation, deviation)
        index = {name: at for at, name in enumerate(self.unknowns) if name in names}
        return {a: {b: float(matrix[i, j]) for b, j in index.items()} for a, i in index.items()}

    def moved_to(self, values: Mapping[str, float]) -> "Estimate":
        """This estimate about other values, widened by its distance from them."""
        shift = np.array([values.get(k, self.values[k]) - self.values[k] for k in self.unknowns])
        parts = self.parts | {"recipe": np.outer(shift, shift)}
        return replace(self, values=self.values | dict(values), parts=parts)


def _half_width(slopes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return Z95 * np.sqrt(np.abs(((slopes @ covariance) * slopes).sum(1)))


def best_fit(
    residuals: Model, coordinates: Coordinates, near: Mapping[str, float] | None = None
) -> dict[str, float]:
    def values(free: np.ndarray) -> dict[str, float]:
        return {name: float(value) for name, value in coordinates.values(free).items()}

    start = coordinates.free(near)
    if not len(start):
        return values(start)
    size = np.linalg.norm(residuals(values(start))) + 1e-150

    def anchored(move: np.ndarray) -> np.ndarray:
        # The faint anchor holds still whatever the data do not touch.
        return np.append(residuals(values(start + move)) / size, 1e-5 * move)

    def slopes(move: np.ndarray) -> np.ndarray:
        steps = _STEP * np.eye(len(move))
        return np.transpose([anchored(move + s) - anchored(move - s) for s in steps]) / (2 * _STEP)

    found = least_squares(anchored, 0 * start, slopes, gtol=1e-12, max_nfev=100)  # pyright: ignore[reportArgumentType]
    return values(start + found.x)


def estimate(
    residuals: Model,
    coordinates: Coordinates,
    near: Mapping[str, float] | None = None,
    blocks: np.ndarray | None = None,
) -> Estimate:
    """Minimise the squared residuals, and find how far the answer could be off."""
    values, unknowns = best_fit(residuals, coordinates, near), coordinates.unknowns
    return linearised(
        values, unknowns, residuals(values), jacobian(residuals, values, unknowns), blocks
    )


def linearised(
    values: dict[str, float],
    unknowns: dict[str, Unknown],
    left: np.ndarray,
    slopes: np.ndarray,
    blocks: np.ndarray | None,
    errors: Mapping[str, np.ndarray] | None = None,
) -> Estimate:
    """The covariance of a best fit, whose residuals are `left` and have these `slopes`.

    Random error comes from a jackknife over `blocks`, which label residuals that may be correlated.
    Without them each residual stands alone, and those with a negative label are never left out.
    `errors` holds the change in the residuals from one standard deviation of each other error, or
    a row of changes for each of its independent parts. With it, residuals have unit variance.
    """
    misfit, size = float(left @ left), len(unknowns)
    if not unknowns:
        return Estimate(values, unknowns, {}, misfit)
    # In units of the prior's width, a direction that the data miss ends with a variance of one.
    prior = np.array([_prior_width(unknown, values[name]) for name, unknown in unknowns.items()])
    slopes, widths = slopes * prior, np.outer(prior, prior)
    blocks = np.arange(len(left)) if blocks is None else blocks
    drawn = blocks >= 0
    labels = np.unique(blocks[drawn], return_inverse=True)[1]
    count = labels.max() + 1
    freedom = min(count - 1, len(left) - size)
    if freedom < 1:
        return Estimate(values, unknowns, {UNSEEN: np.diag(prior**2)}, misfit)

    curvatures, pulls = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(curvatures, labels, slopes[drawn, :, None] * slopes[drawn, None])
    np.add.at(pulls, labels, (slopes * left[:, None])[drawn])
    scatter = 1.0 if errors else misfit / len(left) + 1e-13 * np.sum(slopes**2) + 1e-150
    total = slopes.T @ slopes + scatter * np.eye(size)
    inverse = np.linalg.inv(total)
    pulls -= pulls.mean(0)  # not zero where a bound or a prior stopped the fit
    moves = np.linalg.solve(total - curvatures, pulls[..., None])[..., 0]
    parts = {
        SCATTER: (count - 1) / count * moves.T @ moves * (stdtrit(freedom, 0.975) / Z95) ** 2,
        UNSEEN: scatter**2 * inverse @ inverse,
    }
    for name, changes in (errors or {}).items():
        shifts = np.atleast_2d(changes) @ slopes @ inverse
        parts[name] = shifts.T @ shifts
    return Estimate(values, unknowns, {k: part * widths for k, part in parts.items()}, misfit)


def _prior_width(unknown: Unknown, value: float) -> float:
    low, high = unknown.bounds
    return (high - low) / 2 if np.isfinite(high - low) else 10 * _size(unknown, value)


def _size(unknown: Unknown, value: float) -> float:
    return max(abs(value), 1e-2 * (abs(unknown.start) or 1.0))


def jacobian(model: Model, values: dict[str, float], unknowns: dict[str, Unknown]) -> np.ndarray:
    slopes = np.zeros((len(model(values)), len(unknowns)))
    for index, (name, unknown) in enumerate(unknowns.items()):
        step = _STEP * _size(unknown, values[name])
        low, high = max(values[name] - step, unknown.bounds[0] + 1e-3 * step), values[name] + step
        slopes[:, index] = (model(values | {name: high}) - model(values | {name: low})) / (
            high - low
        )
    return slopes
