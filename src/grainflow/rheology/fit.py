"""`fit`: from flows to a result, through the four steps of the method."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import xarray as xr

from grainflow.data.layout import conditions_of, fingerprint, notes_of, source_of
from grainflow.data.observations import observations_of
from grainflow.errors import ConvergenceError, InputError
from grainflow.io.inputs import inputs_of
from grainflow.io.preparation import prepare
from grainflow.keywords import FitKeywords
from grainflow.physics.laws import Law, name_of, resolve_law
from grainflow.physics.parameters import Unknown
from grainflow.pinn.loop import Training, train
from grainflow.progress import Watcher
from grainflow.rheology.budget.inputs import deviations_of
from grainflow.rheology.budget.joint import add_spread, estimate_law, pool_runs
from grainflow.rheology.budget.systematic import add_systematic_errors
from grainflow.rheology.checks.steps import check_agreement, check_range, check_run, worst_of
from grainflow.rheology.network.recipe import Recipe, TrainedRun, recipe_named
from grainflow.rheology.network.subsets import draw_by_shear
from grainflow.rheology.options import Options
from grainflow.rheology.problem import RheologyProblem, Unknowns
from grainflow.rheology.result.assembly import assemble_result
from grainflow.rheology.result.assumptions import list_assumptions
from grainflow.rheology.result.evidence import compare_profiles
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.result.summary import summarise_run
from grainflow.settings import build_settings, drop_unset, pop_settings
from grainflow.store.checkpoint import Checkpoint, drop_checkpoints
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check, all_passed

type Source = xr.Dataset | str | PathLike[str]
_WALL_FRICTIONS = 0.0, 2.0


def fit(
    flow: Source | Sequence[Source],
    law: Law | str | None = None,
    *,
    checkpoints: str | PathLike[str] | None = None,
    resume: bool = True,
    watch: Watcher | None = None,
    **settings: Unpack[FitKeywords],
) -> RheologyResult:
    """Identify a friction law and reconstruct the pressure.

    Parameters
    ----------
    flow
        A Dataset or a path. Several are runs of one material, and are fitted jointly.
    law
        A law, or its name. Its parameters without a value are fitted. By default, `MuI()`.
    checkpoints
        A folder in which training saves itself.
    resume
        Whether to continue from what that folder holds, or to start again.
    watch
        Called with the progress.
    **settings
        The experiment's conditions and the fit's options, as `grainflow fit --help` lists them.
    """
    law, conditions = resolve_law(law), dict[str, Any](settings)
    options = build_settings(Options, pop_settings(conditions, Options), "A fit").resolve()
    sources: Any = flow if isinstance(flow, list | tuple) else [flow]
    flows = [prepare(source, watch=watch, **conditions) for source in sources]
    unknowns, recipe = _list_unknowns(law, flows), recipe_named(options.recipe)
    plans = [recipe.plan(pose_problem(one, unknowns, options), options) for one in flows]

    hashes = [fingerprint(one) for one in flows]
    job = law, options.recipe, options.seed, options.epochs, options.points
    places = [
        Checkpoint(Path(checkpoints), str(number), repr((digest, *job))) if checkpoints else None
        for number, digest in enumerate(hashes, 1)
    ]
    if checkpoints and not resume:
        drop_checkpoints(Path(checkpoints))
    # Steps 1 and 2 alternate: each stage of training ends in a stress solve.
    trainings = [train(p, options.seed, at, watch) for p, at in zip(plans, places, strict=True)]

    named = {"data": [source_of(one) for one in flows], "law": name_of(law)}
    joint = hashlib.sha256("".join(hashes).encode()).hexdigest() if hashes[1:] else hashes[0]
    return conclude(
        recipe,
        flows,
        trainings,
        settings=named | drop_unset(vars(options) | conditions) | conditions_of(flows[0]),
        input_hash=joint,
        reading=list(dict.fromkeys(note for one in flows for note in notes_of(one))),
        inputs=inputs_of(conditions | named),
    )


def pose_problem(flow: xr.Dataset, unknowns: Unknowns, options: Options) -> RheologyProblem:
    observations = observations_of(flow)
    if options.points:
        observations = draw_by_shear(observations, options.points, options.seed)
    return RheologyProblem(observations, unknowns, deviations_of(options.uncertainty, flow))


def conclude(
    recipe: Recipe, flows: list[xr.Dataset], trainings: list[Training], **record: Any
) -> RheologyResult:
    """Steps 3 and 4. The lists have an entry for each run, and `record` fills the result's rest."""
    runs: list[TrainedRun] = [training.review.findings for training in trainings]
    each = [add_systematic_errors(run, recipe) for run in runs]
    own = [estimate_law(recipe, one, [run]) for one, run in zip(each, runs, strict=True)]
    residuals, estimate = pool_runs(each), own[0]

    own_checks = list(map(check_run, runs))
    inertial = np.concatenate([run.solution.inertial_percentiles(range(1, 100)) for run in runs])
    if all_passed(checks := worst_of(own_checks)):
        checks.append(check_range(residuals, inertial))
    if runs[1:]:
        residuals, spread = add_spread(recipe, residuals, each, runs)
        estimate = estimate_law(recipe, residuals, runs)
        checks += [check_agreement(spread)] * all_passed(checks)
    settled = all(training.review.converged for training in trainings)
    if not (converged := recipe.converged(settled, all_passed(checks))):
        checks.insert(
            0, Check("convergence", 1, 0, "the estimates were still moving", recipe.remedy)
        )

    parts = zip(flows, runs, own, own_checks, strict=True)
    fitted = [summarise_run(*part, recipe, estimate, index) for index, part in enumerate(parts)]
    result = assemble_result(
        runs[0].solution.problem.unknowns.law,
        residuals,
        estimate,
        inertial,
        np.percentile(inertial, [1, 99]).tolist(),  # of percentiles, so about the 2nd and the 98th
        checks,
        converged=converged,
        history=[{"run": i} | row for i, done in enumerate(trainings) for row in done.history],
        runs=fitted,
        profiles=compare_profiles(runs[0]),
        assumptions=list_assumptions([run.record for run in fitted]),
        **record,
    )
    if not converged:
        raise ConvergenceError(f"The fit did not converge. {recipe.remedy}", result)
    return result


def _list_unknowns(law: Law, flows: list[xr.Dataset]) -> Unknowns:
    frictions = {flow.attrs["wall_friction"] for flow in flows if "wall_gap" in flow.attrs}
    if len(frictions) > 1 or not flows:
        raise InputError("Give one or more runs, whose side walls have the same --wall-friction.")
    friction = frictions.pop() if frictions else 0.0
    unknown = Unknown(TUNING.network.wall_friction_start, _WALL_FRICTIONS)
    return Unknowns(law, unknown if friction == "fit" else friction)
