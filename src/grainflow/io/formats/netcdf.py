"""NetCDF in grainflow's layout, or in another with the usual names."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.data.layout import GROUPS, source_of
from grainflow.errors import InputError, NoData
from grainflow.io.file import File
from grainflow.io.formats.columns import GOOD_IF_ONE, TIME_NAMES, U_NAMES, V_NAMES
from grainflow.io.frame import Contents, Evidence, Reader
from grainflow.io.table import is_flag_name, parse_label, unknown_flag
from grainflow.store.netcdf import CLASSIC, read_netcdf

_ALIASES = {"u": U_NAMES, "v": V_NAMES, "x": ("x",), "y": ("y",), "t": (*TIME_NAMES, "frame")}
_KNOWN = {alias for aliases in _ALIASES.values() for alias in aliases} | {"grains", "solidfraction"}
_UNWRITTEN = 9.9692e36
"""The library's own fill value, which a file need not declare."""

_KINDS = {
    "length_unit": ("x", "y", "surface_x", "surface_y", "sensor_x", "sensor_y"),
    "velocity_unit": ("u", "v"),
    "time_unit": ("t", "surface_t", "sensor_t"),
}


def _read(file: File) -> Contents:
    flow = read_netcdf(file.path, _used, None if file.plain else file.data())
    flow = standardised(flow)
    if "u" not in flow.variables:
        raise NoData(f"{file} has no u. It needs velocities u and v on t, y and x.")
    return Contents([flow])


def _used(stored: xr.Dataset) -> list[Hashable]:
    """All of a file that grainflow wrote, and of another only what a flow needs."""
    names = {name: parse_label(str(name))[0] for name in stored.variables}
    if "format_version" in stored.attrs:
        return list(names)
    return [
        name
        for name, bare in names.items()
        if bare in _KNOWN or str(name).startswith(GROUPS) or is_flag_name(bare)
    ]


def standardised(flow: xr.Dataset) -> xr.Dataset:
    """With our names, one unit for each kind of variable, and NaN for what is not a value."""
    source, flow = source_of(flow), flow.copy()
    if "T" in flow.variables and flow["T"].ndim > 1:  # a temperature, not the time
        flow = flow.drop_vars("T")
    present = {parse_label(str(name))[0]: name for name in (*flow.dims, *flow.variables)}
    for ours, aliases in _ALIASES.items():
        theirs = next((present[alias] for alias in aliases if alias in present), ours)
        if theirs != ours and ours not in flow.variables:
            flow = flow.rename({theirs: ours})
            if parse_label(str(theirs))[0] == "frame":
                flow.attrs["time_unit"] = "frame"
    if "t" in flow.dims and "t" not in flow.variables:
        flow = flow.assign_coords(t=np.arange(flow.sizes["t"])).assign_attrs(time_unit="frame")
    for name, variable in list(flow.variables.items()):
        if variable.dtype.kind == "f" and (absent := _absent(variable)).any():
            flow[name] = variable.to_base_variable().where(~absent)
    for fact, names in _KINDS.items():
        _to_one_unit(flow, fact, names, source)
    for name in (f"{group}_p" for group in GROUPS if _unit_of(flow, f"{group}_p")):
        if "gravity" in flow.attrs and flow.attrs.get("length_unit", "m") != "m":
            raise InputError(f"{source} is in units of its own, so {name} can have no other.")
        _convert(flow, name, "Pa", source)
    if {"u", "v"} <= flow.variables.keys():
        flow = _flagged(flow, source)
    flow.encoding["source"] = source
    return flow


def _absent(variable: xr.Variable) -> np.ndarray:
    values, facts = variable.values, variable.attrs
    filled = np.fmax.reduce(values, None, initial=0) > _UNWRITTEN  # spares a large file its masks
    absent = (values > _UNWRITTEN) & np.isfinite(values) if filled else np.array(False)
    if "scale_factor" in variable.encoding:  # its limits are then those of the packed numbers
        return absent
    low, high = facts.get("valid_range", (facts.get("valid_min"), facts.get("valid_max")))
    absent = absent if low is None else absent | (values < low)
    return absent if high is None else absent | (values > high)


def _unit_of(flow: xr.Dataset, name: str) -> str:
    facts = flow[name].attrs if name in flow.variables else {}
    unit = str(facts.get("units", facts.get("unit", ""))).partition(" since ")[0].strip()
    return "" if unit in ("1", "-") else unit


def _to_one_unit(flow: xr.Dataset, fact: str, names: tuple[str, ...], source: str) -> None:
    """A variable that names no unit has that of the others."""
    for name in (name for name in names if _unit_of(flow, name)):
        _convert(flow, name, flow.attrs.setdefault(fact, _unit_of(flow, name)), source)


def _convert(flow: xr.Dataset, name: str, unit: str, source: str) -> None:
    if (own := _unit_of(flow, name)) != unit:
        factor = units.factor(own, unit, f"{name} in {source}")
        flow[name] = flow[name].dims, flow[name].values * factor, {"units": unit}


def _flagged(flow: xr.Dataset, source: str) -> xr.Dataset:
    """A flag that is not known here may stay, if the vectors that it marks are NaN already."""
    names = {str(name): parse_label(str(name))[0] for name in flow.data_vars}
    flags = [n for n in names if is_flag_name(n) and set(flow[n].dims) <= set(flow["u"].dims)]
    for name in flags:
        if names[name] in (*GOOD_IF_ONE, "chc", "flags", "invalid"):  # chc is pivpy's
            good = flow[name] == 0 if names[name] in ("flags", "invalid") else flow[name] > 0
            flow = flow.assign({one: flow[one].where(good) for one in "uv"})
    for name in flags:
        marks = flow[name].where(flow["u"].notnull())
        if names[name] not in (*GOOD_IF_ONE, "chc") and marks.min() < marks.max():
            raise unknown_flag(source, name)
    return flow


def _claims(file: File) -> bool:
    return file.suffix in (".nc", ".nc4", ".cdf") or file.start[:4] in CLASSIC


READER = Reader("netcdf", Evidence.CONTAINER, _claims, _read)
