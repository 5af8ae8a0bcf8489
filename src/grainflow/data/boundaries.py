"""The apparatus that a flow states, and the conditions that it puts on the fields."""

import numpy as np
import xarray as xr

from grainflow.apparatus import Apparatus, FreeSurface, Line, Sensors, Wall
from grainflow.apparatus.constraints import Constraints
from grainflow.apparatus.surfaces import constrain_traction
from grainflow.apparatus.wall_kinds import wall_kinds
from grainflow.apparatus.walls import SIDES
from grainflow.data.region import Region, region_of
from grainflow.tuning import TUNING


def y_sign_of(flow: xr.Dataset) -> int:
    return -1 if flow.attrs.get("y_axis") == "down" else 1


def apparatus_of(flow: xr.Dataset, region: Region) -> Apparatus:
    """In the flow's own axes and units."""
    surface, sensors = (_readings(flow, group) for group in ("surface", "sensor"))
    return Apparatus.from_attributes(
        flow.attrs,
        walls=walls_of(flow, region.x, region.y),
        free_surface=FreeSurface(*surface, given=flow.attrs.get("surface_from") != "mask"),
        sensors=Sensors(*sensors),
    )


def walls_of(flow: xr.Dataset, x: np.ndarray, y: np.ndarray) -> tuple[Wall, ...]:
    """Where the flow puts them, or else on the edge of the grid with these rising axes."""
    walls = []
    for side in (side for side in SIDES if f"boundary_{side}" in flow.attrs):
        place = flow.attrs.get(f"boundary_{side}_at")
        line = Line.beyond(side, x, y, y_sign_of(flow)) if place is None else Line(side, place)
        walls.append(Wall(line, wall_kinds()[flow.attrs[f"boundary_{side}"]]))
    return tuple(walls)


def _readings(flow: xr.Dataset, group: str) -> tuple[np.ndarray, np.ndarray]:
    """The points, (3, n), and the pressures of the "surface" or the "sensor" group."""
    if f"{group}_x" not in flow.variables:
        return np.zeros((3, 0)), np.zeros(0)
    points = np.array([flow[f"{group}_{name}"].values.ravel() for name in "xyt"], float)
    pressure = flow[f"{group}_p"].values.ravel() if f"{group}_p" in flow else 0 * points[0]
    known = np.isfinite(points).all(0) & np.isfinite(pressure)
    return points[:, known], pressure[known].astype(float)


def constrain_surface(
    surface: FreeSurface, normal: np.ndarray, region: Region, uncertainty: float, diameter: float
) -> Constraints:
    """All in scaled units. A point whose `normal` is zero is too far from the grains to count."""
    near = normal.any(0)
    pressure = surface.pressure[near]
    # Sampling the kink at a surface leaves a pressure of a fraction of a cell's or a grain's
    # weight, which is no load. Taken for one, it lowers mu_2 by several per cent.
    loaded = near.any() and np.median(np.abs(pressure)) > max(region.spacing, diameter) / 2
    weight = 1 / np.hypot(1, uncertainty / TUNING.boundaries.sharp_surface)
    return constrain_traction(surface.points[:, near], normal[:, near], loaded * pressure, weight)


def points_beside(wall: Wall, region: Region) -> np.ndarray:
    """(3, n): on the wall, in each frame and each line of cells in which grains touch it."""
    axis = wall.shape.axis
    across, along = (region.y, region.x) if axis else (region.x, region.y)
    close = abs(across - wall.shape.position) < TUNING.boundaries.beside_wall * region.steps[axis]
    frame, index = np.nonzero(region.inside.compress(close, 2 - axis).any(2 - axis))
    plane = [np.full(len(index), wall.shape.position), along[index]]
    return np.stack([*plane[:: -1 if axis else 1], region.t[frame]])


def find_untouched_walls(flow: xr.Dataset) -> dict[str, float]:
    """The sides of walls beside which no grains are, and their distance from the nearest."""
    if not any(f"boundary_{side}" in flow.attrs for side in SIDES):
        return {}
    region, found = region_of(flow), {}
    for wall in walls_of(flow, region.x, region.y):
        if not points_beside(wall, region).size:
            axis = wall.shape.axis
            filled = (region.x, region.y)[axis][region.inside.any((0, axis + 1))]
            found[wall.shape.side] = float(np.abs(filled - wall.shape.position).min())
    return found
