"""Leaves out the frames and regions that a user names."""

import re
from typing import Any

import numpy as np
import xarray as xr

from grainflow.errors import InputError
from grainflow.io.stated import Stated


def without(flow: xr.Dataset, dropped: Any) -> xr.Dataset:
    flow = flow.assign({name: flow[name].where(~dropped) for name in "uv"})
    return flow.assign(grains=flow["grains"].astype(bool) & ~dropped) if "grains" in flow else flow


def left_out(flow: xr.Dataset, stated: Stated) -> xr.Dataset:
    given = stated.given
    if given.skip_frames is not None:
        times = np.unique(flow["t"].values)
        flow = without(flow, flow["t"].isin(times[_frame_numbers(given.skip_frames, len(times))]))
    for region in [given.exclude] if isinstance(given.exclude, str) else given.exclude:
        edges = region.split(":") if isinstance(region, str) else region
        if len(edges) != 4:
            raise InputError(f"--exclude takes X0:X1:Y0:Y1, such as 0:2cm:0:5cm, not {region!r}.")
        (x0, x1), (y0, y1) = np.sort(
            np.reshape([stated.position(e, "--exclude") for e in edges], (2, 2))
        )
        inside = (flow["x"] >= x0) & (flow["x"] <= x1) & (flow["y"] >= y0) & (flow["y"] <= y1)
        if not inside.any():
            raise InputError(f"--exclude {region} holds no vector. Check its units and origin.")
        flow = without(flow, inside)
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
