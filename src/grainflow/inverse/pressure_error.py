"""The standard deviation of the reconstructed pressure."""

from collections.abc import Mapping

import numpy as np

from grainflow.inverse.direct import Solved, column_changes
from grainflow.physics.flow import length
from grainflow.uncertainty.estimate import Estimate, jacobian

_PER_MISFIT = 3.0
"""A misfit of the law shows only a part of the stress's error, since the rest balances itself."""

_CLOSURE = 0.3
"""At rest, the error in p over mu p, which bounds the stress that the closure has to guess."""


def pressure_deviations(solved: Solved, estimate: Estimate) -> list[np.ndarray]:
    """At each frame's points: from the parameters, the misfit, the closure and the weight."""
    problem, stated = solved.problem, solved.problem.deviations

    def columns(values: Mapping[str, float]) -> np.ndarray:
        return column_changes(problem, solved.values, solved.values | dict(values))

    slopes = jacobian(columns, estimate.values, estimate.unknowns)
    variances, axes = np.linalg.eigh(slopes @ estimate.covariance @ slopes.T)
    draws = axes * np.sqrt(np.maximum(variances, 0))
    weight = np.linalg.norm([stated["packing"], stated["scale"], solved.values["scale"]])
    usual = solved.typical(length(solved.gathered("misfit")))
    mu = float(problem.unknowns.law.at(solved.values)(solved.visited((10,)))[0])
    deviations = []
    for frame in solved.frames:
        pressure, flows = np.abs(frame.stress[0]), frame.flows[: frame.count]
        parts = [
            flows * np.linalg.norm(frame.pressures_for(draws), axis=1),
            _PER_MISFIT * np.hypot(usual, frame.mobility * length(frame.misfit)),
            _CLOSURE * (1 - frame.mobility) ** 2 * mu * pressure,
            weight * pressure,
        ]
        deviations.append(np.linalg.norm(parts, axis=0))
    return deviations
