"""A series of NetCDF files as one flow, with the surface and the sensors of each."""

import numpy as np
import xarray as xr

from grainflow.data.layout import GROUPS, is_profile, refuse_oversize
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.numbering import in_time

_SHARED = (
    "length_unit velocity_unit time_unit unit_system grain_diameter density gravity packing "
    "y_axis slope wall_gap wall_friction window"
)


def concatenate(parts: dict[File, xr.Dataset]) -> xr.Dataset:
    (first_file, first), *others = parts.items()
    if not others:
        return first
    if is_profile(first):
        raise InputError(
            f"{first_file} and {others[0][0].name} are profiles, each a run of its own. Give each "
            "with its conditions, as a [[run]] of a case file."
        )
    refuse_oversize(sum(part["u"].size for part in parts.values() if "u" in part), str(first_file))
    on_grid = "x" in first.dims
    for file, part in others:
        same = (name in part.variables and part[name].equals(first[name]) for name in "xy")
        if on_grid and not all(same):
            raise InputError(f"{file} has another grid than {first_file.name}. Export them alike.")
        walls = [name for name in part.attrs | first.attrs if str(name).startswith("boundary_")]
        for name in *_SHARED.split(), *walls:
            if part.attrs.get(name) != first.attrs.get(name):
                raise InputError(
                    f"{file} has another {name} than {first_file.name}. Export them alike."
                )
    # Converted one by one, every frame is at t = 0.
    clocks = {
        tuple(np.ravel(part["t"])) if "t" in part.variables else () for part in parts.values()
    }
    counted = () in clocks or first.attrs.get("time_unit") == "frame"
    if counted := counted or (len(clocks) == 1 and len(*clocks) == 1):
        order = in_time(list(parts))
        places = zip(order.files, order.counts, strict=True)
        parts = {file: _at(parts[file], count, file) for file, count in places}
    flows = list(parts.values())
    along = "t" if on_grid else first["u"].dims[0]
    fields = [_field_of(flow, along) for flow in flows]
    names = [name for name in fields[0] if all(name in field for field in fields)]
    whole = xr.concat([field[names] for field in fields], along).assign_attrs(first.attrs)
    whole = whole.sortby("t") if on_grid else whole
    for group in GROUPS:
        whole = whole.assign(_readings(flows, group))
    return whole.assign_attrs(time_unit="frame") if counted else whole


def _at(flow: xr.Dataset, time: float, file: File) -> xr.Dataset:
    if "t" in flow.variables and np.ptp(flow["t"].values):
        raise InputError(f"{file} holds a whole series. Read one such file at a time.")
    for group in GROUPS:
        if f"{group}_x" in flow.variables:
            flow = flow.assign({f"{group}_t": xr.full_like(flow[f"{group}_x"], time, float)})
    if "x" not in flow.dims:
        return flow.assign_coords(t=xr.full_like(flow["x"], time, float).variable)
    return flow.assign_coords(t=[time] if "t" in flow.dims else time)


def _field_of(flow: xr.Dataset, along: object) -> xr.Dataset:
    grouped = [name for name in flow.variables if str(name).startswith(GROUPS)]
    field = flow.drop_vars(grouped)
    return field.set_coords("t") if along == "t" else field.set_coords(["x", "y", "t"])


def _readings(flows: list[xr.Dataset], group: str) -> dict[str, tuple[str, np.ndarray]]:
    having = [flow for flow in flows if f"{group}_x" in flow.variables]

    def column(flow: xr.Dataset, name: str) -> np.ndarray:
        """A frame's own time stands for that of its points, and a surface bears no load."""
        own = {"t": flow["t"].values} if flow["t"].size == 1 else {}
        default = (own | {"p": 0.0} if group == "surface" else own).get(name, np.nan)
        values = flow[f"{group}_{name}"].values if f"{group}_{name}" in flow.variables else default
        return np.broadcast_to(values, flow[f"{group}_x"].shape).ravel()

    names = "txy" + "p" * any(f"{group}_p" in flow.variables for flow in having)
    return {
        f"{group}_{name}": (f"{group}_point", np.concatenate([column(f, name) for f in having]))
        for name in names * bool(having)
    }
