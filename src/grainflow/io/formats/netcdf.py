"""NetCDF in grainflow's layout, or in another with the usual names."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.data.layout import (
    COVER,
    GROUPS,
    MASKED_OUT,
    PICTURE,
    PICTURE_AXES,
    VELOCITY_SD,
    source_of,
)
from grainflow.errors import InputError, NoData
from grainflow.io.file import File
from grainflow.io.formats.columns import GOOD_IF_ONE, TIME_NAMES, U_NAMES, V_NAMES
from grainflow.io.frame import Contents, Evidence, Reader
from grainflow.io.simulated import filled_by, fraction_in, is_fraction_name
from grainflow.io.table import is_flag_name, parse_label, unknown_flag
from grainflow.store.netcdf import CLASSIC, read_netcdf

_ALIASES = {"u": U_NAMES, "v": V_NAMES, "x": ("x",), "y": ("y",), "t": (*TIME_NAMES, "frame")}
_KNOWN = {alias for aliases in _ALIASES.values() for alias in aliases} | {
    "depth",
    "grains",
    "solidfraction",
    "velocitysd",
}
_CONVERTED = ("mass", "momentum_x", "momentum_y", MASKED_OUT, COVER, PICTURE, *PICTURE_AXES)
_SMALL = 10**7
"""Values in all. A file of grainflow's own with fewer is loaded whole."""

_KINDS = {
    "length_unit": ("x", "y", "depth", "surface_x", "surface_y", "sensor_x", "sensor_y"),
    "velocity_unit": ("u", "v", VELOCITY_SD),
    "time_unit": ("t", "surface_t", "sensor_t"),
}


def _read(file: File) -> Contents:
    flow = read_netcdf(file.path, _variables_used, None if file.plain else file.data())
    flow = standardise(flow)
    if "u" not in flow.variables:
        raise NoData(f"{file} has no u. It needs velocities u and v on t, y and x.")
    return Contents([flow])


def _variables_used(stored: xr.Dataset) -> list[Hashable]:
    """What a flow needs."""
    ours = "format_version" in stored.attrs
    if ours and sum(variable.size for variable in stored.variables.values()) < _SMALL:
        return list(stored.variables)
    return [
        name
        for name in map(str, stored.variables)
        if parse_label(name)[0] in _KNOWN
        or name.startswith(GROUPS)
        or (ours and name in _CONVERTED)
        or _is_flag(stored[name])
        or is_fraction_name(name)
    ]


def _is_flag(variable: xr.DataArray) -> bool:
    return is_flag_name(str(variable.name)) or "flag_meanings" in variable.attrs


def standardise(flow: xr.Dataset) -> xr.Dataset:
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
        if variable.dtype.kind in "fi" and (absent := _absent(variable)).any():
            flow[name] = variable.to_base_variable().where(~absent)
    for fact, names in _KINDS.items():
        _to_one_unit(flow, fact, names, source)
    for name in (f"{group}_p" for group in GROUPS if _unit_of(flow, f"{group}_p")):
        if "gravity" in flow.attrs and flow.attrs.get("length_unit", "m") != "m":
            raise InputError(f"{source} is in units of its own, so {name} can have no other.")
        _convert(flow, name, "Pa", source)
    if {"u", "v"} <= flow.variables.keys():
        flow = _apply_flags(flow, source)
    flow.encoding["source"] = source
    return flow


def _absent(variable: xr.Variable) -> np.ndarray:
    """Where it holds the library's own fill value, which a file need not declare, or is invalid."""
    from netCDF4 import default_fillvals

    values, facts, packing = variable.values, variable.attrs, variable.encoding
    stored = np.dtype(packing.get("dtype", values.dtype))
    scale, absent = packing.get("scale_factor", 1), np.array(False)
    if stored.itemsize > 1 and stored.str[1:] in default_fillvals and values.size:
        fill = default_fillvals[stored.str[1:]] * scale + packing.get("add_offset", 0)
        reach = 1e-4 * fill if stored.kind == "f" else abs(scale) / 2
        if (
            np.fmin.reduce(values, None) < fill + reach
            and np.fmax.reduce(values, None) > fill - reach
        ):
            absent = (values > fill - reach) & (values < fill + reach)
    limits: Any = facts.get("valid_range", (facts.get("valid_min"), facts.get("valid_max")))
    if scale != 1 or np.shape(limits) != (2,) or any(isinstance(one, str) for one in limits):
        return absent  # a packed variable's limits are those of the packed numbers
    low, high = limits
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


def _apply_flags(flow: xr.Dataset, source: str) -> xr.Dataset:
    """A flag that is not known here may stay, if the vectors that it marks are NaN already."""
    names = {str(name): parse_label(str(name))[0] for name in flow.data_vars}
    flags = [n for n in names if _is_flag(flow[n]) and set(flow[n].dims) <= set(flow["u"].dims)]
    for name in flags:
        if names[name] in (*GOOD_IF_ONE, "chc", "flags", "invalid"):  # chc is pivpy's
            good = flow[name] == 0 if names[name] in ("flags", "invalid") else flow[name] > 0
            flow = flow.assign({one: flow[one].where(good) for one in "uv"})
    phases = {n.lower(): flow[n].broadcast_like(flow["u"]) for n in names if is_fraction_name(n)}
    flat = {name: phase.transpose(*flow["u"].dims).values.ravel() for name, phase in phases.items()}
    if (fraction := fraction_in(flat, "", source)) is not None:
        dense, grains = (part.reshape(flow["u"].shape) for part in filled_by(fraction))
        flow = flow.assign({one: flow[one].where(dense) for one in "uv"})
        flow = flow.assign(grains=(flow["u"].dims, grains)).drop_vars(
            filter(is_fraction_name, names)
        )
    for name in flags:
        marks = flow[name].where(flow["u"].notnull())
        if names[name] not in (*GOOD_IF_ONE, "chc") and marks.min() < marks.max():
            raise unknown_flag(source, name)
    return flow


def _claims(file: File) -> bool:
    return file.suffix in (".nc", ".nc4", ".cdf") or file.start[:4] in CLASSIC


READER = Reader("netcdf", Evidence.CONTAINER, _claims, _read)
