"""From an estimate of the law to a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grainflow.physics.laws import Law, name_of
from grainflow.rheology.budget.sources import itemise_errors
from grainflow.rheology.checks.rivals import check_applicability, check_shape, compare_laws
from grainflow.rheology.problem import WALL_FRICTION
from grainflow.rheology.result.curve import advise, tabulate_curve
from grainflow.rheology.result.evidence import bin_friction, vary_fixed_I0
from grainflow.rheology.result.result import RheologyResult
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.verdicts import Check, all_passed, judge


def reported_names(law: Law, estimate: Estimate) -> list[str]:
    return [*law.parameters, *(estimate.unknowns.keys() & {WALL_FRICTION})]


def assemble_result(
    law: Law,
    residuals: CurveResiduals,
    estimate: Estimate,
    inertial: np.ndarray,
    visited: Sequence[float],
    checks: list[Check],
    of_law: Sequence[Check] = (),
    **rest: Any,
) -> RheologyResult:
    """`inertial` samples the I of the data, and `rest` holds the result's remaining fields.

    Other laws are compared if the `checks` pass, whatever those `of_law` say.
    """
    stated, law = law, law.local
    fitted, rivals = law.at(estimate.values), []
    checks = [*checks, *check_applicability(fitted)]
    if all_passed(checks):
        rivals = compare_laws(law, residuals, np.percentile(inertial, [10, 90]).tolist())
        checks.append(check_shape(law, rivals))
    checks += of_law
    names = reported_names(stated, estimate)
    findings = judge(estimate, names, checks)
    if rest.get("runs") and rivals:
        rest["points"] = rest.get("points") or bin_friction(law, residuals, estimate, visited)
        rest["fixed_I0"] = vary_fixed_I0(law, residuals, estimate)
    return RheologyResult(
        parameters=findings,
        correlations=estimate.correlations(names),
        checks=checks,
        advice=advise(findings, checks, visited),
        law_name=name_of(stated),
        curve=tabulate_curve(law, estimate, visited),
        visited=(float(visited[0]), float(visited[1])),
        rivals=rivals,
        budget=itemise_errors(stated, estimate, inertial),
        ill_posed_share=float(np.mean(fitted.growth(np.maximum(inertial, 1e-9)) > 0)),
        **rest,
    )
