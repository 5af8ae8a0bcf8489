"""A fit's result as files, and back. store/schema.py says what they hold."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from grainflow.apparatus import Drum
from grainflow.data.layout import PICTURE
from grainflow.data.region import Region
from grainflow.physics.fields import Stress
from grainflow.physics.scales import Scales
from grainflow.pinn.mlp import MLP
from grainflow.rheology.budget.sources import ErrorPart
from grainflow.rheology.checks.rivals import Rival
from grainflow.rheology.layers.reconstruction import LayerReconstruction
from grainflow.rheology.network.model import Scaling
from grainflow.rheology.problem import ScaledConditions
from grainflow.rheology.result.reconstruction import Reconstruction
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.result.runs import FittedRun, Interval, RunRecord
from grainflow.store import schema
from grainflow.store.manifest import numbered_file
from grainflow.store.netcdf import read_netcdf, write_netcdf
from grainflow.store.records import plain
from grainflow.uncertainty.record import findings_from, store_findings


def write(result: RheologyResult, folder: Path) -> schema.RheologyRecord:
    """Write the arrays, and return the rest for result.json."""
    result.curve[list(schema.CURVE)].to_dataframe().to_csv(folder / "curve.csv")
    if result.runs and result.converged and result.points is not None:
        result.points.to_dataframe().to_csv(folder / "points.csv", index=False)
    for index, run in enumerate(result.runs):
        write_netcdf(_store_model(run), folder / numbered_file("model", index))
        if result.converged:
            fields = result.fields_of(index) if index else result.fields
            write_netcdf(fields, folder / numbered_file("fields", index))
    return {
        "law": result.law_name,
        "observed_I": list(result.visited),
        "ill_posed_share": result.ill_posed_share,
        "laws": [schema.pick(schema.RivalEntry, rival) for rival in result.rivals],
        "assumptions": result.assumptions,
        "error_budget": [schema.pick(schema.ErrorEntry, part) for part in result.budget],
        "runs": [_store_record(run.record) for run in result.runs],
        "points": schema.columns_of(result.points),
        "fixed_I0": schema.columns_of(result.fixed_I0),
        "profiles": schema.columns_of(result.profiles),
    }


def read(folder: Path, record: schema.RheologyRecord, shared: dict[str, Any]) -> RheologyResult:
    low, high = record["observed_I"]
    return RheologyResult(
        **shared,
        law_name=record["law"],
        curve=pd.read_csv(folder / "curve.csv", index_col="I").to_xarray(),
        visited=(low, high),
        rivals=[Rival(**schema.pick(schema.RivalEntry, entry)) for entry in record["laws"]],
        ill_posed_share=record["ill_posed_share"],
        budget=[ErrorPart(**schema.pick(schema.ErrorEntry, one)) for one in record["error_budget"]],
        assumptions=record["assumptions"],
        runs=[
            _restore_run(read_netcdf(folder / numbered_file("model", index)), entry)
            for index, entry in enumerate(record["runs"])
        ],
        points=schema.points_of(record["points"]),
        fixed_I0=schema.points_of(record["fixed_I0"]),
        profiles=schema.points_of(record["profiles"]),
    )


def _store_record(record: RunRecord) -> schema.RunEntry:
    entry = schema.pick(schema.RunEntry, record)
    entry["parameters"] = store_findings(record.parameters)
    entry["estimated"] = {
        name: schema.pick(schema.IntervalEntry, found) for name, found in record.estimated.items()
    }
    return entry


def _store_model(run: FittedRun) -> xr.Dataset:
    found = run.reconstruction
    layer = isinstance(found, LayerReconstruction)
    variables, facts = _store_layer(found) if layer else _store_network(found)
    labelled = {"grains": run.grains} | ({} if run.pictures is None else {PICTURE: run.pictures})
    facts = json.dumps(plain(facts | {"unit_names": run.unit_names}))
    return xr.Dataset(variables | labelled, attrs={"facts": facts})


def _store_layer(found: LayerReconstruction) -> tuple[dict[str, Any], dict[str, Any]]:
    variables = {name: found.fields[name].rename(depth="layer_depth") for name in schema.LAYER}
    variables["measured_u"] = found.measured["u"].rename(depth="measured_depth")
    return variables, {"top": found.top, "down": found.down}


def _store_network(found: Reconstruction) -> tuple[dict[str, Any], dict[str, Any]]:
    parts = found.network, found.scaling, found.region, found.conditions
    arrays = {
        prefix + name: getattr(part, name)
        for part, (prefix, names) in zip(parts, schema.MODEL_GROUPS, strict=True)
        for name in names
    }
    arrays |= {"correction": found.correction.stacked, "flowing_rate": found.flowing_rate}
    arrays["drum"] = np.array(found.conditions.drum)
    arrays |= {} if found.deviation is None else {"pressure_deviation": found.deviation}
    variables = {
        name: ([f"{name}_{axis}" for axis in range(np.ndim(array))], np.asarray(array))
        for name, array in arrays.items()
    }
    return variables, {"scales": schema.pick(schema.ScalesEntry, found.scales)}


def _restore_run(model: xr.Dataset, entry: schema.RunEntry) -> FittedRun:
    facts = json.loads(model.attrs["facts"])
    reconstruction = (_restore_layer if "top" in facts else _restore_network)(model, facts)
    stored: dict[str, Any] = dict(schema.pick(schema.RunEntry, entry))
    stored["parameters"] = findings_from(entry["parameters"])
    stored["estimated"] = {name: Interval(**found) for name, found in entry["estimated"].items()}
    record, names = RunRecord(**stored), facts["unit_names"]
    return FittedRun(reconstruction, model["grains"], names, record, model.get(PICTURE))


def _restore_layer(model: xr.Dataset, facts: dict[str, Any]) -> LayerReconstruction:
    return LayerReconstruction(
        model[list(schema.LAYER)].rename(layer_depth="depth").drop_attrs(),
        model[["measured_u"]].rename(measured_u="u", measured_depth="depth").drop_attrs(),
        facts["top"],
        facts["down"],
    )


def _restore_network(model: xr.Dataset, facts: dict[str, Any]) -> Reconstruction:
    network, scaling, region, conditions = (
        {name: model[prefix + name].values for name in names}
        for prefix, names in schema.MODEL_GROUPS
    )
    return Reconstruction(
        MLP(**network),
        Scaling(**scaling),
        Scales(**schema.pick(schema.ScalesEntry, facts["scales"])),
        ScaledConditions(**conditions, drum=Drum(*np.asarray(model.get("drum", ())))),
        float(model["flowing_rate"]),
        Region(**region),
        Stress(model["correction"].values),
        model["pressure_deviation"].values if "pressure_deviation" in model else None,
    )
