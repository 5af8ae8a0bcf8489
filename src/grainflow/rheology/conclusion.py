"""Steps 3 and 4 for all runs together: one law, its errors and its checks."""

from dataclasses import replace
from typing import Any

import numpy as np

from grainflow.errors import ConvergenceError
from grainflow.physics.laws import Law
from grainflow.rheology.budget.joint import add_spread, pool_runs
from grainflow.rheology.checks.steps import check_agreement, worst_of
from grainflow.rheology.result.assembly import assemble_result
from grainflow.rheology.result.assumptions import list_assumptions
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.run import SolvedRun
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.verdicts import Check, all_passed


def conclude(law: Law, runs: list[SolvedRun], **record: Any) -> RheologyResult:
    """`record` fills the rest of the result."""
    each, groups = [run.evidence for run in runs], list(dict.fromkeys(run.group for run in runs))
    residuals, inertial = pool_runs([one.residuals for one in each]), [one.inertial for one in each]
    inertial, estimate = np.concatenate(inertial), groups[0].estimate(residuals)
    if all_passed(checks := worst_of([run.checks for run in runs])):
        ranges = [list(group.check_range(residuals, inertial)) for group in groups]
        checks += max(ranges, key=all_passed)
    if runs[1:]:
        residuals, spread = add_spread(law.local, residuals, estimate.values, each)
        estimate = groups[0].estimate(residuals)
        checks += [check_agreement(spread)] * all_passed(checks)
    moving = [group for group in groups if not group.converged(all_passed(checks))]
    for group in moving[:1]:
        checks.insert(
            0, Check("convergence", 1, 0, "the estimates were still moving", group.remedy)
        )

    fitted = [run.summarise(estimate, index) for index, run in enumerate(runs)]
    shown = {name: value for group in groups for name, value in group.shown.items()}
    if groups[1:]:  # the layers' own points would leave out the fields'
        del shown["points"]
    result = assemble_result(
        law,
        residuals,
        _with_parameters_of(law, estimate),
        inertial,
        np.percentile(inertial, [1, 99]).tolist(),  # of percentiles, so about the 2nd and the 98th
        checks,
        converged=not moving,
        runs=fitted,
        assumptions=list_assumptions([run.record for run in fitted]),
        **shown | record,
    )
    if moving:
        raise ConvergenceError(f"The fit did not converge. {moving[0].remedy}", result)
    return result


def _with_parameters_of(law: Law, estimate: Estimate) -> Estimate:
    """A non-local amplitude is fitted beside the curve, and so without its bounds."""
    unknowns = estimate.unknowns | law.unknowns
    return replace(estimate, values=law.parameters | estimate.values, unknowns=unknowns)
