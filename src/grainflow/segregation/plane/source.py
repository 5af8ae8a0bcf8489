"""--flow: a fit, a simulation or a Dataset, as velocities and pressures on a grid."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from grainflow.apparatus.drum import Drum, drum_of
from grainflow.data import layout
from grainflow.data.gridded import GriddedFlow
from grainflow.data.lattice import Lattice
from grainflow.data.region import nearest_filled
from grainflow.data.surface import up_of
from grainflow.errors import InputError
from grainflow.store.netcdf import read_netcdf
from grainflow.store.records import RESULT, folder_of, read_record

_FEWEST_POINTS, _MOST_VALUES, _EVEN = 4, 30_000_000, 1e-3


@dataclass(frozen=True)
class PlaneFlow:
    fields: xr.Dataset
    """u, v, p and perhaps shear_rate on rising (t, y, x), with the flow's conditions."""

    lattice: Lattice
    times: np.ndarray
    inside: np.ndarray
    values: np.ndarray
    """(t, y, x, 4): u, v, p and the shear rate, continued beyond the grains."""

    @property
    def drum(self) -> Drum | None:
        return drum_of(self.fields.attrs)

    @property
    def up(self) -> np.ndarray:
        return up_of(self.fields)

    @property
    def in_si(self) -> bool:
        return bool(layout.unit_names(self.fields))

    @property
    def weight(self) -> float:
        """rho g of the bulk."""
        facts = self.fields.attrs
        return facts["density"] * facts.get("packing", 1.0) * facts["gravity"]

    def area(self, frame: int) -> float:
        return float(self.inside[frame].sum() * self.lattice.steps.prod())


def plane_flow_of(source: Any) -> PlaneFlow:
    fields = _checked(_fields_of(source))
    lattice, inside = Lattice(fields["x"].values, fields["y"].values), layout.valid(fields)
    inside &= np.isfinite(fields["p"].values)
    fields = fields.isel(t=inside.any((1, 2)))
    inside = inside[inside.any((1, 2))]
    if not len(inside):
        raise InputError("--flow has no point with both a velocity and a pressure. Check its p.")
    # Relative to a drum, so that rigid rotation neither shears at the edges nor ends at them.
    drum = drum_of(fields.attrs) or Drum()
    rigid = drum.velocity(lattice.places).reshape(2, 1, *inside.shape[1:])
    sliding = fields.assign(u=fields["u"] - rigid[0], v=fields["v"] - rigid[1]).where(inside)
    values = GriddedFlow(sliding).grids
    values[:2] += rigid
    if "shear_rate" in fields:
        stated = np.nan_to_num(fields["shear_rate"].values)
        values[3] = list(map(nearest_filled, stated, inside, strict=True))
    values = np.ascontiguousarray(np.moveaxis(values, 0, -1))
    return PlaneFlow(fields, lattice, fields["t"].values.astype(float), inside, values)


def _fields_of(source: Any) -> xr.Dataset:
    """Fits and simulations are known by what they hold, since this package cannot import them."""
    if isinstance(source, str | PathLike):
        return _read(folder_of(source))
    if isinstance(source, xr.Dataset):
        return source
    if hasattr(source, "observed"):
        return _with_pressure(source.observed, source.truth)
    if getattr(source, "runs", None):
        return _of_fit(
            source.fields, source.runs[0].record.conditions or source.settings, source.sound
        )
    raise InputError("--flow is a fit of a flow, a simulation, or a Dataset with u, v and p.")


def _read(path: Path) -> xr.Dataset:
    if (path / RESULT).is_file() and (path / "fields.nc").is_file():
        record = read_record(path)
        conditions = record["runs"][0]["conditions"] or record["settings"]
        sound = all(check["passed"] for check in record["checks"])
        return _of_fit(read_netcdf(path / "fields.nc"), conditions, sound)
    if (path / "observed.nc").is_file() and (path / "truth.nc").is_file():
        return _with_pressure(read_netcdf(path / "observed.nc"), read_netcdf(path / "truth.nc"))
    if path.is_dir():
        raise InputError(
            f"{path} holds no flow with a pressure. Run grainflow fit or simulate first, and give "
            "its folder as --flow."
        )
    return read_netcdf(path)


def _of_fit(fields: xr.Dataset, conditions: dict[str, Any], sound: bool) -> xr.Dataset:
    if not sound:
        raise InputError("--flow is a fit that failed its checks, so its pressure is no answer.")
    if "depth" in fields.dims:
        raise InputError("--flow is a steady profile. Give its --slope and --height instead.")
    return fields.assign_attrs(conditions)


def _with_pressure(observed: xr.Dataset, truth: xr.Dataset) -> xr.Dataset:
    return observed.assign(p=truth["p"]) if "p" in truth else observed


def _checked(fields: xr.Dataset) -> xr.Dataset:
    if "p" not in fields:
        raise InputError(
            "--flow has no pressure p, on which segregation depends. Fit those velocities with "
            "grainflow fit, and give its folder."
        )
    names = [name for name in ("u", "v", "p", "shear_rate") if name in fields]
    flow = layout.check_flow(fields)
    if not layout.is_gridded(flow) or layout.is_profile(flow):
        raise InputError("--flow must be on a grid of x and y. Interpolate it to one.")
    if missing := [name for name in ("density", "gravity") if name not in flow.attrs]:
        raise InputError(f"--flow needs the attributes {' and '.join(missing)}, in its own units.")
    flow = flow[names].broadcast_like(flow["u"]).transpose(*layout.GRID).sortby(list(layout.GRID))
    for steps in (np.diff(flow[name].values) for name in "xy"):
        if len(steps) < _FEWEST_POINTS or np.ptp(steps) > _EVEN * steps.mean():
            raise InputError("--flow needs evenly spaced x and y, five or more of each.")
    if flow["u"].size > _MOST_VALUES:
        raise InputError(f"--flow has over {_MOST_VALUES:,} vectors. Keep fewer frames.")
    return flow
