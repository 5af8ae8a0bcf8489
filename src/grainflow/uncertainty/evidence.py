"""Data reduced to what they say about the friction curve, whatever its formula."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from grainflow.arrays import Array
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.laws import Law
from grainflow.physics.parameters import Unknown
from grainflow.uncertainty.estimate import Estimate, best_fit, jacobian, linearised

MISFIT = "misfit"
"""The source of error that is the stress which nothing in the model explains."""

_COMMON = 0.1
"""At 0 the runs' misfits would be independent, and at 0.5 they would be one and the same."""

_NUISANCE = Unknown(0.0, (-1e3, 1e3))
EXACT = 1e-6
"""The deviation of a prior that leaves no doubt."""


class Prior(NamedTuple):
    mean: float
    deviation: float


@dataclass(frozen=True)
class Evidence:
    """Residuals = offset + on_curve . mu(inertial) + the sum of column * value over `nuisances`.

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

    def given(self, name: str, prior: Prior, on: Sequence[str] = ()) -> "Evidence":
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

    def scaled(self, weight: np.ndarray | float) -> "Evidence":
        """With each row times its weight."""
        return replace(
            self,
            on_curve=np.reshape(weight, (-1, 1)) * self.on_curve,
            offset=weight * self.offset,
            nuisances={name: weight * column for name, column in self.nuisances.items()},
            systematic={name: weight * change for name, change in self.systematic.items()},
        )

    def with_errors(self, errors: Mapping[str, np.ndarray]) -> "Evidence":
        return replace(self, systematic={**self.systematic, **errors})

    def residuals(self, law: Law, values: Mapping[str, float]) -> np.ndarray:
        beside = sum(values[name] * column for name, column in self.nuisances.items())
        return self._lawful(law, values) + beside

    def best_fit(self, law: Law, near: Mapping[str, float] | None = None) -> dict[str, float]:
        """By variable projection: the nuisances are linear, and follow from the law."""
        columns, inverse = self._projection

        def projected(values: Mapping[str, float]) -> np.ndarray:
            lawful = self._lawful(law, values)
            return lawful - columns @ (inverse @ lawful)

        found = best_fit(projected, Coordinates.of(law), near)
        beside = -inverse @ self._lawful(law, found)
        return found | dict(zip(self.nuisances, beside.tolist(), strict=True))

    def estimate(self, law: Law, near: Mapping[str, float] | None = None) -> Estimate:
        values = self.best_fit(law, near)
        slopes = jacobian(lambda values: self._lawful(law, values), values, law.unknowns)
        errors = dict(self.systematic)
        if self.nuisances:
            measured = np.diag(np.asarray(self.blocks) >= 0)
            lawful = linalg.orth(measured @ slopes) if law.unknowns else slopes
            errors[MISFIT] = measured - (1 - self.along_curve) * lawful @ lawful.T
        return linearised(
            values,
            law.unknowns | dict.fromkeys(self.nuisances, _NUISANCE),
            self.residuals(law, values),
            np.hstack([slopes, self._projection[0]]),
            self.blocks,
            errors,
        )

    def _lawful(self, law: Law, values: Mapping[str, float]) -> np.ndarray:
        return self.offset + self.on_curve @ np.asarray(law.at(values)(self.inertial))

    @cached_property
    def _projection(self) -> tuple[np.ndarray, np.ndarray]:
        """The nuisances' columns, and their pseudo-inverse."""
        columns = np.reshape(list(self.nuisances.values()), (-1, len(self.offset))).T
        sizes = np.linalg.norm(columns, axis=0)
        return columns, np.linalg.pinv(columns / sizes) / sizes[:, None]


def own_name(nuisance: str, run: int) -> str:
    """What `pooled` calls a run's own copy of a nuisance."""
    return f"{nuisance} {run + 1}" if run else nuisance


def pooled(runs: Sequence[Evidence], shared: Collection[str]) -> Evidence:
    """The evidence of several runs. Each keeps its own copy of the nuisances not `shared`.

    More runs average away only a part of what the model misses, and no error of the same name.
    """
    runs = [
        run.scaled(np.where(np.asarray(run.blocks) < 0, 1, len(runs) ** -_COMMON)) for run in runs
    ]
    ends = np.cumsum([0, *(len(run.offset) for run in runs)])
    nuisances: dict[str, np.ndarray] = {}
    systematic: dict[str, np.ndarray] = {}
    for index, run in enumerate(runs):
        own = {k if k in shared else own_name(k, index): v for k, v in run.nuisances.items()}
        for joint, columns in (nuisances, own), (systematic, run.systematic):
            for name, column in columns.items():
                joint.setdefault(name, np.zeros(ends[-1]))[ends[index] : ends[index + 1]] = column
    return Evidence(
        runs[0].inertial,
        np.vstack([run.on_curve for run in runs]),
        np.concatenate([run.offset for run in runs]),
        np.concatenate([np.asarray(run.blocks) * len(runs) + i for i, run in enumerate(runs)]),
        nuisances,
        systematic,
        max(run.along_curve for run in runs),
    )
