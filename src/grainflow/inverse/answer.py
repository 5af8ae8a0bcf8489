"""From evidence about the curve to a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grainflow.inverse.result import Result
from grainflow.physics.laws import Law, name_of
from grainflow.uncertainty.budget import budget_of
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.evidence import Evidence
from grainflow.uncertainty.rheology import advice_on, curve_of
from grainflow.uncertainty.rivals import applicability, rivals_of, shape_check
from grainflow.uncertainty.verdicts import Check, judge


def answer(
    law: Law,
    evidence: Evidence,
    estimate: Estimate,
    inertial: np.ndarray,
    visited: Sequence[float],
    checks: list[Check],
    of_law: Sequence[Check] = (),
    **rest: Any,
) -> Result:
    """`inertial` samples the I of the data, and `rest` holds the result's remaining fields.

    Other laws are compared if the `checks` pass, whatever those `of_law` say.
    """
    fitted = law.at(estimate.values)
    checks = [*checks, *applicability(fitted)]
    rivals = []
    if all(check.passed for check in checks):
        rivals = rivals_of(law, evidence, np.percentile(inertial, [10, 90]).tolist())
        checks.append(shape_check(law, rivals))
    checks += of_law
    names = [*law.parameters, *(estimate.unknowns.keys() & {"wall_friction"})]
    findings = judge(estimate, names, checks)
    return Result(
        parameters=findings,
        correlations=estimate.correlations(names),
        checks=checks,
        advice=advice_on(findings, checks, visited),
        law_name=name_of(law),
        curve=curve_of(law, estimate, visited),
        visited=(float(visited[0]), float(visited[1])),
        rivals=rivals,
        budget=budget_of(law, estimate, inertial),
        ill_posed_share=float(np.mean(fitted.growth(np.maximum(inertial, 1e-9)) > 0)),
        **rest,
    )
