"""Leaves out the frames and regions that a user names."""

import re
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data.region import outlined_region_of
from grainflow.errors import InputError
from grainflow.io.description import Description

type Rectangle = list[float]
"""x0, x1, y0 and y1."""


def without(flow: xr.Dataset, dropped: Any) -> xr.Dataset:
    flow = flow.assign({name: flow[name].where(~dropped) for name in "uv"})
    return flow.assign(grains=flow["grains"].astype(bool) & ~dropped) if "grains" in flow else flow


def regions_of(description: Description) -> list[Rectangle]:
    found, given = [], description.given.exclude
    for region in [given] if isinstance(given, str) else given:
        edges = region.split(":") if isinstance(region, str) else region
        if len(edges) != 4:
            raise InputError(f"--exclude takes X0:X1:Y0:Y1, such as 0:2cm:0:5cm, not {region!r}.")
        places = np.reshape([description.position(edge, "--exclude") for edge in edges], (2, 2))
        found.append(np.sort(places).ravel().tolist())
    return found


def leave_out(flow: xr.Dataset, frames: Any, regions: list[Rectangle]) -> xr.Dataset:
    if frames is not None:
        times = np.unique(flow["t"].values)
        flow = without(flow, flow["t"].isin(times[frame_numbers(frames, len(times))]))
    for region in regions:
        if not (inside := _within(flow["x"], flow["y"], region)).any():
            raise InputError(
                f"--exclude {':'.join(f'{edge:g}' for edge in region)} holds no vector. "
                "Check its units and origin."
            )
        flow = without(flow, inside)
    return flow


def without_surface_along(flow: xr.Dataset, regions: list[Rectangle]) -> xr.Dataset:
    """For a surface that was found after the `regions` were left out, whose edges are none."""
    if not regions:
        return flow
    margin = 1.5 * outlined_region_of(flow).spacing
    for region in regions:
        flow = flow.isel(
            surface_point=~_within(flow["surface_x"], flow["surface_y"], region, margin)
        )
    return flow


def _within(x: Any, y: Any, region: Rectangle, margin: float = 0.0) -> Any:
    x0, x1, y0, y1 = region
    return (x >= x0 - margin) & (x <= x1 + margin) & (y >= y0 - margin) & (y <= y1 + margin)


def frame_numbers(spans: Any, count: int) -> list[int]:
    indices: list[int] = []
    for span in re.split(r"[,;]", spans) if isinstance(spans, str) else map(str, np.ravel(spans)):
        match = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", span)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= count:
            raise InputError(
                f"--skip-frames takes numbers from 1 to {count}, such as 1-5,40, not {span!r}."
            )
        indices += range(int(match[1]) - 1, int(match[2] or match[1]))
    return indices
