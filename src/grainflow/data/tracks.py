"""Tracked grains as fields, where enough of them are tracked to show where the packing ends."""

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from grainflow.data.boundaries import y_sign_of
from grainflow.data.layout import valid
from grainflow.data.particles import coarse_grain
from grainflow.tuning import TUNING

_TUNING = TUNING.observing


def coarse_grain_tracks(flow: xr.Dataset) -> xr.Dataset:
    """A prepared flow at points, on a grid like a dump's. A few tracers are left as they are.

    Frames are pooled for as long as the fast grains take to move `pooled_step`.
    """
    x, y, t, u, v = (flow[name].values[valid(flow)].astype(float) for name in "xytuv")
    times, frame, counts = np.unique(t, return_inverse=True, return_counts=True)
    if len(times) < 2 or np.median(counts) < _TUNING.fewest_tracks:
        return flow
    fullest, diameter = np.column_stack([x, y])[frame == counts.argmax()], flow.grain_diameter
    apart = np.median(np.asarray(KDTree(fullest).query(fullest, 2)[0])[:, 1])
    if apart > _TUNING.track_spacing * diameter:
        return flow
    fast = np.quantile(np.hypot(u, v), _TUNING.speed_quantile) + np.finfo(float).tiny
    interval = np.median(np.diff(times))
    most = max(len(times) // TUNING.motion.fields[0], 1)
    pooled = np.clip(np.round(_TUNING.pooled_step * diameter / fast / interval), 1, most)
    pool = np.unique(np.round((times - times[0]) / interval) // pooled, return_inverse=True)[1]
    frames = np.bincount(pool)
    share, middle = 1 / frames[pool[frame]], (np.bincount(pool, times) / frames)[pool[frame]]
    return _on_grid(flow, middle, share)


def pool_tracers(flow: xr.Dataset) -> xr.Dataset:
    """A steady flow at any points, on such a grid, with a field for each part of its record."""
    t = flow["t"].values[valid(flow)].astype(float)
    starts = np.quantile(t, np.arange(TUNING.steady.parts) / TUNING.steady.parts)
    return _on_grid(flow, starts[np.searchsorted(starts, t, "right") - 1], np.ones(len(t)))


def _on_grid(flow: xr.Dataset, t: np.ndarray, share: np.ndarray) -> xr.Dataset:
    """Each valid point counts with its `share`, in the field at its `t`."""
    x, y, u, v = (flow[name].values[valid(flow)].astype(float) for name in "xyuv")
    # `coarse_grain` leaves room for the air at the end of y.
    sign, cell = y_sign_of(flow), _TUNING.particle_cell * flow.grain_diameter
    fields = coarse_grain(t, np.array([x, sign * y]), np.array([u, v]), share, share, cell)
    window = {"window": fields.attrs["window_steps"] * cell}
    fields = fields[["u", "v", "grains"]].assign_coords(y=sign * fields["y"]).sortby("y")
    return fields.drop_attrs().assign_attrs(flow.attrs | window)
