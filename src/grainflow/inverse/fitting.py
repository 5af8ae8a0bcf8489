"""`fit`: from flows to a result."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from grainflow.data import units
from grainflow.data.layout import fingerprint, source_of, unit_names
from grainflow.data.observations import observations_of
from grainflow.data.region import grains_of
from grainflow.errors import ConvergenceError, InputError
from grainflow.inverse.answer import answer
from grainflow.inverse.checks import checks_of
from grainflow.inverse.fast import fast_recipe
from grainflow.inverse.options import Options
from grainflow.inverse.outcome import Outcome
from grainflow.inverse.paper import paper_recipe
from grainflow.inverse.problem import SURFACE_OFFSET, Problem, Unknowns
from grainflow.inverse.reconstruction import Reconstruction
from grainflow.inverse.result import Result, Run
from grainflow.inverse.sampling import drawn_by_shear
from grainflow.inverse.systematics import with_systematics
from grainflow.io.preparing import prepare
from grainflow.physics.laws import Law, MuI, name_of
from grainflow.physics.parameters import Unknown
from grainflow.pinn.checkpoint import Checkpoint
from grainflow.pinn.loop import Training, Watcher, train
from grainflow.uncertainty.evidence import pooled
from grainflow.uncertainty.verdicts import Check

Source: TypeAlias = xr.Dataset | str | PathLike[str]

_UNCERTAIN = {
    "grain_diameter": "m",
    "packing": "",
    "scale": None,
    "frame_interval": None,
    "wall_gap": "m",
    "wall_friction": "",
    "slope": "rad",
}
"""Inputs that may be uncertain, with the unit of an absolute deviation where one can be given."""


def fit(
    flow: Source | Sequence[Source],
    law: Law | None = None,
    *,
    checkpoints: str | PathLike[str] | None = None,
    watch: Watcher | None = None,
    **settings: Any,
) -> Result:
    """Identify a friction law and reconstruct the pressure.

    `flow` is a Dataset or a path; several are runs of one material, fitted jointly. `settings` are
    those of `Options` and `Conditions`. Training is saved in the folder `checkpoints`, and
    continues from what it finds there. `watch` is called with the progress.
    """
    law = MuI() if law is None else law
    if not isinstance(law, Law):
        raise InputError(f"The law must be a Law such as gf.MuI(I0=0.3), not {law!r}.")
    options = Options(
        **{f.name: settings.pop(f.name) for f in fields(Options) if f.name in settings}
    )
    options.check()
    sources: Any = flow if isinstance(flow, list | tuple) else [flow]
    flows = [prepare(source, **settings) for source in sources]
    frictions = {one.attrs.get("wall_friction", 0.0) for one in flows}
    if len(frictions) != 1:
        raise InputError("Give one or more runs, all with the same --wall-friction.")
    friction = frictions.pop()
    unknowns = Unknowns(law, Unknown(0.2, (0.0, 2.0)) if friction == "fit" else friction)
    observed = [observations_of(one) for one in flows]
    if options.points:
        observed = [drawn_by_shear(seen, options.points, options.seed) for seen in observed]
    problems = [Problem(seen, unknowns) for seen in observed]
    stated = [_deviations(options.uncertainty, one) for one in flows]
    hashes = [fingerprint(one) for one in flows]

    trainings = []
    for index, problem in enumerate(problems):
        if options.recipe == "paper":
            recipe = paper_recipe(problem, options.seed, options.epochs)
        else:
            recipe = fast_recipe(problem, options.seed)
        job = repr(
            (hashes[index], law, options.recipe, options.seed, options.epochs, options.points)
        )
        checkpoint = (
            Checkpoint(Path(checkpoints, f"checkpoint-{index + 1}.npz"), job)
            if checkpoints
            else None
        )
        trainings.append(train(recipe, options.seed, checkpoint, watch))

    described = {name: value for name, value in flows[0].attrs.items() if name != "format_version"}
    asked = {k: v for k, v in (vars(options) | settings).items() if v is not None and v != ()}
    return _conclude(
        law,
        flows,
        trainings,
        stated,
        settings={"data": [source_of(one) for one in flows], "law": name_of(law)}
        | asked
        | described,
        input_hash=hashes[0]
        if len(flows) == 1
        else hashlib.sha256("".join(hashes).encode()).hexdigest(),
    )


def _conclude(
    law: Law,
    flows: list[xr.Dataset],
    trainings: list[Training],
    stated: list[dict[str, float]],
    **record: Any,
) -> Result:
    outcomes: list[Outcome] = [training.review.findings for training in trainings]
    evidence = pooled(list(map(with_systematics, outcomes, stated)), SURFACE_OFFSET)
    estimate = evidence.estimate(law, outcomes[0].solved.values)
    if not outcomes[0].corrected:
        names = outcomes[0].values.keys() - {SURFACE_OFFSET}
        estimate = estimate.moved_to(
            {n: float(np.mean([o.values[n] for o in outcomes])) for n in names}
        )
    inertial = np.concatenate(
        [outcome.solved.visited(tuple(range(1, 100))) for outcome in outcomes]
    )
    checks = checks_of(outcomes, evidence, inertial)
    # Data that the law cannot explain need not settle, and that is an answer.
    explained = all(check.passed for check in checks)
    settled = all(training.review.converged for training in trainings)
    # The published recipe has a fixed length, so a failed check mostly means too short a run.
    converged = (settled or not explained) if outcomes[0].corrected else (settled and explained)
    if not converged:
        remedy = (
            "Try another --seed"
            if outcomes[0].corrected
            else "Raise --epochs, or use --recipe fast"
        )
        checks.insert(
            0, Check("convergence", 1, 0, "the estimates were still moving", f"{remedy}.")
        )
    result = answer(
        law,
        evidence,
        estimate,
        inertial,
        np.percentile(inertial, [1, 99]).tolist(),
        checks,
        converged=converged,
        history=[{"run": i} | row for i, done in enumerate(trainings) for row in done.history],
        runs=[
            Run(Reconstruction.of(outcome), grains_of(flow), unit_names(flow))
            for outcome, flow in zip(outcomes, flows, strict=True)
        ],
        **record,
    )
    if not converged:
        raise ConvergenceError(f"The fit did not converge. {checks[0].remedy}", result)
    return result


def _deviations(given: Sequence[str] | Mapping[str, Any], flow: xr.Dataset) -> dict[str, float]:
    """Standard deviations of inputs: relative, but absolute for wall_friction and slope."""
    deviations = {}
    for typed, amount in units.assignments(given, "--uncertainty").items():
        name, label = typed.lower().replace("-", "_"), f"--uncertainty {typed}"
        if name not in _UNCERTAIN:
            raise InputError(f"{label} is not known. Choose from: {', '.join(_UNCERTAIN)}.")
        number, unit = units.split(amount, label)
        value, target = flow.attrs.get(name, 1.0), _UNCERTAIN[name]
        if number < 0 or value == "fit":
            raise InputError(f"{label} must be 0 or more, and belong to an input that is given.")
        if name == "slope":
            deviations[name] = math.radians(units.degrees(amount, label))
        elif unit == "%":
            deviations[name] = number / 100 * (value if name == "wall_friction" else 1)
        elif target is None or (unit and not unit_names(flow)):
            raise InputError(f"{label} takes a percentage here, such as {typed}=2%.")
        else:
            absolute = units.magnitude(amount, target, label)
            deviations[name] = absolute if name == "wall_friction" else absolute / value
    return deviations
