"""A segregation result as files, and back."""

from pathlib import Path
from typing import Any

import xarray as xr

from grainflow.segregation.result import Segregation
from grainflow.store.netcdf import read_netcdf, write_netcdf


def write(result: Segregation, folder: Path) -> dict[str, Any]:
    """Write the arrays, and return the rest for result.json."""
    write_netcdf(result.c.to_dataset(), folder / "concentration.nc")
    if result.converged:
        for name, line in (("profile", result.profile), ("deposit", result.deposit)):
            if line is not None:
                line.to_series().to_csv(folder / f"{name}.csv")
    measured = result.measured
    return {
        "degree_of_segregation": result.degree,
        "segregation_time": result.time,
        "outside_range": result.notes,
        "measured": None
        if measured is None
        else {name: measured[name].values for name in measured},
    }


def read(folder: Path, record: dict[str, Any], shared: dict[str, Any]) -> Segregation:
    measured = record["measured"]
    return Segregation(
        **shared,
        c=read_netcdf(folder / "concentration.nc")["c_large"],
        degree=record["degree_of_segregation"],
        notes=record["outside_range"],
        timer=lambda: record["segregation_time"],
        measured=measured
        and xr.Dataset({name: ("point", column) for name, column in measured.items()}),
    )
