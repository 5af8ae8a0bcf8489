"""Fits fields: a network for each, whose stages alternate with the stress solve."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import xarray as xr

from grainflow.data.layout import fingerprint
from grainflow.data.observations import observations_of
from grainflow.physics.laws import Law
from grainflow.physics.parameters import Unknown
from grainflow.pinn.loop import Training, train
from grainflow.pinn.together import together
from grainflow.progress import Watcher
from grainflow.rheology.budget.inputs import deviations_of
from grainflow.rheology.budget.joint import PERCENTILES, Evidence
from grainflow.rheology.budget.systematic import add_systematic_errors
from grainflow.rheology.checks.steps import check_range, check_run
from grainflow.rheology.network.recipe import Recipe, TrainedRun, recipe_named
from grainflow.rheology.network.subsets import draw_by_shear
from grainflow.rheology.options import Options
from grainflow.rheology.problem import RheologyProblem, Unknowns
from grainflow.rheology.result.evidence import compare_profiles
from grainflow.rheology.result.summary import summarise_run
from grainflow.rheology.run import Group, SolvedRun
from grainflow.store.checkpoint import Checkpoint, drop_checkpoints
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.estimate import Estimate

_WALL_FRICTIONS = 0.0, 2.0


def fit_fields(
    flows: Mapping[int, xr.Dataset],
    law: Law,
    options: Options,
    checkpoints: Path | None,
    resume: bool,
    watch: Watcher | None,
) -> dict[int, SolvedRun]:
    """`flows` are keyed by their places among all runs."""
    recipe, jobs = recipe_named(options.recipe), []
    plans = {n: recipe.plan(pose_problem(one, law, options), options) for n, one in flows.items()}
    job = law, options.recipe, options.seed, options.epochs, options.points
    if checkpoints and not resume:
        drop_checkpoints(checkpoints)
    for number, plan in plans.items():
        identity = repr((fingerprint(flows[number]), *job))
        place = checkpoints and Checkpoint(checkpoints, str(number + 1), identity, recipe.migrate)
        jobs.append(partial(train, plan, options.seed, place))
    return solved_fields(recipe, flows, dict(zip(plans, together(jobs, watch), strict=True)))


def pose_problem(flow: xr.Dataset, law: Law, options: Options) -> RheologyProblem:
    observations, friction = observations_of(flow), flow.attrs.get("wall_friction", 0.0)
    if options.points:
        observations = draw_by_shear(observations, options.points, options.seed)
    unknown = Unknown(TUNING.network.wall_friction_start, _WALL_FRICTIONS)
    unknowns = Unknowns(law, unknown if friction == "fit" else friction)
    return RheologyProblem(observations, unknowns, deviations_of(options.uncertainty, flow))


def solved_fields(
    recipe: Recipe, flows: Mapping[int, xr.Dataset], trainings: Mapping[int, Training]
) -> dict[int, SolvedRun]:
    runs: dict[int, TrainedRun] = {n: one.review.findings for n, one in trainings.items()}
    history = [{"run": n} | row for n, done in trainings.items() for row in done.history]
    group = Group(
        partial(_estimate_law, recipe, list(runs.values())),
        partial(recipe.converged, all(one.review.converged for one in trainings.values())),
        recipe.remedy,
        lambda residuals, inertial: [check_range(residuals, inertial)],
        {"history": history, "profiles": compare_profiles(runs[min(runs)])},
    )
    solved = {}
    for number, run in runs.items():
        residuals, checks = add_systematic_errors(run, recipe), check_run(run)
        estimate = partial(_estimate_law, recipe, [run])
        evidence = Evidence(residuals, run.solution.inertial_percentiles(PERCENTILES), estimate)
        summarise = partial(summarise_run, flows[number], run, estimate(residuals), checks, recipe)
        solved[number] = SolvedRun(evidence, checks, summarise, group)
    return solved


def _estimate_law(
    recipe: Recipe, runs: Sequence[TrainedRun], residuals: CurveResiduals
) -> Estimate:
    """What the recipe reports, from the `residuals` of these runs."""
    first = runs[0].solution
    return recipe.report(residuals.estimate(first.problem.unknowns.law, first.values), runs)
