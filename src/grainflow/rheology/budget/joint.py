"""One law from several runs, with the spread between them as one more error."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grainflow.physics.laws import Law
from grainflow.rheology.network.recipe import Recipe, TrainedRun
from grainflow.rheology.problem import WALL_FRICTION
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals, Prior
from grainflow.uncertainty.estimate import Z95, Estimate

_COMPARED = (20, 50, 80)
"""The percentiles of its own I at which a run is compared with the others."""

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


def estimate_law(recipe: Recipe, residuals: CurveResiduals, runs: Sequence[TrainedRun]) -> Estimate:
    """What the recipe reports, from the `residuals` of these runs."""
    first = runs[0].solution
    return recipe.report(residuals.estimate(first.problem.unknowns.law, first.values), runs)


def run_suffix(nuisance: str, run: int) -> str:
    """What `pool_runs` calls a run's own copy of a nuisance."""
    return f"{nuisance} {run + 1}" if run else nuisance


def pool_runs(runs: Sequence[CurveResiduals]) -> CurveResiduals:
    """Their rows together. They share the law and the wall friction, and no other nuisance.

    More runs average away only a part of what the model misses, and no error of the same name.
    """
    weight = len(runs) ** -TUNING.budget.common_misfit
    runs = [run.weigh(np.where(run.measured, weight, 1)) for run in runs]
    ends = np.cumsum([0, *(len(run.offset) for run in runs)])
    nuisances: dict[str, np.ndarray] = {}
    systematic: dict[str, np.ndarray] = {}
    for index, run in enumerate(runs):
        own = {
            name if name == WALL_FRICTION else run_suffix(name, index): column
            for name, column in run.nuisances.items()
        }
        for joint, columns in (nuisances, own), (systematic, run.systematic):
            for name, column in columns.items():
                joint.setdefault(name, np.zeros(ends[-1]))[ends[index] : ends[index + 1]] = column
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
    recipe: Recipe,
    joint: CurveResiduals,
    each: Sequence[CurveResiduals],
    runs: Sequence[TrainedRun],
) -> tuple[CurveResiduals, Spread]:
    """The `joint` residuals of the runs, with their disagreement as an error in the level of mu."""
    law, values = runs[0].solution.problem.unknowns.law, estimate_law(recipe, joint, runs).values
    # With the friction that the runs share held, or each would trade it against its curve.
    shared, gaps, errors = Prior(values.get(WALL_FRICTION, 0.0), 0.0), [], []
    for residuals, run in zip(each, runs, strict=True):
        own = estimate_law(recipe, residuals.with_prior(WALL_FRICTION, shared), [run])
        curve = _curve_at(law, run.solution.inertial_percentiles(_COMPARED))
        gaps.append(curve(own.values) / curve(values) - 1)
        errors.append(own.half_width(curve) / Z95 / curve(values) + _LEAST_ERROR)
    spread = Spread(np.array(gaps), np.array(errors))
    level = joint.on_curve @ _curve_at(law, joint.inertial)(values)
    return replace(
        joint, systematic={**joint.systematic, "runs": spread.between_runs * level}
    ), spread


def _curve_at(law: Law, inertial: np.ndarray) -> Callable[..., np.ndarray]:
    return lambda values: np.asarray(law.at(values)(inertial))
