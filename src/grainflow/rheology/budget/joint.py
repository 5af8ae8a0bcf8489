"""One law from several runs, with the spread between them as one more error."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grainflow.physics.laws import Law
from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.problem import OWN_LEVEL, WALL_FRICTION
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals, Prior
from grainflow.uncertainty.estimate import Z95, Estimate

PERCENTILES = range(1, 100)
_COMPARED = (20, 50, 80)
"""The percentiles of its own I at which a run is compared with the others."""

_SHARED = WALL_FRICTION, AMPLITUDE

_LEAST_ERROR = 1e-3


class Spread(NamedTuple):
    """Each run's own curve against the joint one, as (runs, 3) shares of mu."""

    gaps: np.ndarray
    errors: np.ndarray

    @property
    def between_runs(self) -> float:
        """Spread beyond the errors: sqrt((sum w gap^2 - (runs - 1)) / sum w), w = error^-2."""
        weights = self.errors**-2
        excess = (weights * self.gaps**2).sum(0) - (len(self.gaps) - 1)
        return float(np.maximum(excess / weights.sum(0), 0).mean() ** 0.5)


class Evidence(NamedTuple):
    """What one run says of the curve."""

    residuals: CurveResiduals
    inertial: np.ndarray
    """The `PERCENTILES` of I among its flowing grains."""

    estimate: Callable[[CurveResiduals], Estimate]
    """Its own answer, from those residuals or others like them."""


def run_suffix(nuisance: str, run: int) -> str:
    """What `pool_runs` calls a run's own copy of a nuisance."""
    return f"{nuisance} {run + 1}" if run and nuisance not in _SHARED else nuisance


def pool_runs(runs: Sequence[CurveResiduals]) -> CurveResiduals:
    """Their rows together. They share the law, the wall friction and A, and no other nuisance.

    More runs average away only a part of what the model misses, and no error of the same name
    but a layer's own level.
    """
    weight = len(runs) ** -TUNING.budget.common_misfit
    runs = [run.weigh(np.where(run.measured, weight, 1)) for run in runs]
    ends = np.cumsum([0, *(len(run.offset) for run in runs)])
    nuisances: dict[str, np.ndarray] = {}
    systematic: dict[str, np.ndarray] = {}
    for index, run in enumerate(runs):
        own = {run_suffix(name, index): column for name, column in run.nuisances.items()}
        for joint, columns in (nuisances, own), (systematic, run.systematic):
            for name, column in columns.items():
                joint.setdefault(name, np.zeros(ends[-1]))[ends[index] : ends[index + 1]] = column
    if OWN_LEVEL in systematic:
        owner = np.repeat(np.arange(len(runs)), np.diff(ends))
        systematic[OWN_LEVEL] = systematic[OWN_LEVEL] * np.eye(len(runs))[:, owner]
    return CurveResiduals(
        runs[0].inertial,
        np.vstack([run.on_curve for run in runs]),
        np.concatenate([run.offset for run in runs]),
        np.concatenate([np.asarray(run.blocks) * len(runs) + i for i, run in enumerate(runs)]),
        nuisances,
        systematic,
        max(run.along_curve for run in runs),
    )


def add_spread(
    law: Law, joint: CurveResiduals, values: Mapping[str, float], runs: Sequence[Evidence]
) -> tuple[CurveResiduals, Spread]:
    """The `joint` residuals, whose best fit is `values`, with the runs' disagreement as an error in
    the level of mu."""
    gaps, errors = [], []
    for residuals, inertial, estimate in runs:
        # With what the runs share held, or each would trade it against its curve.
        for name in residuals.nuisances.keys() & _SHARED:
            residuals = residuals.with_prior(name, Prior(values[name], 0.0))
        own, curve = (
            estimate(residuals),
            _curve_at(law, np.interp(_COMPARED, PERCENTILES, inertial)),
        )
        gaps.append(curve(own.values) / curve(values) - 1)
        errors.append(own.half_width(curve) / Z95 / curve(values) + _LEAST_ERROR)
    spread = Spread(np.array(gaps), np.array(errors))
    level = joint.on_curve @ _curve_at(law, joint.inertial)(values)
    return replace(
        joint, systematic={**joint.systematic, "runs": spread.between_runs * level}
    ), spread


def _curve_at(law: Law, inertial: np.ndarray) -> Callable[..., np.ndarray]:
    return lambda values: np.asarray(law.at(values)(inertial))
