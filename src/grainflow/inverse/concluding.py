"""From finished trainings to one result."""

from typing import Any

import numpy as np
import xarray as xr

from grainflow.data.layout import unit_names
from grainflow.data.region import grains_of, nearest_filled
from grainflow.errors import ConvergenceError
from grainflow.inverse.answer import answer
from grainflow.inverse.assumptions import assumptions_of
from grainflow.inverse.checks import checks_of, checks_of_run
from grainflow.inverse.outcome import Outcome
from grainflow.inverse.pressure_error import pressure_deviations
from grainflow.inverse.problem import WALL_FRICTION
from grainflow.inverse.reconstruction import Reconstruction
from grainflow.inverse.result import Result, Run
from grainflow.inverse.runs import record_of_run
from grainflow.inverse.systematics import with_systematics
from grainflow.physics.laws import Law
from grainflow.pinn.loop import Training
from grainflow.uncertainty.agreement import agreement
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.evidence import Evidence, Prior, pooled
from grainflow.uncertainty.verdicts import Check, judge


def conclude(law: Law, flows: list[xr.Dataset], trainings: list[Training], **record: Any) -> Result:
    """The lists have one entry for each run. `record` holds the result's remaining fields."""
    outcomes: list[Outcome] = [training.review.findings for training in trainings]
    first, each = outcomes[0], list(map(with_systematics, outcomes))
    own = [_estimate(law, run, [outcome]) for run, outcome in zip(each, outcomes, strict=True)]
    inertial = np.concatenate([o.solved.visited(tuple(range(1, 100))) for o in outcomes])
    evidence, estimate = pooled(each, shared=[WALL_FRICTION]), own[0]
    checks = checks_of(outcomes, evidence, inertial)
    if own[1:]:
        joint = _estimate(law, evidence, outcomes)
        # With the friction that the runs share held, or each would trade it against its curve.
        held = Prior(joint.values.get(WALL_FRICTION, 0.0), 0.0)
        alone = [
            _estimate(law, run.given(WALL_FRICTION, held), [outcome])
            for run, outcome in zip(each, outcomes, strict=True)
        ]
        visited = [outcome.solved.visited((20, 50, 80)) for outcome in outcomes]
        agreed, between = agreement(law, joint, alone, visited)
        checks += [agreed] * all(check.passed for check in checks)
        level = evidence.on_curve @ np.asarray(law.at(joint.values)(evidence.inertial))
        evidence = evidence.with_errors({"runs": between * level})
        estimate = _estimate(law, evidence, outcomes)
    converged = first.converged(
        settled=all(training.review.converged for training in trainings),
        explained=all(check.passed for check in checks),
    )
    if not converged:
        checks.insert(
            0, Check("convergence", 1, 0, "the estimates were still moving", first.REMEDY)
        )
    runs = [
        _run(*parts, estimate, index)
        for index, parts in enumerate(zip(flows, outcomes, own, strict=True))
    ]
    result = answer(
        law,
        evidence,
        estimate,
        inertial,
        np.percentile(inertial, [1, 99]).tolist(),
        checks,
        converged=converged,
        history=[{"run": i} | row for i, done in enumerate(trainings) for row in done.history],
        runs=runs,
        assumptions=assumptions_of([run.record for run in runs]),
        **record,
    )
    if not converged:
        raise ConvergenceError(f"The fit did not converge. {first.REMEDY}", result)
    return result


def _estimate(law: Law, evidence: Evidence, outcomes: list[Outcome]) -> Estimate:
    first = outcomes[0]
    estimate = evidence.estimate(law, first.solved.values)
    if first.CORRECTED:
        return estimate
    names = [*law.unknowns, WALL_FRICTION]
    return estimate.moved_to(
        {name: float(np.mean([o.trained_with[name] for o in outcomes])) for name in names}
    )


def _run(flow: xr.Dataset, outcome: Outcome, own: Estimate, joint: Estimate, index: int) -> Run:
    law, reconstruction = outcome.solved.problem.unknowns.law, _reconstruction(outcome, own)
    names = [*law.parameters, *(own.unknowns.keys() & {WALL_FRICTION})]
    findings = judge(own, names, checks_of_run(outcome))
    record = record_of_run(flow, outcome.solved, reconstruction, findings, joint, index)
    return Run(reconstruction, grains_of(flow), unit_names(flow), record)


def _reconstruction(outcome: Outcome, estimate: Estimate) -> Reconstruction:
    solved, problem = outcome.solved, outcome.solved.problem
    grids = np.zeros((4, *solved.region.inside.shape), np.float32)
    per_frame = solved.frames, solved.stresses(), pressure_deviations(solved, estimate)
    for index, (frame, stress, deviation) in enumerate(zip(*per_frame, strict=True)):
        inside, correction = solved.region.inside[index], stress - frame.flow.value[2:]
        if not outcome.CORRECTED:
            correction, deviation = 0 * correction, np.hypot(deviation, correction[0])
        grids[:, index, inside] = np.vstack([correction, deviation])
        grids[:, index] = nearest_filled(grids[:, index], inside)
    gain = np.exp(solved.values["velocity"] * outcome.CORRECTED)
    amplitude = outcome.scaling.amplitude.copy()
    amplitude[:2] *= gain
    return Reconstruction(
        outcome.network,
        outcome.scaling._replace(amplitude=amplitude),
        problem.seen.scales,
        problem.constants,
        problem.flowing_rate * gain,
        solved.region,
        grids[:3],
        outcome.CORRECTED,
        grids[3],
    )
