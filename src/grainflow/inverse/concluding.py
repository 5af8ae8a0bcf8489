"""From finished trainings to one result."""

from typing import Any

import numpy as np
import xarray as xr

from grainflow.data.layout import unit_names
from grainflow.data.region import grains_of, nearest_filled
from grainflow.errors import ConvergenceError
from grainflow.inverse.answer import answer
from grainflow.inverse.checks import checks_of
from grainflow.inverse.outcome import Outcome
from grainflow.inverse.problem import SURFACE_OFFSET
from grainflow.inverse.reconstruction import Reconstruction
from grainflow.inverse.result import Result, Run
from grainflow.inverse.systematics import with_systematics
from grainflow.physics.laws import Law
from grainflow.pinn.loop import Training
from grainflow.uncertainty.evidence import pooled
from grainflow.uncertainty.verdicts import Check


def conclude(
    law: Law,
    flows: list[xr.Dataset],
    trainings: list[Training],
    deviations: list[dict[str, float]],
    **record: Any,
) -> Result:
    """The lists have one entry for each run. `record` holds the result's remaining fields."""
    outcomes: list[Outcome] = [training.review.findings for training in trainings]
    first = outcomes[0]
    evidence = pooled(list(map(with_systematics, outcomes, deviations)), SURFACE_OFFSET)
    estimate = evidence.estimate(law, first.solved.values)
    if not first.CORRECTED:
        names = first.trained_with.keys() - {SURFACE_OFFSET}
        estimate = estimate.moved_to(
            {name: float(np.mean([o.trained_with[name] for o in outcomes])) for name in names}
        )
    inertial = np.concatenate([o.solved.visited(tuple(range(1, 100))) for o in outcomes])
    checks = checks_of(outcomes, evidence, inertial)
    converged = first.converged(
        settled=all(training.review.converged for training in trainings),
        explained=all(check.passed for check in checks),
    )
    if not converged:
        checks.insert(
            0, Check("convergence", 1, 0, "the estimates were still moving", first.REMEDY)
        )
    result = answer(
        law,
        evidence,
        estimate,
        inertial,
        np.percentile(inertial, [1, 99]).tolist(),
        checks,
        converged=converged,
        history=[{"run": i} | row for i, done in enumerate(trainings) for row in done.history],
        runs=[
            Run(_reconstruction(outcome), grains_of(flow), unit_names(flow))
            for outcome, flow in zip(outcomes, flows, strict=True)
        ],
        **record,
    )
    if not converged:
        raise ConvergenceError(f"The fit did not converge. {first.REMEDY}", result)
    return result


def _reconstruction(outcome: Outcome) -> Reconstruction:
    solved, problem = outcome.solved, outcome.solved.problem
    correction = np.zeros((3, *solved.region.inside.shape), np.float32)
    for index, stress in enumerate(solved.stresses() if outcome.CORRECTED else ()):
        inside = solved.region.inside[index]
        correction[:, index, inside] = stress - solved.frames[index].flow.value[2:]
        correction[:, index] = nearest_filled(correction[:, index], inside)
    return Reconstruction(
        outcome.network,
        outcome.scaling,
        problem.seen.scales,
        problem.constants,
        problem.flowing_rate,
        solved.region,
        correction,
        outcome.CORRECTED,
    )
