"""`prepare`: a flow in consistent units, with all that a fit needs to know attached."""

import json
import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import xarray as xr

from grainflow.data import layout
from grainflow.data.boundaries import find_untouched_walls
from grainflow.data.conditions import NOTHING_STATED, Conditions
from grainflow.data.surface import with_surface_from_mask
from grainflow.data.tracks import coarse_grain_tracks
from grainflow.errors import InputError
from grainflow.io import drums, dumps, extras, layers, revision
from grainflow.io.calibration import factors, with_lengths_in_metres
from grainflow.io.description import Description
from grainflow.io.exclusion import leave_out, regions_of, without, without_surface_along
from grainflow.io.formats.netcdf import standardise
from grainflow.io.questions import attributes_of, refuse_open_questions
from grainflow.io.reading import read_as
from grainflow.keywords import ConditionKeywords
from grainflow.progress import Watcher
from grainflow.settings import assignments, build_settings


def open_flow(
    source: xr.Dataset | str | PathLike[str],
    given: Conditions = NOTHING_STATED,
    watch: Watcher | None = None,
    complete: bool = False,
) -> xr.Dataset:
    """A checked flow or dump, from a Dataset or a path. The rest is as in `read_as`."""
    if not isinstance(source, xr.Dataset | str | PathLike):
        raise InputError(
            f"Give a path, an xarray Dataset or gf.scattered(...), not {type(source).__name__}."
        )
    flow = source if isinstance(source, xr.Dataset) else read_as(source, given, watch, complete)
    return flow if dumps.is_dump(flow) else layout.check_flow(standardise(flow))


def prepare(
    source: xr.Dataset | str | PathLike[str],
    *,
    watch: Watcher | None = None,
    **conditions: Unpack[ConditionKeywords],
) -> xr.Dataset:
    """The flow in grainflow's own layout. `grainflow convert --help` lists the `conditions`.

    Data with physical units come back in SI, and data with a gravity of their own keep their units.
    `watch` is called with the progress through a film.
    """
    given = build_settings(Conditions, conditions, "A flow")
    description = revision.without_applied(
        Description(open_flow(source, given, watch, True), given)
    )
    name, description = layout.source_of(description.flow), layers.with_si_units(description)
    refuse_open_questions(description)
    history = revision.history_after(description)
    metres, speed, seconds = factors(description)
    version = {"format_version": layout.FORMAT_VERSION}
    if layout.is_profile(description.flow):
        flow = layers.as_depths(description, metres, speed, attributes_of(description) | version)
        return _with_history(flow, history, name)
    if dumps.is_dump(description.flow):
        own = {"gravity": description.number("gravity")} if description.self_consistent else {}
        description = Description(
            dumps.coarse_grain_dump(description, metres, seconds).assign_attrs(own),
            description.given,
        )
    else:
        description = with_lengths_in_metres(description, metres)
    earlier = layout.history_of(description.flow)
    flipped = bool(history.get("flip_v")) != bool(earlier.get("flip_v"))
    speeds = speed, -speed if flipped else speed
    flow = revision.with_stale_surface_dropped(description)
    flow = _rescale(flow, metres, speeds, _times(description, seconds))
    flow.attrs = attributes_of(description) | version
    flow.encoding["source"] = name
    if "window_steps" in description.flow.attrs and layout.is_gridded(flow):
        step = float(np.ptp(flow["x"].values)) / max(flow.sizes["x"] - 1, 1)
        flow.attrs.setdefault("window", description.flow.attrs["window_steps"] * step)
    if "pairs_are_frames" in description.flow.attrs and not layout.is_gridded(flow):
        flow = coarse_grain_tracks(leave_out(flow, description.given.skip_frames, []))
        description = Description(description.flow, replace(description.given, skip_frames=None))
        flow.encoding["source"] = name
    if "surface_from" in description.flow.attrs:
        flow.attrs["surface_from"] = description.flow.attrs["surface_from"]
    flow = _apply_mask(layout.with_notes(flow, layout.notes_of(description.flow)), description)
    flow.attrs |= drums.stored_drum(description, metres)
    if drums.is_drum(description):
        flow = drums.as_drum(leave_out(flow, description.given.skip_frames, []), description)
        description = Description(description.flow, replace(description.given, skip_frames=None))
    # The surface is found first, so that the edge of what is left out is not taken for one.
    flow = _with_walls_checked(_with_boundaries(flow, description, metres), description)
    regions = regions_of(description)
    flow = leave_out(flow, description.given.skip_frames, regions)
    known = history.get("excluded", [])
    history |= {"excluded": known + [r for r in regions if r not in known]} if regions else {}
    return _with_history(flow, history, name)


