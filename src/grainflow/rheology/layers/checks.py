"""Whether a law explains a layer, and whether the layers hold more than one point of it."""

from collections.abc import Sequence

import numpy as np

from grainflow.rheology.layers.problem import LayerProblem
from grainflow.rheology.layers.reduction import LayerSolution
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check

_TUNING = TUNING.layers


def shows_shear(problem: LayerProblem) -> bool:
    """Whether the top half outruns the bottom half by more than the noise."""
    upper, lower = (part.mean() for part in np.array_split(problem.profile.speed, 2))
    error = 2 * np.linalg.norm(problem.noise) / len(problem.noise)
    return bool(upper - lower > _TUNING.least_shear * error)


def check_profile(solution: LayerSolution, source: str) -> Check:
    problem, squares = solution.problem, solution.misfit**2
    beyond = solution.excess / max(squares.mean(), 1)
    missed = float(np.sqrt(beyond * np.mean(squares * problem.noise**2)) / problem.span)
    return Check(
        "profile",
        missed,
        _TUNING.misfit,
        "error of the fitted profile beyond the noise, over the range of speeds",
        f"The law misses the profile of {source} by {missed:.0%} beyond its noise. Check each "
        "run's slope or loads, its side walls and any fixed parameter, and that it is steady.",
    )


def check_spread(solutions: Sequence[LayerSolution], point: str) -> Check:
    """`point` says what the layers do measure."""
    mu = np.concatenate([one.mu[one.flowing] for one in solutions])
    return Check(
        "range of friction",
        float(mu.min() / mu.max()),
        TUNING.checks.range_of_friction,
        "least stress ratio of the flowing grains, over the largest",
        f"A layer at one stress ratio holds one point of the curve: {point}. For the law, add "
        "runs at other slopes or loads, or fix all its parameters but one.",
    )
