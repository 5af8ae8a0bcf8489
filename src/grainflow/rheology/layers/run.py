"""Fits steady layers, all at once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from grainflow.data.layers import Profile
from grainflow.data.layout import source_of
from grainflow.errors import InputError
from grainflow.physics.laws import Law
from grainflow.rheology.budget.inputs import deviations_of
from grainflow.rheology.budget.joint import PERCENTILES, Evidence
from grainflow.rheology.layers.checks import check_profile, check_spread, shows_shear
from grainflow.rheology.layers.problem import LayerProblem
from grainflow.rheology.layers.reduction import LayerSolution
from grainflow.rheology.layers.solve import solve_layers
from grainflow.rheology.layers.summary import measure_points, summarise_layer
from grainflow.rheology.options import Options
from grainflow.rheology.problem import OWN_LEVEL
from grainflow.rheology.result.runs import Interval
from grainflow.rheology.run import Group, SolvedRun
from grainflow.threads import one_blas_thread
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.estimate import Z95

_REMEDY = "The law kept moving between the profiles. Check their conditions, or fix a parameter."


def fit_layers(
    layers: Mapping[int, tuple[xr.Dataset, Profile]],
    law: Law,
    options: Options,
    others: Sequence[CurveResiduals],
) -> dict[int, SolvedRun]:
    """`layers` are keyed by their places among all runs, and the `others` share their law."""
    problems = [_pose_problem(*layer, options) for layer in layers.values()]
    with one_blas_thread():
        solutions, settled, non_local = solve_layers(problems, law, others)
    points = measure_points(dict(zip(layers, solutions, strict=True)))
    estimate = partial(CurveResiduals.estimate, law=law.local, near=solutions[0].values)
    ranges = [check_spread(solutions, _describe(points))] * (len(law.local.unknowns) > 1)
    group = Group(
        estimate, lambda explained: settled or not explained, _REMEDY, lambda *_: ranges,
        {"points": points},
    )  # fmt: skip
    solved, widening = {}, _scatter_of_levels(solutions, len(law.local.unknowns))
    for (number, (flow, _)), solution in zip(layers.items(), solutions, strict=True):
        residuals = solution.linearise(errors=True)
        errors = {**residuals.systematic, OWN_LEVEL: widening * residuals.systematic[OWN_LEVEL]}
        inertial = solution.inertial_percentiles(PERCENTILES)
        solved[number] = SolvedRun(
            Evidence(replace(residuals, systematic=errors), inertial, estimate),
            [check_profile(solution, source_of(flow))],
            partial(summarise_layer, flow, solution, non_local),
            group,
        )
    return solved


def _pose_problem(flow: xr.Dataset, profile: Profile, options: Options) -> LayerProblem:
    through_wall = "wall_gap" in flow.attrs and "solid_fraction" not in flow
    deviations = deviations_of(options.uncertainty, flow)
    problem = LayerProblem(profile, flow.attrs, deviations, through_wall)
    if not (flow.attrs["slope"] or "lid_pressure" in flow.attrs):
        raise InputError(f"Nothing drives {source_of(flow)}. Give its --slope, or its lid's loads.")
    if not shows_shear(problem):
        raise InputError(
            f"The speed in {source_of(flow)} does not change with depth beyond its noise. Grains "
            "at rest, or in a plug, say nothing of the law: measure them while they shear."
        )
    return problem


def _scatter_of_levels(solutions: Sequence[LayerSolution], unknowns: int) -> float:
    """Birge's ratio, at least 1: how far the runs lie from one curve, over how far they should."""
    squares = sum(
        (one.values[OWN_LEVEL] / one.priors[OWN_LEVEL].deviation) ** 2 for one in solutions
    )
    return max(squares / max(len(solutions) - unknowns, 1), 1) ** 0.5


def _describe(points: xr.Dataset) -> str:
    mu, inertial = (
        Interval(float(np.mean(points[name])), Z95 * float(np.mean(points[error])))
        for name, error in (("mu", "error"), ("I", "I_error"))
    )
    return f"mu = {mu} at I = {inertial}"
