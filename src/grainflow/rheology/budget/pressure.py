"""The standard deviation of the reconstructed pressure."""

from collections.abc import Mapping

import numpy as np

from grainflow.physics.fields import length
from grainflow.rheology.stress.reduction import column_changes
from grainflow.rheology.stress.solve import StressSolution
from grainflow.tuning import TUNING
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.least_squares import jacobian


def pressure_deviations(solution: StressSolution, estimate: Estimate) -> list[np.ndarray]:
    """At each frame's points, from the parameters, the misfit, the closure and the weight.

    sd^2 = y^2 J S J^T + a^2 (usual misfit^2 + (m misfit)^2) + (b (1 - m)^2 mu p)^2 + (e p)^2
    """
    problem, stated, tuning = solution.problem, solution.problem.deviations, TUNING.budget

    def columns(values: Mapping[str, float]) -> np.ndarray:
        return column_changes(problem, solution.values, solution.values | dict(values))

    slopes = jacobian(columns, estimate.values, estimate.unknowns)
    variances, axes = np.linalg.eigh(slopes @ estimate.covariance @ slopes.T)
    principal = axes * np.sqrt(np.maximum(variances, 0))
    weight = np.linalg.norm([stated["packing"], stated["scale"], solution.values["scale"]])
    usual = solution.typical(length(solution.gather("misfit")))
    mu = float(solution.law(solution.inertial_percentiles([10]))[0])
    deviations = []
    for frame in solution.frames:
        pressure = np.abs(frame.stress.p)
        parts = [
            frame.yielding[: frame.count] * np.linalg.norm(frame.pressures_for(principal), axis=1),
            tuning.pressure_per_misfit * np.hypot(usual, frame.mobility * length(frame.misfit)),
            tuning.pressure_at_rest * (1 - frame.mobility) ** 2 * mu * pressure,
            weight * pressure,
        ]
        deviations.append(np.linalg.norm(parts, axis=0))
    return deviations
