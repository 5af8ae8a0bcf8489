"""`fit`: from flows to a result."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import xarray as xr

from grainflow.data.layout import conditions_of, fingerprint, notes_of, source_of
from grainflow.data.observations import observations_of
from grainflow.errors import InputError
from grainflow.inverse.concluding import conclude
from grainflow.inverse.deviations import deviations_of
from grainflow.inverse.fast import fast_recipe
from grainflow.inverse.options import Options
from grainflow.inverse.problem import Problem, Unknowns
from grainflow.inverse.result import Result
from grainflow.inverse.sampling import drawn_by_shear
from grainflow.io.inputs import inputs_of
from grainflow.io.preparing import prepare
from grainflow.physics.laws import Law, MuI, name_of
from grainflow.physics.parameters import Unknown
from grainflow.pinn.loop import train
from grainflow.pinn.recipe import Recipe
from grainflow.progress import Watcher
from grainflow.settings import built, stated, taken
from grainflow.store.checkpoint import Checkpoint, drop_checkpoints

Source: TypeAlias = xr.Dataset | str | PathLike[str]


def fit(
    flow: Source | Sequence[Source],
    law: Law | None = None,
    *,
    checkpoints: str | PathLike[str] | None = None,
    resume: bool = True,
    watch: Watcher | None = None,
    **settings: Any,
) -> Result:
    """Identify a friction law and reconstruct the pressure.

    `flow` is a Dataset or a path; several are runs of one material, fitted jointly. `settings` are
    those of `Options` and `Conditions`. Training is saved in the folder `checkpoints`, and
    continues from what it finds there unless `resume` is false. `watch` is called with the
    progress.
    """
    law = MuI() if law is None else law
    if not isinstance(law, Law):
        raise InputError(f"The law must be a Law such as gf.MuI(I0=0.3), not {law!r}.")
    options = built(Options, taken(settings, Options), "A fit").resolved()
    sources: Any = flow if isinstance(flow, list | tuple) else [flow]
    flows = [prepare(source, **settings) for source in sources]
    unknowns = _unknowns(law, flows)
    recipes = [_recipe(one, unknowns, options) for one in flows]
    hashes = [fingerprint(one) for one in flows]

    how = law, options.recipe, options.seed, options.epochs, options.points
    places = [
        Checkpoint(Path(checkpoints), str(number), repr((digest, *how))) if checkpoints else None
        for number, digest in enumerate(hashes, 1)
    ]
    if checkpoints and not resume:
        drop_checkpoints(Path(checkpoints))
    trainings = [
        train(recipe, options.seed, place, watch)
        for recipe, place in zip(recipes, places, strict=True)
    ]

    record = {"data": [source_of(one) for one in flows], "law": name_of(law)}
    record |= stated(vars(options) | settings) | conditions_of(flows[0])
    joint = hashlib.sha256("".join(hashes).encode()).hexdigest() if hashes[1:] else hashes[0]
    return conclude(
        law,
        flows,
        trainings,
        settings=record,
        input_hash=joint,
        reading=list(dict.fromkeys(note for one in flows for note in notes_of(one))),
        inputs=inputs_of(settings | {"data": record["data"]}),
    )


def _unknowns(law: Law, flows: list[xr.Dataset]) -> Unknowns:
    frictions = {flow.attrs["wall_friction"] for flow in flows if "wall_gap" in flow.attrs}
    if len(frictions) > 1 or not flows:
        raise InputError("Give one or more runs, whose side walls have the same --wall-friction.")
    friction = frictions.pop() if frictions else 0.0
    return Unknowns(law, Unknown(0.2, (0.0, 2.0)) if friction == "fit" else friction)


def _recipe(flow: xr.Dataset, unknowns: Unknowns, options: Options) -> Recipe:
    seen = observations_of(flow)
    if options.points:
        seen = drawn_by_shear(seen, options.points, options.seed)
    problem = Problem(seen, unknowns, deviations_of(options.uncertainty, flow))
    if options.recipe == "fast":
        return fast_recipe(problem, options.seed)

    from grainflow.inverse.paper import paper_recipe  # the default need not wait for Optax

    return paper_recipe(problem, options.seed, options.epochs)
