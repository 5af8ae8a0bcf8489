"""NetCDF in grainflow's layout, or in another with the usual names."""

from pathlib import Path

import numpy as np
import xarray as xr

from grainflow.io.formats.columns import TIME_NAMES, U_NAMES, V_NAMES
from grainflow.io.table import parse_label
from grainflow.store.netcdf import read_netcdf

NAME = "netcdf"
_ALIASES = {"u": U_NAMES, "v": V_NAMES, "x": ("x",), "y": ("y",), "t": (*TIME_NAMES, "frame")}


def recognises(path: Path, head: str) -> bool:
    return path.suffix.lower() in (".nc", ".nc4", ".cdf") or head.startswith("cdf\x01")


def read(path: Path) -> xr.Dataset:
    return standardised(read_netcdf(path))


def standardised(flow: xr.Dataset) -> xr.Dataset:
    """With our names, flags applied, and the units that variables declare moved to attributes."""
    flow = flow.copy()
    present = {parse_label(str(name))[0]: name for name in (*flow.dims, *flow.variables)}
    for ours, aliases in _ALIASES.items():
        theirs = next((present[alias] for alias in aliases if alias in present), ours)
        if theirs != ours and ours not in flow.variables:
            flow = flow.rename({theirs: ours})
            if theirs == "frame":
                flow.attrs["time_unit"] = "frame"
    if "t" in flow.dims and "t" not in flow.variables:
        flow = flow.assign_coords(t=np.arange(flow.sizes["t"])).assign_attrs(time_unit="frame")
    for name, fact in (("x", "length_unit"), ("u", "velocity_unit"), ("t", "time_unit")):
        if name in flow.variables and (unit := flow[name].attrs.get("units", "1")) not in ("", "1"):
            flow.attrs.setdefault(fact, str(unit).partition(" since ")[0])
    if {"chc", "u", "v"} <= flow.variables.keys():  # pivpy's flag
        flow = flow.assign({name: flow[name].where(flow["chc"] > 0) for name in "uv"})
    return flow
