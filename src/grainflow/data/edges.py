"""A flow's surface, sensors and walls, as scaled conditions."""

import numpy as np
import xarray as xr

from grainflow.data import boundaries
from grainflow.data.boundaries import Constraints
from grainflow.data.conditions import SIDES
from grainflow.data.region import Region, region_of
from grainflow.data.scales import Scales

_BESIDE = 1.25
"""Grid steps within which a vector touches a wall."""


def readings(flow: xr.Dataset, group: str, scales: Scales) -> tuple[np.ndarray, np.ndarray]:
    """Points and pressures of the "surface" or the "sensor" group."""
    if f"{group}_x" not in flow.variables:
        return np.zeros((3, 0)), np.zeros(0)
    columns = [flow[f"{group}_{name}"].values.ravel() for name in "xyt"]
    pressure = flow[f"{group}_p"].values.ravel() if f"{group}_p" in flow else 0 * columns[0]
    table = np.stack([*columns, pressure]).astype(float)
    table = table[:, np.isfinite(table).all(0)]
    return scales.inward(table[:3]), table[3] / scales.pressure


def surface_conditions(
    points: np.ndarray,
    normal: np.ndarray,
    pressure: np.ndarray,
    region: Region,
    doubt: float,
    diameter: float,
) -> list[Constraints]:
    if not points.shape[1]:
        return []
    # Sampling the kink at a surface leaves a pressure of a fraction of a cell's or a grain's
    # weight, which is no load. Taken for one, it lowers mu_2 by several per cent.
    loaded = np.median(np.abs(pressure)) > max(region.spacing, diameter) / 2
    weight = 1 / np.hypot(1, doubt / 0.005)
    return [boundaries.free_surface(points, normal, loaded * pressure, weight)]


def wall_place(flow: xr.Dataset, side: str, region: Region | None = None) -> float:
    """As stated, or half a cell beyond the grid. The bottom is where gravity points."""
    if (stated := flow.attrs.get(f"boundary_{side}_at")) is not None:
        return float(stated)
    name = _normal_of(side)
    axis = getattr(region, name) if region else np.sort(flow[name].values)
    highest = (side in ("right", "top")) != (name == "y" and flow.attrs.get("y_axis") == "down")
    edge, inner = axis[[-1, -2]] if highest else axis[:2]
    return float(1.5 * edge - 0.5 * inner)


def untouched_walls(flow: xr.Dataset) -> dict[str, float]:
    """The declared walls beside which no grains are, and their distance from the nearest."""
    if not (sides := [side for side in SIDES if f"boundary_{side}" in flow.attrs]):
        return {}
    region, found = region_of(flow), {}
    for side in sides:
        along_y = _normal_of(side) == "y"
        filled = (region.y if along_y else region.x)[region.inside.any((0, 2 if along_y else 1))]
        distance = np.abs(filled - wall_place(flow, side, region)).min()
        if distance >= _BESIDE * region.steps[int(along_y)]:
            found[side] = float(distance)
    return found


def _normal_of(side: str) -> str:
    return "y" if side in ("bottom", "top") else "x"


def wall_conditions(flow: xr.Dataset, region: Region, scales: Scales) -> list[Constraints]:
    walls = []
    for side in SIDES:
        if f"boundary_{side}" not in flow.attrs:
            continue
        normal_axis, outward = int(side in ("bottom", "top")), 1 if side in ("right", "top") else -1
        across, along = (region.y, region.x) if normal_axis else (region.x, region.y)
        step = region.steps[normal_axis]
        place = across[max(outward, 0) * -1] + outward * step / 2
        if (stated := flow.attrs.get(f"boundary_{side}_at")) is not None:
            place = scales.inward(np.full((3, 1), stated))[normal_axis, 0]
        beside = np.abs(across - place) < _BESIDE * step
        frame, index = np.nonzero(
            region.inside.compress(beside, 2 - normal_axis).any(2 - normal_axis)
        )
        position = [np.full(len(index), place), along[index]][:: -1 if normal_axis else 1]
        points = np.stack([*position, region.t[frame]])
        walls.append(boundaries.wall(points, normal_axis, flow.attrs[f"boundary_{side}"]))
    return walls
