"""`prepare`: a flow in consistent units, with all that a fit needs to know attached."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data import layout
from grainflow.data.conditions import Conditions
from grainflow.data.surface import with_surface_from_mask
from grainflow.errors import InputError
from grainflow.io import dumps, extras
from grainflow.io.calibration import factors
from grainflow.io.excluding import left_out, without
from grainflow.io.formats.netcdf import standardised
from grainflow.io.reading import read
from grainflow.io.resolving import attributes_of, open_questions
from grainflow.io.stated import Stated
from grainflow.settings import built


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
    stated = Stated(opened(source), built(Conditions, conditions, "A flow"))
    name = layout.source_of(stated.flow)
    if questions := open_questions(stated):
        raise InputError(f"{name} leaves open what a fit needs. Give {'; '.join(questions)}.")
    metres, speed, seconds = factors(stated)
    if dumps.is_dump(stated.flow):
        own = {"gravity": stated.number("gravity")} if stated.self_consistent else {}
        grid = dumps.gridded(stated.flow, stated.given, metres, seconds)
        stated = Stated(grid.assign_attrs(own), stated.given)
    flow = _rescaled(stated.flow, metres, speed, _times(stated, seconds))
    flow.attrs = attributes_of(stated) | {"format_version": layout.FORMAT_VERSION}
    flow.encoding["source"] = name
    if "window_steps" in stated.flow.attrs and layout.is_gridded(flow):
        step = float(np.ptp(flow["x"].values)) / max(flow.sizes["x"] - 1, 1)
        flow.attrs.setdefault("window", stated.flow.attrs["window_steps"] * step)
    if "surface_from" in stated.flow.attrs:
        flow.attrs["surface_from"] = stated.flow.attrs["surface_from"]
    # The surface is found first, so that the edge of what is left out is not taken for one.
    flow = left_out(_with_boundaries(_masked(flow, stated), stated.given, metres), stated)
    flow.encoding["source"] = name
    return flow


def _masked(flow: xr.Dataset, stated: Stated) -> xr.Dataset:
    if not stated.given.mask:
        return flow
    if not layout.is_gridded(flow):
        raise InputError("--mask needs data on a grid. Leave masked points out instead.")
    pixel = stated.number("pixel_scale") if stated.given.pixel_scale else 0.0
    white = extras.mask_from_images(Path(stated.given.mask), flow, pixel)
    flow = without(flow, ~white)
    if white.strides[0] or "grains" in flow:  # one image for all says where grains may be
        flow["grains"] = layout.GRID, white & flow.get("grains", xr.DataArray(True)).values
    return flow


def _with_boundaries(flow: xr.Dataset, given: Conditions, metres: float) -> xr.Dataset:
    for group, path in ("sensor", given.sensors), ("surface", given.outlines):
        if path:
            stale = [name for name in flow.variables if str(name).startswith(f"{group}_")]
            flow = flow.drop_vars(stale).assign(extras.readings(Path(path), flow, group, metres))
    if given.outlines:
        return flow.assign_attrs(surface_from="outlines")
    return flow if "surface_x" in flow.variables else with_surface_from_mask(flow)


def _times(stated: Stated, seconds: float) -> np.ndarray:
    times, interval = stated.flow["t"].values, stated.number("frame_interval")
    if not (interval and np.ptp(times)):
        return times * seconds
    counted = stated.flow.attrs.get("time_unit") == "frame"
    return times * (interval / (1 if counted else np.median(np.diff(np.unique(times)))))


def _rescaled(flow: xr.Dataset, metres: float, speed: float, times: np.ndarray) -> xr.Dataset:
    old = np.abs(flow["t"].values).max()
    by_axis = {"x": metres, "y": metres, "t": np.abs(times).max() / old if old else 1.0}
    scaled = flow.copy()
    for name, variable in flow.variables.items():
        factor = (
            speed
            if name in ("u", "v")
            else by_axis.get(re.sub("^(surface|sensor)_", "", str(name)), 1)
        )
        if factor != 1:
            scaled[name] = variable.dims, variable.values * float(factor)
    return scaled
