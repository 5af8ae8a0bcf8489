"""`segregate`: from settings to a result."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from grainflow.errors import ConvergenceError, InputError
from grainflow.io.inputs import inputs_of
from grainflow.physics.layers import Heap
from grainflow.progress import Watcher
from grainflow.segregation.classical import labelled, settling_time, solve_classically, stops_of
from grainflow.segregation.problem import Problem, problem_of
from grainflow.segregation.result import Segregation, degree_of
from grainflow.segregation.settings import Settings, settings_of
from grainflow.solvers.marching import centres
from grainflow.uncertainty.verdicts import Check


def segregate(*, watch: Watcher | None = None, **settings: Any) -> Segregation:
    """How a mixture separates in a column or on a heap. `settings` are those of `Settings`."""
    given = settings_of(settings)
    problem = problem_of(given)
    if problem.closure.unknowns:
        raise InputError("The model has unknowns. Give them values, or use fit_segregation.")
    result = result_of(problem, given, solve_classically(problem))
    mixture = problem.layer.mixture
    # A pure species has no logit for a network to learn, and nothing to solve.
    if given.solver == "classical" or mixture.mean_large in (0, 1):
        return result

    from grainflow.segregation.training import solve_by_pinn  # JAX takes a second to load

    c, history = solve_by_pinn(problem, given, watch)
    gap = Check(
        "classical solver",
        float(np.nan_to_num(np.abs(c - result.c.values).max(), nan=1)),
        _tolerance(problem, given),
        "largest difference in c from the classical solution, which training never saw",
        "Use --solver classical",
    )
    result = replace(
        result_of(problem, given, c), checks=[gap], history=history, converged=gap.passed
    )
    if not gap.passed:
        raise ConvergenceError(
            f"The PINN did not converge: c is off by {gap.value:.2g}. {gap.remedy}.", result
        )
    return result


def _tolerance(problem: Problem, given: Settings) -> float:
    if given.recipe == "paper":
        return 0.05
    if problem.steady:
        return 2e-3
    return 1e-2 if problem.layer.CLOSED else 3e-2  # a heap's front crosses the bed at a slant


def result_of(problem: Problem, given: Settings, c: np.ndarray) -> Segregation:
    layer, closure = problem.layer, problem.closure
    heap = isinstance(layer, Heap)
    rows = np.atleast_2d(c)
    middle = len(rows) // 2 if heap else -1
    inside = np.interp(centres(200), np.linspace(0, 1, rows.shape[1]), rows[middle]).clip(0, 1)
    at = layer.local(
        inside, layer.height * centres(200), stops_of(problem)[middle] if heap else 0.0
    )
    notes = [] if layer.mixture.alike else closure.outside_range(at)
    if visited := problem.measured_inertial:
        beyond = np.mean((at.inertial < visited[0]) | (at.inertial > visited[1]))
        notes += [f"The fitted rheology is extrapolated in {beyond:.0%} of the layer."] * bool(
            beyond
        )
    settings = {name: value for name, value in vars(layer).items() if np.isscalar(value)}
    settings |= vars(layer.mixture) | {
        "slope": float(np.degrees(layer.slope)),
        "until": problem.until,
    }
    settings |= {"flow": type(layer).__name__, "model": type(closure).__name__} | closure.parameters
    settings |= {
        "diffusion_at": closure.diffusion_at,
        "solver": given.solver,
        "recipe": given.recipe,
        "seed": given.seed,
    }
    return Segregation(
        c=labelled(problem, c),
        degree=float(degree_of(rows[:, 0] if heap else rows[-1], layer.mixture.mean_large)),
        notes=notes,
        reading=list(problem.reading),
        inputs=inputs_of(vars(given)),
        timer=partial(settling_time, problem),
        settings={name: value for name, value in settings.items() if value is not None},
    )
