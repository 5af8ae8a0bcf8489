"""Steady layers: flows that vary with depth alone, given as a profile or as a field."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from grainflow.data.boundaries import y_sign_of
from grainflow.data.layout import is_gridded, is_profile, positions, source_of, valid
from grainflow.errors import InputError
from grainflow.tuning import TUNING

_TUNING = TUNING.layers
_MOST_VECTORS, _PARTS = 200_000, 3


class Profile(NamedTuple):
    """In the flow's own units. Depth runs from the free surface or the lid."""

    depth: np.ndarray
    speed: np.ndarray
    """In the direction in which the top moves over the base."""

    bottom: float
    """The depth at which the layer is taken to end."""

    top: float
    """The y of the free surface or the lid."""

    top_deviation: float
    axes: tuple[int, int]
    """The sign of u in that direction, and of y downward."""


def profile(depth: ArrayLike, u: ArrayLike, **attributes: Any) -> xr.Dataset:
    """The velocity of a steady layer against the depth below its free surface or its lid.

    It is in SI, unless `attributes` give a length_unit and a velocity_unit, or a gravity.
    """
    try:
        columns = np.array([np.ravel(depth), np.ravel(u)], float)
    except ValueError as error:
        raise InputError(f"depth and u must be numbers of the same length ({error}).") from error
    return xr.Dataset({"u": ("depth", columns[1])}, {"depth": columns[0]}, attributes)


def layer_in(flow: xr.Dataset) -> Profile | None:
    """The profile of a prepared flow, if it is a steady layer that its slope or a lid drives."""
    source, lidded = source_of(flow), "lid_pressure" in flow.attrs
    if is_profile(flow):
        depth, u = flow["depth"].values, flow["u"].values
        return _orient(flow, depth, u, flow.attrs.get("top", 0.0), 0.0)
    if not (lidded or flow.attrs["slope"]) or "drum_rate" in flow.attrs or not valid(flow).any():
        return None
    chosen = np.flatnonzero(valid(flow))
    chosen = np.random.default_rng(0).permutation(chosen)[:_MOST_VECTORS]
    x, y, t = positions(flow["u"], chosen).astype(float)
    u, v = (flow[name].values.flat[chosen].astype(float) for name in "uv")
    up = y * y_sign_of(flow)
    row = _rows_of(up)
    levels, means = _means(row, up), _means(row, u)
    step = float(np.median(np.diff(levels))) if len(levels) > 1 else 0.0
    objection = _find_variation(flow, (x, t), (u, v), row, np.ptp(levels) + step)
    if lidded and objection:
        raise InputError(
            f"{source} is no steady shear between plates: {objection}. Leave out the ends of the "
            "cell with --exclude and its start with --skip-frames, and check that x is along it."
        )
    downhill = (means[-1] - means[0]) * flow.attrs["slope"] > 0
    if not lidded and (objection or not downhill or "sensor_x" in flow.variables):
        return None
    top, cells = _top_of(flow, levels[-1] + step / 2)
    seen = np.bincount(row) >= np.median(np.bincount(row)) / 2
    depth = top * y_sign_of(flow) - levels
    return _orient(flow, depth[seen], means[seen], top, cells * step * is_gridded(flow))


def _top_of(flow: xr.Dataset, edge: float) -> tuple[float, float]:
    """Its y, and how many cells that may be off. `edge` is the height at which the vectors end."""
    if "top" in flow.attrs:
        return flow.attrs["top"], 0.0
    if flow.attrs.get("surface_from") != "mask" and np.size(flow.get("surface_y", ())):
        return float(flow["surface_y"].mean()), TUNING.boundaries.outline_uncertainty
    if np.size(flow.get("surface_y", ())):
        return float(flow["surface_y"].mean()), TUNING.grains.edge_of_vectors
    return edge * y_sign_of(flow), TUNING.grains.edge_of_vectors


def _rows_of(places: np.ndarray) -> np.ndarray:
    """A label for each, rising from 0: its own value's, or that of its bin if there are many."""
    if len(np.unique(places)) > _TUNING.most_points:
        places = np.floor((places - places.min()) / np.ptp(places) * (_TUNING.most_points - 1e-6))
    return np.unique(places, return_inverse=True)[1]


def _means(label: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(label, values) / np.maximum(np.bincount(label), 1)


def _find_variation(
    flow: xr.Dataset,
    places: tuple[np.ndarray, np.ndarray],
    velocity: tuple[np.ndarray, np.ndarray],
    row: np.ndarray,
    height: float,
) -> str | None:
    """How a field differs from one profile, if it does by more than its noise."""
    (u, v), mean = velocity, _means(row, velocity[0])[row]
    left, limit = u - mean, _TUNING.uniform * np.ptp(mean)
    if (
        np.sqrt(np.mean(_means(row, v)[row] ** 2))
        > limit + v.std() / np.bincount(row).mean() ** 0.5
    ):
        return "its grains cross the layer"
    attrs = flow.attrs
    bulk = attrs["density"] * attrs["packing"]
    bearing = attrs["gravity"] + attrs.get("lid_pressure", 0.0) / (bulk * height + 1e-30)
    for place, carried, words in (places[0], mean, "along x"), (places[1], 1.0, "in time"):
        if not np.ptp(place):
            continue
        part = np.minimum(_PARTS * (place - place.min()) / np.ptp(place), _PARTS - 1).astype(int)
        varying = _means(row * _PARTS + part, left)[row * _PARTS + part]
        chance = np.var(left) * _PARTS / np.bincount(row).mean()
        # u = mean (1 + growth place), whose acceleration is what a steady layer leaves out.
        lever = mean * (place - _means(row, place)[row])
        size = np.linalg.norm(lever) + 1e-30
        growth = abs(lever @ left) / size**2 - TUNING.checks.sure * left.std() / size
        accelerating = growth * np.abs(carried * mean).mean() > _TUNING.steady * bearing
        if accelerating or np.mean(varying**2) > limit**2 + chance:
            return f"its speed varies {words}"
    return None


def _orient(
    flow: xr.Dataset, depth: np.ndarray, u: np.ndarray, top: float, deviation: float
) -> Profile:
    source, among = source_of(flow), depth >= 0
    row = _rows_of(depth[among]) if among.any() else np.zeros(0, int)
    depth, u = _means(row, depth[among]), _means(row, u[among])
    if len(depth) < _TUNING.fewest_points:
        raise InputError(
            f"{source} has velocities at {len(depth)} depths. Give {_TUNING.fewest_points} or more."
        )
    upper, lower = (part.mean() for part in np.array_split(u, 2))
    sign = 1 if upper >= lower else -1
    if "lid_pressure" not in flow.attrs and abs(lower) > abs(upper):
        raise InputError(
            f"The grains of {source} move faster at depth than at their free surface. If its "
            "depths are heights, name that column y, and give the surface's y with --surface."
        )
    steps = np.diff(depth)
    tiles = np.allclose([*steps, 2 * depth[0]], steps[0], rtol=_TUNING.even, atol=0)
    bottom = float(depth[-1] + tiles * steps[0] / 2)
    return Profile(depth, sign * u, bottom, top, deviation, (sign, -y_sign_of(flow)))
