"""A segregation result as files, and back."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from grainflow.segregation.measures import SIZE
from grainflow.segregation.result import Band, SegregationResult
from grainflow.store import schema
from grainflow.store.netcdf import read_netcdf, write_netcdf


def write(result: SegregationResult, folder: Path) -> schema.SegregationRecord:
    """Write the arrays, and return the rest for result.json."""
    band, arrays = result.band, {"degrees": result.degrees, "volume": result.volume}
    arrays |= {} if band is None else {"band_low": band.low, "band_high": band.high}
    stored = {name: one for name, one in arrays.items() if one is not None}
    stored = {name: one.variable if "band" in name else one for name, one in stored.items()}
    if (discharge := result.discharge) is not None:  # it has times of its own
        own = {"t": "discharge_t", "volume": "discharge_volume"}
        stored["discharge"] = discharge.rename(own)
        stored |= {k: (stored["discharge"].dims, stored[k].values) for k in stored if "band" in k}
    write_netcdf(result.c.to_dataset().assign(stored), folder / "concentration.nc")
    if result.converged:
        _write_tables(result, folder)
    return {
        "degree_of_segregation": result.degree,
        "degree_band": band and list(band.degree),
        "rsd": result.rsd,
        "rsd_band": list(band.rsd) if band and band.rsd else None,
        "segregation_time": result.time,
        "outside_range": result.notes,
        "measured": schema.columns_of(result.measured),
    }


def _write_tables(result: SegregationResult, folder: Path) -> None:
    lines = {"deposit": result.deposit, "discharge": result.discharge, "degree": result.degrees}
    for name, line in (lines | ({} if result.in_plane else {"profile": result.profile})).items():
        if line is not None:
            beside = {k: line[k].values for k in ("turns", "volume") if k in line.coords}
            _table_of(line).assign(**beside).to_csv(folder / f"{name}.csv")
    if band := result.band:
        ends = (
            _table_of(one).add_suffix(end)
            for one, end in ((band.low, "_low"), (band.high, "_high"))
        )
        pd.concat(ends, axis=1).to_csv(folder / "band.csv")


def _table_of(line: xr.DataArray) -> pd.DataFrame:
    """With a column c_1, c_2 and so on for listed sizes."""
    index = line[line.dims[-1]].to_index()
    if SIZE not in line.dims:
        return pd.DataFrame({line.name: line.values}, index)
    return pd.DataFrame({f"c_{n}": one for n, one in enumerate(line.values, 1)}, index)


def read(
    folder: Path, record: schema.SegregationRecord, shared: dict[str, Any]
) -> SegregationResult:
    stored = read_netcdf(folder / "concentration.nc")
    c, discharge = stored["c" if "c" in stored else "c_large"], stored.get("discharge")
    if discharge is not None:
        discharge = discharge.rename(discharge_t="t", discharge_volume="volume").rename(c.name)
    found = {
        "c": c,
        "degree": record["degree_of_segregation"],
        "rsd": record["rsd"],
        "degrees": stored["degrees"].rename("degree") if "degrees" in stored else None,
        "volume": stored.get("volume"),
        "discharge": discharge,
        "notes": record["outside_range"],
        "timer": lambda: record["segregation_time"],
        "measured": schema.points_of(record["measured"]),
    } | shared
    if not (degrees := record["degree_band"]):
        return SegregationResult(**found)
    line, rsds = SegregationResult(**found).outcome, record["rsd_band"]
    low, high = (line.copy(data=stored[name].values) for name in ("band_low", "band_high"))
    band = Band(low, high, (degrees[0], degrees[1]), (rsds[0], rsds[1]) if rsds else None)
    return SegregationResult(**found, spanner=lambda: band)
