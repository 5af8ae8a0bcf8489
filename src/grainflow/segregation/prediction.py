"""`segregate`: from settings to a result."""

from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from grainflow.apparatus.layers import Heap
from grainflow.errors import ConvergenceError, InputError
from grainflow.io.inputs import inputs_of
from grainflow.keywords import SegregationKeywords
from grainflow.progress import Watcher
from grainflow.segregation.classical import labelled, settling_time, solve_classically, stops_of
from grainflow.segregation.problem import SegregationProblem, problem_of
from grainflow.segregation.result import SegregationResult, degree_of
from grainflow.segregation.settings import SegregationSettings, settings_of
from grainflow.solvers.marching import centres
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check


def segregate(
    *, watch: Watcher | None = None, **settings: Unpack[SegregationKeywords]
) -> SegregationResult:
    """How a mixture separates in a column or on a heap.

    Parameters
    ----------
    watch
        Called with the progress of a PINN.
    **settings
        The grains, the flow and the model, as `grainflow segregate --help` lists them.
    """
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


def _tolerance(problem: SegregationProblem, given: SegregationSettings) -> float:
    steady, transient, heap, paper = TUNING.segregation_networks.tolerances
    if given.recipe == "paper":
        return paper
    return steady if problem.steady else transient if problem.layer.CLOSED else heap


def result_of(
    problem: SegregationProblem, given: SegregationSettings, c: np.ndarray
) -> SegregationResult:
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
        "overburden": layer.apparatus.lid.pressure if layer.apparatus.lid else 0.0,
        "slope": float(np.degrees(layer.apparatus.slope)),
        "until": problem.until,
    }
    settings |= {"flow": type(layer).__name__, "model": type(closure).__name__} | closure.parameters
    settings |= {
        "diffusion_at": closure.diffusion_at,
        "solver": given.solver,
        "recipe": given.recipe,
        "seed": given.seed,
    }
    return SegregationResult(
        c=labelled(problem, c),
        degree=float(degree_of(rows[:, 0] if heap else rows[-1], layer.mixture.mean_large)),
        notes=notes,
        flow=layer,
        reading=list(problem.reading),
        inputs=inputs_of(vars(given)),
        timer=partial(settling_time, problem),
        settings={name: value for name, value in settings.items() if value is not None},
    )
