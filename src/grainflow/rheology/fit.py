"""`fit`: from flows to a result, through the four steps of the method."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import xarray as xr

from grainflow.data.layers import Profile, layer_in
from grainflow.data.layout import conditions_of, fingerprint, is_profile, notes_of, source_of
from grainflow.errors import InputError
from grainflow.io.inputs import inputs_of
from grainflow.io.preparation import prepare
from grainflow.keywords import FitKeywords, Run
from grainflow.physics.laws import Law, name_of, resolve_law
from grainflow.progress import Watcher
from grainflow.rheology.conclusion import conclude
from grainflow.rheology.layers.run import fit_layers
from grainflow.rheology.options import Options
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.run import SolvedRun
from grainflow.rheology.series import Source, list_runs
from grainflow.settings import build_settings, drop_unset, pop_settings


def fit(
    flow: Source | Run | Sequence[Source | Run],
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
        A Dataset or a path. Several are runs of one material, and are fitted jointly. A run with
        conditions of its own is a dict of them and its `data`.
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
    listed = list_runs(flow, conditions)
    flows = [prepare(source, watch=watch, **own) for source, own in listed]
    profiles = {n: one for n, run in enumerate(flows) if (one := _layer_in(run, options))}
    fields = {number: one for number, one in enumerate(flows) if number not in profiles}
    if law.local is not law and not profiles:
        raise InputError(
            f"--law {name_of(law)} is fitted to steady profiles, and these data hold none. Add a "
            "heap or a shear cell, or use --law mu-i."
        )
    runs: dict[int, SolvedRun] = {}
    if fields:
        from grainflow.rheology.network.run import fit_fields  # a profile need not wait for JAX

        folder = Path(checkpoints) if checkpoints else None
        runs |= fit_fields(fields, law.local, options, folder, resume, watch)
    others = [run.evidence.residuals for run in runs.values()]
    layers = {number: (flows[number], one) for number, one in profiles.items()}
    runs |= fit_layers(layers, law, options, others) if layers else {}

    named = {"data": [source_of(one) for one in flows], "law": name_of(law)}
    hashes = [fingerprint(one) for one in flows]
    joint = hashlib.sha256("".join(hashes).encode()).hexdigest() if hashes[1:] else hashes[0]
    first, *rest = map(conditions_of, flows)
    common = {k: value for k, value in first.items() if all(o.get(k) == value for o in rest)}
    return conclude(
        law,
        [runs[number] for number in sorted(runs)],
        settings=named | drop_unset(vars(options) | conditions) | common,
        input_hash=joint,
        reading=list(dict.fromkeys(note for one in flows for note in notes_of(one))),
        inputs=inputs_of(named | {"run": [own for _, own in listed]}),
    )


def _layer_in(flow: xr.Dataset, options: Options) -> Profile | None:
    """The published recipe keeps to the flows that it was published for."""
    if options.recipe != "paper":
        return layer_in(flow)
    if is_profile(flow) or flow.attrs.keys() & {"lid_pressure", "drum_rate"}:
        raise InputError("--recipe paper knows no drums, profiles or lids. Leave it out.")
    return None
