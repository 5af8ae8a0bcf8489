"""Fits one law to several layers, and to any other runs, by Gauss-Newton."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from grainflow.errors import InputError
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.laws import Law, name_of
from grainflow.physics.laws.fluidity import AMPLITUDE, Fluidity
from grainflow.physics.parameters import Parameter, Unknown
from grainflow.rheology.budget.joint import pool_runs, run_suffix
from grainflow.rheology.layers.problem import LayerProblem
from grainflow.rheology.layers.reduction import LayerSolution, list_priors
from grainflow.solvers.fluidity import rises
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals, Prior
from grainflow.uncertainty.least_squares import minimise

_TUNING = TUNING.layers
_SHARES = 0.5 ** np.arange(8)
"""Of a step, which is halved until it gains."""


class SolvedLayers(NamedTuple):
    solutions: list[LayerSolution]
    settled: bool
    non_local: bool
    """Whether a local law misses the profiles, and a non-local one does better."""


def solve_layers(
    problems: Sequence[LayerProblem], law: Law, others: Sequence[CurveResiduals]
) -> SolvedLayers:
    """Real grains creep, which would bend a local law. If they show it, A is fitted beside it."""
    start = _start_from_slopes(problems, law.local)
    if not rises(law.local.at(start)):
        raise InputError(
            f"Under --law {name_of(law)} no stress sets a steady speed. Choose a law that "
            "rises with I."
        )
    local = _descend(problems, law.local, others, start, 0.0, granular=False, corrected=False)
    asked = isinstance(law, Fluidity)
    if not (asked or any(solution.excess for solution in local.solutions)):
        return local
    # A user of the non-local law states the model, and so its wall friction is taken as given.
    amplitude = law.A if isinstance(law, Fluidity) else Fluidity().A
    fluid = _descend(problems, law.local, others, start, amplitude, True, corrected=not asked)
    before, after = (np.concatenate([s.misfit for s in one.solutions]) for one in (local, fluid))
    gain = (before @ before - after @ after) / max(np.mean(after**2), 1)
    non_local = bool(gain > _TUNING.non_local)
    return fluid._replace(non_local=non_local) if asked or non_local else local


def _start_from_slopes(problems: Sequence[LayerProblem], law: Law) -> dict[str, float]:
    """Each unknown is drawn faintly to its usual value, since a few points fix few."""
    inertial, mu = np.hstack([problem.rough_points() for problem in problems])

    def residuals(values: Mapping[str, float]) -> np.ndarray:
        pulls = [values[k] / one.start - 1 for k, one in law.unknowns.items() if one.start]
        return np.append(law.at(values)(inertial) - mu, _TUNING.start_pull * np.array(pulls))

    return minimise(residuals, Coordinates.of(law))


def _descend(
    problems: Sequence[LayerProblem],
    law: Law,
    others: Sequence[CurveResiduals],
    values: dict[str, float],
    amplitude: Parameter,
    granular: bool,
    corrected: bool,
) -> SolvedLayers:
    shared, (least, most) = {}, (0.0, np.inf)
    if isinstance(amplitude, Unknown):
        least, most = max(amplitude.bounds[0], _TUNING.least_amplitude), amplitude.bounds[1]
        shared = {AMPLITUDE: Prior(amplitude.start, _TUNING.any_amplitude * len(problems) ** 0.5)}
    solutions, given = [], {} if isinstance(amplitude, Unknown) else {AMPLITUDE: amplitude}
    for problem in problems:
        priors = list_priors(problem, granular, corrected) | shared
        own = given | {name: prior.mean for name, prior in priors.items()}
        solutions.append(LayerSolution(problem, law.at(values), values | own, priors))

    def cost(trial: Sequence[LayerSolution], weights: Sequence[float]) -> float:
        beside = sum(one.least_misfit(trial[0].law) for one in others)
        return beside + sum(map(LayerSolution.cost, trial, weights, strict=True))

    for _ in range(_TUNING.passes):
        weights, now = [one.weight for one in solutions], solutions[0].values
        found = pool_runs([one.linearise() for one in solutions] + [*others]).minimise(law, now)
        if shared:
            found[AMPLITUDE] = float(
                np.clip(found[AMPLITUDE], max(least, now[AMPLITUDE] / 2), most)
            )
        before = cost(solutions, weights)
        for share in _SHARES:
            trial = [_step(one, law, found, index, share) for index, one in enumerate(solutions)]
            if (gain := before - cost(trial, weights)) > 0:
                solutions = trial
                break
        if not gain > _TUNING.still:  # pyright: ignore[reportPossiblyUnboundVariable]
            return SolvedLayers(solutions, True, False)
    return SolvedLayers(solutions, False, False)


def _step(
    solution: LayerSolution, law: Law, found: Mapping[str, float], run: int, share: float
) -> LayerSolution:
    """This `share` of the way to the values that were `found` for all runs together."""
    aims = {name: found[name] for name in law.unknowns}
    aims |= {name: found[run_suffix(name, run)] for name in solution.priors}
    moved = {k: solution.values[k] + share * (aim - solution.values[k]) for k, aim in aims.items()}
    return solution.move_to(law, solution.values | moved)
