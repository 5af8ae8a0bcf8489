"""`inspect`: what was read, and what a fit still needs."""

from itertools import pairwise
from os import PathLike
from typing import Any, Unpack

import numpy as np
import xarray as xr

from grainflow.apparatus.drum import drum_of
from grainflow.data import layout
from grainflow.data.conditions import Conditions
from grainflow.data.layers import layer_in
from grainflow.data.observations import observations_of
from grainflow.errors import InputError
from grainflow.io import dumps
from grainflow.io.description import Description
from grainflow.io.preparation import open_flow, prepare
from grainflow.io.questions import open_questions
from grainflow.keywords import ConditionKeywords
from grainflow.settings import build_settings


def inspect(
    source: xr.Dataset | str | PathLike[str], **conditions: Unpack[ConditionKeywords]
) -> dict[str, Any]:
    """Facts about a flow, in the files' own units and signs. `missing` lists the open questions."""
    flow = open_flow(source, build_settings(Conditions, conditions, "A flow"))
    facts: dict[str, Any] = {"format": flow.attrs.get("format", "dataset")}
    if dumps.is_dump(flow):
        steps = flow["timestep"].values
        edges = [0, *np.flatnonzero(np.diff(flow.get("t", flow["timestep"]))) + 1, len(steps)]
        snapshots = [
            {"timestep": int(steps[start]), "n_particles": int(end - start)}
            | _ranges(flow.isel(particle=slice(start, end)))
            for start, end in pairwise(edges)
        ]
        means = {"u": "vx", "v": "vz" if conditions.get("vertical") == "z" else "vy"}
        facts |= {"frames": len(snapshots), "shape": None, "n_valid": len(steps) * ("vx" in flow)}
        facts |= {
            f"mean_{k}": float(flow[n].mean()) if n in flow else None for k, n in means.items()
        }
        facts |= {
            "columns": [n for n in flow.variables if n not in ("t", "timestep")],
            "snapshots": snapshots,
        }
    else:
        valid = layout.valid(flow)
        facts["frames"] = len(np.unique(flow.get("t", 0)))
        facts["shape"] = list(valid.shape[1:]) if layout.is_gridded(flow) else None
        facts["n_valid"] = int(valid.sum())
        for name in sorted({"u", "v"} & flow.keys()):
            total = flow[name].values.sum(where=valid, dtype=float)
            facts[f"mean_{name}"] = float(total / valid.sum()) if valid.any() else None
        facts |= _ranges(flow)
    named = {kind: flow.attrs.get(f"{kind}_unit") for kind in ("length", "velocity")}
    facts["units"] = named if any(named.values()) else None
    missing, furthest = _find_missing(flow, conditions)
    if drum := drum_of(furthest.attrs):
        facts["drum"] = {name: float(f"{value:.5g}") for name, value in drum._asdict().items()}
    return facts | {"notes": layout.notes_of(furthest), "missing": missing}


def _find_missing(flow: xr.Dataset, conditions: ConditionKeywords) -> tuple[list[str], xr.Dataset]:
    """Takes the steps that a fit takes before it trains, so that the two cannot disagree.

    Also returns the flow as far as it got.
    """
    if questions := open_questions(
        Description(flow, build_settings(Conditions, conditions, "A flow"))
    ):
        return questions, flow
    try:
        if not layer_in(flow := prepare(flow, **conditions)):
            observations_of(flow)
    except InputError as error:
        return [f"this mended: {error}"], flow
    return [], flow


def _ranges(flow: xr.Dataset) -> dict[str, list[float]]:
    axes = [axis for axis in (*"xyz", "depth") if axis in flow.variables]
    return {f"{a}_range": [float(flow[a].values.min()), float(flow[a].values.max())] for a in axes}
