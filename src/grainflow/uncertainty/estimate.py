"""Fitted parameters with their covariance, and the intervals that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from grainflow.physics.parameters import Unknown
from grainflow.uncertainty.least_squares import Function, jacobian

Z95 = 1.959964
"""Standard deviations in the half-width of a 95% interval."""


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

    def half_width(self, derived: Function) -> np.ndarray:
        """The 95% half-width of any function of the parameters: Z95 sqrt(diag(J S J^T))."""
        return _half_width(jacobian(derived, self.values, self.unknowns), self.covariance)

    def half_widths(self, derived: Function) -> dict[str, np.ndarray]:
        """The same from each source of error alone. Their squares add up."""
        slopes = jacobian(derived, self.values, self.unknowns)
        return {name: _half_width(slopes, part) for name, part in self.parts.items()}

    def correlations(self, names: Sequence[str]) -> dict[str, dict[str, float]]:
        deviation = np.sqrt(np.diag(self.covariance)) + 1e-150
        matrix = self.covariance / np.outer(deviation, deviation)
        index = {name: at for at, name in enumerate(self.unknowns) if name in names}
        return {a: {b: float(matrix[i, j]) for b, j in index.items()} for a, i in index.items()}

    def move_to(self, values: Mapping[str, float]) -> Estimate:
        """This estimate about other values, widened by its distance from them."""
        shift = np.array([values.get(k, self.values[k]) - self.values[k] for k in self.unknowns])
        parts = self.parts | {"recipe": np.outer(shift, shift)}
        return replace(self, values=self.values | dict(values), parts=parts)


def _half_width(slopes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return Z95 * np.sqrt(np.abs(((slopes @ covariance) * slopes).sum(1)))
