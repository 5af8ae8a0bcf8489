"""`prepare`: a flow in consistent units, with all that a fit needs to know attached."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data import layout
from grainflow.data.conditions import Conditions
from grainflow.data.edges import untouched_walls
from grainflow.data.surface import with_surface_from_mask
from grainflow.errors import InputError
from grainflow.io import dumps, extras, revising
from grainflow.io.calibration import factors, with_lengths_in_metres
from grainflow.io.excluding import left_out, regions_of, without, without_surface_along
from grainflow.io.formats.netcdf import standardised
from grainflow.io.reading import read
from grainflow.io.resolving import attributes_of, open_questions
from grainflow.io.stated import Stated
from grainflow.settings import assignments, built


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
    history = revising.history_after(stated)
    metres, speed, seconds = factors(stated)
    if dumps.is_dump(stated.flow):
        own = {"gravity": stated.number("gravity")} if stated.self_consistent else {}
        stated = Stated(dumps.gridded(stated, metres, seconds).assign_attrs(own), stated.given)
    else:
        stated = with_lengths_in_metres(stated, metres)
    earlier = layout.history_of(stated.flow)
    flipped = bool(history.get("flip_v")) != bool(earlier.get("flip_v"))
    speeds = speed, -speed if flipped else speed
    flow = revising.with_stale_surface_dropped(stated)
    flow = _rescaled(flow, metres, speeds, _times(stated, seconds))
    flow.attrs = attributes_of(stated) | {"format_version": layout.FORMAT_VERSION}
    flow.encoding["source"] = name
    if "window_steps" in stated.flow.attrs and layout.is_gridded(flow):
        step = float(np.ptp(flow["x"].values)) / max(flow.sizes["x"] - 1, 1)
        flow.attrs.setdefault("window", stated.flow.attrs["window_steps"] * step)
    if "surface_from" in stated.flow.attrs:
        flow.attrs["surface_from"] = stated.flow.attrs["surface_from"]
    flow = _masked(layout.with_notes(flow, layout.notes_of(stated.flow)), stated)
    # The surface is found first, so that the edge of what is left out is not taken for one.
    flow = _with_walls_checked(_with_boundaries(flow, stated, metres), stated)
    regions = regions_of(stated)
    flow = left_out(flow, stated.given.skip_frames, regions)
    known = history.get("excluded", [])
    history |= {"excluded": known + [r for r in regions if r not in known]} if regions else {}
    flow.attrs |= {"prepared_with": json.dumps(history)} if history else {}
    flow.encoding["source"] = name
    return flow


def _masked(flow: xr.Dataset, stated: Stated) -> xr.Dataset:
    if not stated.given.mask:
        return flow
    if not layout.is_gridded(flow):
        raise InputError("--mask needs data on a grid. Leave masked points out instead.")
    white = extras.mask_from_images(Path(stated.given.mask), flow, stated.pixel or 0.0)
    revising.refuse_unmasking(flow, white)
    removed = (layout.valid(flow) & ~white) | np.asarray(flow.get(layout.MASKED_OUT, False), bool)
    flow = without(flow, ~white).assign({layout.MASKED_OUT: (layout.GRID, removed)})
    each_frame = bool(white.strides[0])
    if each_frame or "grains" in flow:  # one image for all says where grains may be
        flow["grains"] = layout.GRID, white & np.asarray(flow.get("grains", True), bool)
    return revising.without_group(flow, "surface") if each_frame else flow


def _with_boundaries(flow: xr.Dataset, stated: Stated, metres: float) -> xr.Dataset:
    given = stated.given
    for group, path in ("sensor", given.sensors), ("surface", given.outlines):
        if path:
            found, notes = extras.readings(Path(path), flow, group, metres, stated.pixel)
            flow = layout.with_notes(revising.without_group(flow, group).assign(found), notes)
    if given.outlines:
        return flow.assign_attrs(surface_from="outlines")
    if "surface_x" in flow.variables:
        return flow
    excluded = layout.history_of(stated.flow).get("excluded", [])
    return without_surface_along(with_surface_from_mask(flow), excluded)


def _with_walls_checked(flow: xr.Dataset, stated: Stated) -> xr.Dataset:
    """A simulation may declare a wall that its grains never reach. A user's is a slip."""
    given = {side.lower() for side in assignments("wall", stated.given.wall)}
    unit = " m" * bool(layout.unit_names(flow))
    for side, distance in untouched_walls(flow).items():
        apart = (
            f"The {side} wall touches no grains: the nearest vector is {distance:.3g}{unit} away"
        )
        if side in given:
            raise InputError(
                f"{apart}. Place it with @, as in {side}=no-slip@3mm, or leave it out."
            )
        flow = layout.with_notes(flow, [f"{apart}, so it plays no part."])
    return flow


def _times(stated: Stated, seconds: float) -> np.ndarray:
    times, interval = stated.flow["t"].values, stated.number("frame_interval")
    if not (interval and np.ptp(times)):
        return times * seconds
    counted = stated.flow.attrs.get("time_unit") == "frame"
    return times * (interval / (1 if counted else np.median(np.diff(np.unique(times)))))


def _rescaled(
    flow: xr.Dataset, metres: float, speeds: tuple[float, float], times: np.ndarray
) -> xr.Dataset:
    old = np.abs(flow["t"].values).max()
    scales = {"x": metres, "y": metres, "t": np.abs(times).max() / old if old else 1.0}
    scales |= {"u": speeds[0], "v": speeds[1]}
    scaled = flow.copy()
    for name, variable in flow.variables.items():
        factor = scales.get(re.sub("^(surface|sensor)_", "", str(name)), 1)
        if factor != 1:
            scaled[name] = variable.dims, variable.values * float(factor)
    return scaled
