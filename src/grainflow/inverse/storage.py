"""A fit's result as files, and back."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from grainflow.data.region import Region
from grainflow.data.scales import Scales
from grainflow.fields.mlp import MLP
from grainflow.inverse.model import Constants, Scaling
from grainflow.inverse.reconstruction import Reconstruction
from grainflow.inverse.result import Result, Run
from grainflow.inverse.runs import Estimated, RunRecord
from grainflow.store.manifest import numbered
from grainflow.store.netcdf import read_netcdf, write_netcdf
from grainflow.store.records import plain
from grainflow.uncertainty.budget import ErrorPart
from grainflow.uncertainty.record import findings_from
from grainflow.uncertainty.rivals import Rival


def write(result: Result, folder: Path) -> dict[str, Any]:
    """Write the arrays, and return the rest for result.json."""
    result.curve.to_dataframe().to_csv(folder / "curve.csv")
    for index, run in enumerate(result.runs):
        write_netcdf(_model_of(run), folder / numbered("model", index))
        if result.converged:
            fields = result.fields_of(index) if index else result.fields
            write_netcdf(fields, folder / numbered("fields", index))
    points = result.points
    return {
        "law": result.law_name,
        "observed_I": result.visited,
        "ill_posed_share": result.ill_posed_share,
        "laws": result.rivals,
        "assumptions": result.assumptions,
        "error_budget": result.budget,
        "runs": [_stored(run.record) for run in result.runs],
        "points": None if points is None else {name: points[name].values for name in points},
    }


def read(folder: Path, record: dict[str, Any], shared: dict[str, Any]) -> Result:
    points = record["points"]
    return Result(
        **shared,
        law_name=record["law"],
        curve=pd.read_csv(folder / "curve.csv", index_col="I").to_xarray(),
        visited=tuple(record["observed_I"]),
        rivals=[Rival(**entry) for entry in record["laws"]],
        ill_posed_share=record["ill_posed_share"],
        budget=[ErrorPart(**entry) for entry in record["error_budget"]],
        assumptions=record["assumptions"],
        runs=[
            _run_of(read_netcdf(folder / numbered("model", index)), _record_of(entry))
            for index, entry in enumerate(record["runs"])
        ],
        points=points and xr.Dataset({name: ("point", column) for name, column in points.items()}),
    )


def _stored(record: RunRecord) -> dict[str, Any]:
    return vars(record) | {"estimated": {k: v._asdict() for k, v in record.estimated.items()}}


def _record_of(entry: dict[str, Any]) -> RunRecord:
    parameters = findings_from(entry["parameters"])
    estimated = {name: Estimated(**found) for name, found in entry["estimated"].items()}
    return RunRecord(**entry | {"parameters": parameters, "estimated": estimated})


def _model_of(run: Run) -> xr.Dataset:
    found = run.reconstruction
    arrays = found.network._asdict() | found.scaling._asdict()
    arrays |= {f"region_{name}": array for name, array in vars(found.region).items()}
    arrays |= {f"setting_{name}": value for name, value in found.constants._asdict().items()}
    arrays |= {"correction": found.correction, "flowing_rate": found.flowing_rate}
    arrays |= {} if found.deviation is None else {"pressure_deviation": found.deviation}
    variables = {
        name: ([f"{name}_{axis}" for axis in range(np.ndim(array))], np.asarray(array))
        for name, array in arrays.items()
    }
    facts = {"scales": found.scales, "unit_names": run.unit_names, "corrected": found.corrected}
    return xr.Dataset(variables | {"grains": run.grains}, attrs={"facts": json.dumps(plain(facts))})


def _run_of(model: xr.Dataset, record: RunRecord) -> Run:
    def arrays(names: Any, prefix: str = "") -> list[Any]:
        return [model[prefix + name].values for name in names]

    facts = json.loads(model.attrs["facts"])
    reconstruction = Reconstruction(
        MLP(*arrays(MLP._fields)),
        Scaling(*arrays(Scaling._fields)),
        Scales(**facts["scales"]),
        Constants(*arrays(Constants._fields, "setting_")),
        float(model["flowing_rate"]),
        Region(*arrays(("t", "y", "x", "inside"), "region_")),
        model["correction"].values,
        facts["corrected"],
        model["pressure_deviation"].values if "pressure_deviation" in model else None,
    )
    return Run(reconstruction, model["grains"], facts["unit_names"], record)
