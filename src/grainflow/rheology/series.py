"""The runs of a fit: each a source, with the conditions that it does not share."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import xarray as xr

from grainflow.data.conditions import Conditions
from grainflow.errors import InputError
from grainflow.keywords import Run
from grainflow.settings import build_settings, drop_unset

type Source = xr.Dataset | str | PathLike[str]
MAX_RUNS = 100


def list_runs(
    given: Source | Run | Sequence[Source | Run], shared: Mapping[str, Any]
) -> list[tuple[Source, dict[str, Any]]]:
    """Each run's data and conditions, of which its own replace the `shared` ones."""
    runs: Any = given if isinstance(given, list | tuple) else [given]
    if not runs:
        raise InputError("Give the data to fit: a film, a file or a folder, or a --case with them.")
    if len(runs) > MAX_RUNS:
        raise InputError(f"There are {len(runs)} runs, and the limit is {MAX_RUNS}. Fit fewer.")
    listed = []
    for number, run in enumerate(runs, 1):
        own: dict[Any, Any] = dict(run) if isinstance(run, dict) else {"data": run}
        if "data" not in own:
            raise InputError(f'Run {number} names no data. Add one, as in data = "22.csv".')
        source = own.pop("data")
        build_settings(Conditions, own, f"Run {number}")
        # A run without side walls has no use for the friction of the others'.
        unwalled = str(own.get("wall_gap", "")).strip().lower() == "none"
        common = {k: v for k, v in shared.items() if not (unwalled and k == "wall_friction")}
        listed.append((source, common | drop_unset(own)))
    return listed
