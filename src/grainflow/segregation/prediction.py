"""`segregate`: from settings to a result."""

from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np
import xarray as xr

from grainflow.apparatus.layers import Heap
from grainflow.errors import ConvergenceError, InputError
from grainflow.io.inputs import inputs_of
from grainflow.keywords import SegregationKeywords
from grainflow.physics.closures import Closure
from grainflow.progress import Watcher
from grainflow.segregation.band import with_band
from grainflow.segregation.classical import labelled, settling_time, solve_classically, stops_of
from grainflow.segregation.grains import lists_sizes
from grainflow.segregation.measures import degree_of, in_samples, relative_deviations, shares_in
from grainflow.segregation.models import settings_in
from grainflow.segregation.problem import SegregationProblem, problem_of
from grainflow.segregation.result import SegregationResult
from grainflow.segregation.samples import sample_of
from grainflow.segregation.settings import SegregationSettings, settings_of
from grainflow.settings import drop_unset
from grainflow.solvers.marching import centres
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check

_PROBES = 200
"""Heights at which the closure's tested range is looked at."""


def segregate(
    *, watch: Watcher | None = None, **settings: Unpack[SegregationKeywords]
) -> SegregationResult:
    """How a mixture separates in a column, along a chute, on a heap or in any plane flow.

    Parameters
    ----------
    watch
        Called with the progress of a PINN or of a plane flow.
    **settings
        The grains, the flow and the model, as `grainflow segregate --help` lists them.
    """
    given = settings_of(settings)
    if given.vary is None and given.rsd_limit is None:
        return _predict(given, watch)

    from grainflow.segregation.design import search

    return search(given, _predict)


def _predict(given: SegregationSettings, watch: Watcher | None = None) -> SegregationResult:
    if given.flow is not None:
        from grainflow.segregation.plane.prediction import predict_in_plane

        return replace(predict_in_plane(given, watch), inputs=inputs_of(vars(given)))
    problem = problem_of(given)
    if problem.closure.unknowns:
        raise InputError("The model has unknowns. Give them values, or use fit_segregation.")
    c = solve_classically(problem)
    # A pure species has no logit for a network to learn, and nothing to solve.
    trained = given.solver == "pinn" and problem.layer.mixture.fractions.max() < 1
    result = _by_pinn(problem, given, c, watch) if trained else result_of(problem, given, c)

    def roughly(closure: Closure) -> SegregationResult:
        changed = replace(problem, closure=closure)
        return result_of(changed, given, solve_classically(changed, rough=True))

    return with_band(result, problem.closure, roughly)


def _by_pinn(
    problem: SegregationProblem,
    given: SegregationSettings,
    classical: np.ndarray,
    watch: Watcher | None,
) -> SegregationResult:
    from grainflow.segregation.training import solve_by_pinn  # JAX takes a second to load

    tries, (aim, limit) = [], _allowed_errors(problem, given)
    for c, history in solve_by_pinn(problem, given, watch):
        gap = Check(
            "classical solver",
            float(np.nan_to_num(np.abs(c - classical).max(), nan=1)),
            limit,
            "largest difference in c from the classical solution, which training never saw",
            "Use --solver classical",
        )
        result = result_of(problem, given, c)
        tries.append(replace(result, checks=[gap], history=history, converged=gap.passed))
        if gap.value <= aim:
            break
    best = min(tries, key=lambda result: result.checks[0].value)
    if not (gap := best.checks[0]).passed:
        raise ConvergenceError(
            f"The PINN did not converge: c is off by {gap.value:.2g}. {gap.remedy}.", best
        )
    return best


def _allowed_errors(problem: SegregationProblem, given: SegregationSettings) -> tuple[float, float]:
    tuning = TUNING.segregation_networks
    if given.recipe == "paper":
        return tuning.published
    if problem.steady:
        return tuning.steady
    return tuning.transient if problem.layer.CLOSED else tuning.heap


def result_of(
    problem: SegregationProblem, given: SegregationSettings, c: np.ndarray
) -> SegregationResult:
    layer, mixture = problem.layer, problem.layer.mixture
    named, heap = labelled(problem, c, lists_sizes(given)), isinstance(layer, Heap)
    shares = shares_in(mixture, c).reshape(len(mixture.sizes), -1, c.shape[-1])
    # What a chute delivers counts each height by its speed.
    weights = layer.capacity(named["z"].values) if layer.chute_length else None
    line, along = (shares[..., 0], "x") if heap else (shares[:, -1], "z")
    rsd = degrees = None
    if sample := sample_of(given, mixture, layer.packing):
        line_of_samples = in_samples(line, [sample.side / np.diff(named[along])[0]])
        rsd = float(
            relative_deviations(line_of_samples, weights, mixture.sizes, sample.volume).max()
        )
    if not (heap or problem.steady):
        degrees = xr.DataArray(degree_of(shares, weights), [named[named.dims[-2]]], name="degree")
    settings = {name: value for name, value in vars(layer).items() if np.isscalar(value)}
    settings |= {
        "overburden": layer.apparatus.lid.pressure if layer.apparatus.lid else 0.0,
        "slope": float(np.degrees(layer.apparatus.slope)),
        "until": problem.until,
        "flow": type(layer).__name__,
        "sample_size": given.sample_size,
    }
    settings |= settings_in(mixture, problem.closure)
    settings |= {"solver": given.solver, "recipe": given.recipe, "seed": given.seed}
    return SegregationResult(
        c=named,
        degree=float(degree_of(line, weights)),
        rsd=rsd,
        degrees=degrees,
        notes=_list_extrapolations(problem, shares),
        flow=layer,
        reading=list(problem.reading),
        inputs=inputs_of(vars(given)),
        timer=partial(settling_time, problem),
        settings=drop_unset(settings),
    )


def _list_extrapolations(problem: SegregationProblem, shares: np.ndarray) -> list[str]:
    """At the end, or halfway down a heap. `shares` are (sizes, stops, heights)."""
    layer, heights = problem.layer, centres(_PROBES)
    stop = -1 if layer.CLOSED else shares.shape[1] // 2
    known = np.linspace(0, 1, shares.shape[2])
    inside = np.array([np.interp(heights, known, one[stop]) for one in shares]).clip(0, 1)
    at = layer.mixed(
        inside, layer.height * heights, 0.0 if layer.CLOSED else stops_of(problem)[stop]
    )
    notes = [] if layer.mixture.alike else problem.closure.outside_range(at)
    if visited := problem.measured_inertial:
        beyond = np.mean((at.inertial < visited[0]) | (at.inertial > visited[1]))
        notes += [f"The fitted rheology is extrapolated in {beyond:.0%} of the layer."] * bool(
            beyond
        )
    return notes
