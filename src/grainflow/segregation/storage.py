"""A segregation result as files, and back."""

from pathlib import Path
from typing import Any

from grainflow.segregation.result import SegregationResult
from grainflow.store import schema
from grainflow.store.netcdf import read_netcdf, write_netcdf


def write(result: SegregationResult, folder: Path) -> schema.SegregationRecord:
    """Write the arrays, and return the rest for result.json."""
    write_netcdf(result.c.to_dataset(), folder / "concentration.nc")
    if result.converged:
        for name, line in (("profile", result.profile), ("deposit", result.deposit)):
            if line is not None:
                line.to_series().to_csv(folder / f"{name}.csv")
    return {
        "degree_of_segregation": result.degree,
        "segregation_time": result.time,
        "outside_range": result.notes,
        "measured": schema.columns_of(result.measured),
    }


def read(
    folder: Path, record: schema.SegregationRecord, shared: dict[str, Any]
) -> SegregationResult:
    return SegregationResult(
        **shared,
        c=read_netcdf(folder / "concentration.nc")["c_large"],
        degree=record["degree_of_segregation"],
        notes=record["outside_range"],
        timer=lambda: record["segregation_time"],
        measured=schema.points_of(record["measured"]),
    )
