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
_STEP = 1e-3  # relative; coarse enough for a law that computes in single precision

Model: TypeAlias = Callable[[Mapping[str, float]], np.ndarray]
"""Numbers that depend on the parameters."""


@dataclass(frozen=True)
class Estimate:
    values: dict[str, float]
    """Every parameter, the fixed ones too."""

    unknowns: dict[str, Unknown]
    covariance: np.ndarray
    """Of the unknowns, widened so that 1.96 deviations make a 95% interval."""

    misfit: float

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
        slopes = _jacobian(derived, self.values, self.unknowns)
        return Z95 * np.sqrt(np.abs(np.einsum("ni,ij,nj->n", slopes, self.covariance, slopes)))

    def correlations(self, names: Sequence[str]) -> dict[str, dict[str, float]]:
        deviation = np.sqrt(np.diag(self.covariance)) + 1e-150
        matrix = self.covariance / np.outer(deviation, deviation)
        index = {name: at for at, name in enumerate(self.unknowns) if name in names}
        return {a: {b: float(matrix[i, j]) for b, j in index.items()} for a, i in index.items()}

    def moved_to(self, values: Mapping[str, float]) -> "Estimate":
        """This estimate about other values, widened by its distance from them."""
        shift = np.array([values.get(k, self.values[k]) - self.values[k] for k in self.unknowns])
        covariance = self.covariance + np.outer(shift, shift)
        return replace(self, values=self.values | dict(values), covariance=covariance)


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
    systematic: Callable[[Mapping[str, float]], Sequence[np.ndarray]] = lambda _: (),
) -> Estimate:
    """Minimise the squared residuals, and find how far the answer could be off.

    Random error comes from a jackknife over `blocks`, which label residuals that may be correlated;
    without them each residual stands alone. `systematic` gives the change in the residuals that one
    standard deviation of each systematic error would make.
    """
    values, unknowns = best_fit(residuals, coordinates, near), coordinates.unknowns
    left = residuals(values)
    misfit = float(left @ left)
    if not unknowns:
        return Estimate(values, unknowns, np.zeros((0, 0)), misfit)
    # In units of the prior's width, a direction that the data miss ends with a variance of one.
    prior = np.array([_prior_width(unknown, values[name]) for name, unknown in unknowns.items()])
    slopes = _jacobian(residuals, values, unknowns) * prior
    labels = np.unique(np.arange(len(left)) if blocks is None else blocks, return_inverse=True)[1]
    count, size = labels.max() + 1, len(unknowns)
    freedom = min(count - 1, len(left) - size)
    if freedom < 1:
        return Estimate(values, unknowns, np.diag(prior**2), misfit)

    curvatures, pulls = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(curvatures, labels, slopes[:, :, None] * slopes[:, None])
    np.add.at(pulls, labels, slopes * left[:, None])
    scatter = misfit / len(left) + 1e-13 * np.trace(curvatures.sum(0)) + 1e-150
    total = curvatures.sum(0) + scatter * np.eye(size)
    inverse = np.linalg.inv(total)
    pulls -= pulls.mean(0)  # not zero where a bound stopped the fit
    moves = np.linalg.solve(total - curvatures, pulls[..., None])[..., 0]
    random = (count - 1) / count * moves.T @ moves * (stdtrit(freedom, 0.975) / Z95) ** 2
    shifts = np.reshape([inverse @ slopes.T @ change for change in systematic(values)], (-1, size))
    covariance = random + shifts.T @ shifts + scatter**2 * inverse @ inverse
    return Estimate(values, unknowns, covariance * np.outer(prior, prior), misfit)


def _prior_width(unknown: Unknown, value: float) -> float:
    low, high = unknown.bounds
    return (high - low) / 2 if np.isfinite(high - low) else 10 * _size(unknown, value)


def _size(unknown: Unknown, value: float) -> float:
    return max(abs(value), 1e-2 * (abs(unknown.start) or 1.0))


def _jacobian(model: Model, values: dict[str, float], unknowns: dict[str, Unknown]) -> np.ndarray:
    slopes = np.zeros((len(model(values)), len(unknowns)))
    for index, (name, unknown) in enumerate(unknowns.items()):
        step = _STEP * _size(unknown, values[name])
        low, high = max(values[name] - step, unknown.bounds[0] + 1e-3 * step), values[name] + step
        slopes[:, index] = (model(values | {name: high}) - model(values | {name: low})) / (
            high - low
        )
    return slopes