def _with_history(flow: xr.Dataset, history: dict[str, Any], name: str) -> xr.Dataset:
    flow.attrs |= {"prepared_with": json.dumps(history)} if history else {}
    flow.encoding["source"] = name
    return flow


def _apply_mask(flow: xr.Dataset, description: Description) -> xr.Dataset:
    if not description.given.mask:
        return flow
    if not layout.is_gridded(flow):
        raise InputError("--mask needs data on a grid. Leave masked points out instead.")
    white, cover = extras.mask_on_grid(Path(description.given.mask), flow, description)
    revision.refuse_unmasking(flow, white)
    removed = (layout.valid(flow) & ~white) | np.asarray(flow.get(layout.MASKED_OUT, False), bool)
    flow = without(flow, ~white).assign({layout.MASKED_OUT: (layout.GRID, removed)})
    if cover is not None:
        found = {layout.COVER: (layout.GRID, cover), "grains": (layout.GRID, cover > 0.5)}
        return revision.without_group(flow.assign(found), "surface")
    each_frame = bool(white.strides[0])
    if each_frame or "grains" in flow:  # one image for all says where grains may be
        flow["grains"] = layout.GRID, white & np.asarray(flow.get("grains", True), bool)
    return revision.without_group(flow, "surface") if each_frame else flow


def _with_boundaries(flow: xr.Dataset, description: Description, metres: float) -> xr.Dataset:
    given = description.given
    for group, path in ("sensor", given.sensors), ("surface", given.outlines):
        if path:
            found, notes = extras.readings(Path(path), flow, group, metres, description.pixel)
            flow = layout.with_notes(revision.without_group(flow, group).assign(found), notes)
    if given.outlines:
        return flow.assign_attrs(surface_from="outlines")
    if "lid_pressure" in flow.attrs:
        return revision.without_group(flow, "surface")
    if "surface_x" in flow.variables:
        return flow
    excluded = layout.history_of(description.flow).get("excluded", [])
    return without_surface_along(with_surface_from_mask(flow), excluded)


def _with_walls_checked(flow: xr.Dataset, description: Description) -> xr.Dataset:
    """A simulation may declare a wall that its grains never reach. A user's is a slip."""
    given = {side.lower() for side in assignments("wall", description.given.wall)}
    unit = " m" * bool(layout.unit_names(flow))
    for side, distance in find_untouched_walls(flow).items():
        apart = (
            f"The {side} wall touches no grains: the nearest vector is {distance:.3g}{unit} away"
        )
        if side in given:
            raise InputError(
                f"{apart}. Place it with @, as in {side}=no-slip@3mm, or leave it out."
            )
        flow = layout.with_notes(flow, [f"{apart}, so it plays no part."])
    return flow


def _times(description: Description, seconds: float) -> np.ndarray:
    times, interval = description.flow["t"].values, description.number("frame_interval")
    counted = description.flow.attrs.get("time_unit") == "frame"
    if not (interval and (counted or np.ptp(times))):
        return times * seconds
    return times * (interval / (1 if counted else np.median(np.diff(np.unique(times)))))


def _rescale(
    flow: xr.Dataset, metres: float, speeds: tuple[float, float], times: np.ndarray
) -> xr.Dataset:
    old = np.abs(flow["t"].values).max()
    scales = {"x": metres, "y": metres, "t": np.abs(times).max() / old if old else 1.0}
    scales |= {"u": speeds[0], "v": speeds[1], layout.VELOCITY_SD: speeds[0]}
    scaled = flow.copy()
    for name, variable in flow.variables.items():
        factor = scales.get(re.sub("^(surface|sensor|picture)_", "", str(name)), 1)
        if factor != 1:
            scaled[name] = variable.dims, variable.values * float(factor)
    return scaled
