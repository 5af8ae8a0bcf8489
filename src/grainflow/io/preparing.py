"""`prepare`: a flow in consistent units, with all that a fit needs to know attached."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data import layout, units
from grainflow.data.conditions import Conditions
from grainflow.data.region import region_of
from grainflow.data.surface import surface_of
from grainflow.errors import InputError
from grainflow.io import dumps, extras
from grainflow.io.formats.netcdf import standardised
from grainflow.io.reading import read
from grainflow.io.resolving import Resolver


def opened(source: xr.Dataset | str | PathLike[str]) -> xr.Dataset:
    """A checked flow or dump, from a Dataset or a path."""
    if not isinstance(source, xr.Dataset | str | PathLike):
        raise InputError(
            f"Give a path, an xarray Dataset or gf.scattered(...), not {type(source).__name__}."
        )
    flow = source if isinstance(source, xr.Dataset) else read(source)
    return flow if dumps.is_dump(flow) else layout.checked(standardised(flow))


def prepare(source: xr.Dataset | str | PathLike[str], **conditions: Any) -> xr.Dataset:
    """The flow in grainflow's own layout. `conditions` are those of `Conditions`.

    Data with physical units come back in SI, and data with a gravity of their own keep their units.
    """
    flow, given = opened(source), Conditions.of(conditions)
    resolver, name = Resolver(flow, given), layout.source_of(flow)
    if questions := resolver.open_questions():
        raise InputError(f"{name} leaves open what a fit needs. Give {'; '.join(questions)}.")
    metres, speed, seconds = resolver.factors()
    if dumps.is_dump(flow):
        flow = dumps.gridded(flow, given, metres, seconds)
        flow.attrs |= (
            {"gravity": units.positive(given.gravity or 0, "", "--gravity")}
            if resolver.self_consistent
            else {}
        )
        resolver = Resolver(flow, given)
    attributes = resolver.attributes()
    if "window_steps" in flow.attrs and layout.is_gridded(flow):
        step = float(np.ptp(flow["x"].values)) / max(flow.sizes["x"] - 1, 1)
        attributes.setdefault("window", flow.attrs["window_steps"] * step * metres)
    if "surface_from" in flow.attrs:
        attributes["surface_from"] = flow.attrs["surface_from"]
    flow = _rescaled(flow, metres, speed, _times(flow, resolver.frame_interval(), seconds))
    flow.attrs = attributes | {"format_version": layout.FORMAT_VERSION}
    flow.encoding["source"] = name

    if given.mask:
        pixel = resolver.length(given.pixel_scale, "--pixel-scale") if given.pixel_scale else None
        if not layout.is_gridded(flow):
            raise InputError("--mask needs data on a grid. Leave masked points out instead.")
        white = extras.mask_from_images(Path(given.mask), flow, pixel)
        flow = _without(flow, ~white)
        if white.strides[0] or "grains" in flow:  # one image for all says where grains may be
            flow["grains"] = layout.GRID, white & flow.get("grains", xr.DataArray(True)).values
    if given.sensors:
        flow = _with(flow, "sensor", extras.readings(Path(given.sensors), flow, "sensor", metres))
    if given.outlines:
        flow = _with(
            flow, "surface", extras.readings(Path(given.outlines), flow, "surface", metres)
        )
        flow.attrs["surface_from"] = "outlines"
    elif "surface_x" not in flow.variables:
        flow = with_surface_from_mask(flow)
    flow = _left_out(flow, resolver)
    flow.encoding["source"] = name
    return flow


def up_of(flow: xr.Dataset) -> np.ndarray:
    """The unit vector against gravity, in the flow's own axes."""
    slope = np.radians(flow.attrs.get("slope", 0))
    return np.array([-np.sin(slope), np.cos(slope) * (1 if flow.attrs["y_axis"] == "up" else -1)])


def with_surface_from_mask(flow: xr.Dataset) -> xr.Dataset:
    present = flow["grains"].values.astype(bool) if "grains" in flow else None
    points = surface_of(region_of(flow, present), up_of(flow))
    found = {
        f"surface_{name}": ("surface_point", row) for name, row in zip("xyt", points, strict=True)
    }
    return flow.assign(found).assign_attrs(surface_from="mask")


def _times(flow: xr.Dataset, interval: float | None, seconds: float) -> np.ndarray:
    times = flow["t"].values
    if interval is None or not np.ptp(times):
        return times * seconds
    if flow.attrs.get("time_unit") == "frame":
        return times * interval
    step = np.median(np.diff(np.unique(times)))
    return times * (interval / step)


def _rescaled(flow: xr.Dataset, metres: float, speed: float, times: np.ndarray) -> xr.Dataset:
    old = np.abs(flow["t"].values).max()
    factors = {"x": metres, "y": metres, "t": np.abs(times).max() / old if old else 1.0}
    scaled = flow.copy()
    for name, variable in flow.variables.items():
        factor = (
            speed
            if name in ("u", "v")
            else factors.get(re.sub("^(surface|sensor)_", "", str(name)), 1)
        )
        if factor != 1:
            scaled[name] = variable.dims, variable.values * float(factor)
    return scaled


def _with(flow: xr.Dataset, group: str, variables: dict[str, Any]) -> xr.Dataset:
    stale = [name for name in flow.variables if str(name).startswith(f"{group}_")]
    return flow.drop_vars(stale).assign(variables)


def _without(flow: xr.Dataset, dropped: Any) -> xr.Dataset:
    flow = flow.assign({name: flow[name].where(~dropped) for name in "uv"})
    return flow.assign(grains=flow["grains"].astype(bool) & ~dropped) if "grains" in flow else flow


def _left_out(flow: xr.Dataset, resolver: Resolver) -> xr.Dataset:
    """Done after the surface is found, so that their edges are not taken for one."""
    given = resolver.given
    if given.skip_frames is not None:
        times = np.unique(flow["t"].values)
        flow = _without(flow, flow["t"].isin(times[_frame_numbers(given.skip_frames, len(times))]))
    for region in [given.exclude] if isinstance(given.exclude, str) else given.exclude:
        edges = region.split(":") if isinstance(region, str) else region
        if len(edges) != 4:
            raise InputError(f"--exclude takes X0:X1:Y0:Y1, such as 0:2cm:0:5cm, not {region!r}.")
        (x0, x1), (y0, y1) = np.sort(
            np.reshape([resolver.length(e, "--exclude") for e in edges], (2, 2))
        )
        inside = (flow["x"] >= x0) & (flow["x"] <= x1) & (flow["y"] >= y0) & (flow["y"] <= y1)
        if not inside.any():
            raise InputError(f"--exclude {region} holds no vector. Check its units and origin.")
        flow = _without(flow, inside)
    return flow


def _frame_numbers(spans: Any, count: int) -> list[int]:
    indices: list[int] = []
    for span in re.split(r"[,;]", spans) if isinstance(spans, str) else map(str, np.ravel(spans)):
        match = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", span)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= count:
            raise InputError(
                f"--skip-frames takes numbers from 1 to {count}, such as 1-5,40, not {span!r}."
            )
        indices += range(int(match[1]) - 1, int(match[2] or match[1]))
    return indices
