"""Data reduced to what they say about the friction curve, whatever its formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from grainflow.arrays import Array
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.laws import Law
from grainflow.physics.parameters import Unknown
from grainflow.uncertainty.covariance import propagate_errors
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.least_squares import jacobian, minimise

MISFIT = "misfit"
"""The source of error that is the stress which nothing in the model explains."""


_NUISANCE = Unknown(0.0, (-1e3, 1e3))
EXACT = 1e-6
"""The deviation of a prior that leaves no doubt."""


class Prior(NamedTuple):
    mean: float
    deviation: float


@dataclass(frozen=True)
class CurveResiduals:
    """r = offset + on_curve mu(inertial) + the sum of column * value over the `nuisances`.

    `inertial` is (nodes,), `on_curve` is (rows, nodes), and every other array is (rows,).
    With nuisances, the residuals have unit variance, so that priors can join them as more rows.
    """

    inertial: np.ndarray
    on_curve: Array
    offset: np.ndarray
    blocks: np.ndarray | None = None
    """Labels of rows that may be correlated. A prior's row has -1."""

    nuisances: Mapping[str, np.ndarray] = field(default_factory=dict)
    systematic: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The change in the residuals from one standard deviation of each named error."""

    along_curve: float = 1.0
    """How well the misfit mimics a change of the curve, where it mimics a nuisance by 1."""

    @property
    def measured(self) -> np.ndarray:
        """Which rows come from the data, and not from a prior."""
        return np.asarray(self.blocks) >= 0

    def with_prior(self, name: str, prior: Prior, on: Sequence[str] = ()) -> CurveResiduals:
        """With one more row: the prior on a nuisance, or on the sum of those named in `on`."""
        weight = 1 / max(prior.deviation, EXACT)
        nuisances = {
            key: np.append(column, weight * (key in (on or [name])))
            for key, column in self.nuisances.items()
        }
        systematic = {key: np.append(change, 0) for key, change in self.systematic.items()}
        return replace(
            self,
            on_curve=np.vstack([self.on_curve, 0 * self.inertial]),
            offset=np.append(self.offset, -weight * prior.mean),
            blocks=np.append(np.asarray(self.blocks), -1),
            nuisances=nuisances,
            systematic=systematic | {name: np.append(0 * self.offset, 1)},
        )

    def weigh(self, weight: np.ndarray | float) -> CurveResiduals:
        """With each row times its weight."""
        return replace(
            self,
            on_curve=np.reshape(weight, (-1, 1)) * self.on_curve,
            offset=weight * self.offset,
            nuisances={name: weight * column for name, column in self.nuisances.items()},
            systematic={name: weight * change for name, change in self.systematic.items()},
        )

    def evaluate(self, law: Law, values: Mapping[str, float]) -> np.ndarray:
        beside = sum(values[name] * column for name, column in self.nuisances.items())
        return self._of_law(law, values) + beside

    def least_misfit(self, law: Law) -> float:
        """The sum of squares under a law with no unknowns left, and with the best nuisances."""
        (columns, inverse), of_law = self._projection, self._of_law(law, {})
        return float(np.sum((of_law - columns @ (inverse @ of_law)) ** 2))

    def minimise(self, law: Law, near: Mapping[str, float] | None = None) -> dict[str, float]:
        """By variable projection: the nuisances are linear, and follow from the law."""
        columns, inverse = self._projection

        def projected(values: Mapping[str, float]) -> np.ndarray:
            of_law = self._of_law(law, values)
            return of_law - columns @ (inverse @ of_law)

        found = minimise(projected, Coordinates.of(law), near)
        beside = -inverse @ self._of_law(law, found)
        return found | dict(zip(self.nuisances, beside.tolist(), strict=True))

    def estimate(self, law: Law, near: Mapping[str, float] | None = None) -> Estimate:
        """The best fit with its errors. The misfit is an independent error in each measured row,

        E = 1 - (1 - along_curve) Q Q^T,        Q an orthonormal basis of the law's derivatives
        """
        values = self.minimise(law, near)
        slopes = jacobian(lambda values: self._of_law(law, values), values, law.unknowns)
        errors = dict(self.systematic)
        if self.nuisances:
            measured = np.diag(self.measured)
            of_law = linalg.orth(measured @ slopes) if law.unknowns else slopes
            errors[MISFIT] = measured - (1 - self.along_curve) * of_law @ of_law.T
        return propagate_errors(
            values,
            law.unknowns | dict.fromkeys(self.nuisances, _NUISANCE),
            self.evaluate(law, values),
            np.hstack([slopes, self._projection[0]]),
            self.blocks,
            errors,
        )

    def _of_law(self, law: Law, values: Mapping[str, float]) -> np.ndarray:
        return self.offset + self.on_curve @ np.asarray(law.at(values)(self.inertial))

    @cached_property
    def _projection(self) -> tuple[np.ndarray, np.ndarray]:
        """The nuisances' columns, and their pseudo-inverse."""
        columns = np.reshape(list(self.nuisances.values()), (-1, len(self.offset))).T
        sizes = np.linalg.norm(columns, axis=0)
        return columns, np.linalg.pinv(columns / sizes) / sizes[:, None]
