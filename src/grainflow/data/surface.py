"""The free surface: found from a mask, and given its normals."""

import numpy as np
import xarray as xr
from scipy import ndimage
from scipy.spatial import KDTree

from grainflow.apparatus.drum import drum_of
from grainflow.data.boundaries import y_sign_of
from grainflow.data.layout import COVER, GRID
from grainflow.data.region import Region, nearest_filled, outlined_region_of
from grainflow.gravity import gravity_on
from grainflow.tuning import TUNING

_TUNING = TUNING.boundaries


def up_of(flow: xr.Dataset) -> np.ndarray:
    """The unit vector against gravity, in the flow's own axes."""
    down = gravity_on(np.radians(flow.attrs.get("slope", 0)))
    return np.multiply(down, [-1, -y_sign_of(flow)])


def with_surface_from_mask(flow: xr.Dataset) -> xr.Dataset:
    region = outlined_region_of(flow)
    if COVER in flow:
        on_region = flow[[COVER, "u", "v"]].sortby(list(GRID))
        on_region = on_region.sel({n: getattr(region, n) for n in GRID}, method="nearest")
        points = _surface_of(region, up_of(flow), on_region[COVER].values)
        points = points[:, ~_is_held(points, region, up_of(flow), on_region)]
    else:
        points = _surface_of(region, up_of(flow))
    if drum := drum_of(flow.attrs):
        margin = TUNING.drum.rim_margin * region.spacing
        points = points[:, drum.distance(*points[:2]) < drum.radius - margin]
    found = {
        f"surface_{name}": ("surface_point", row) for name, row in zip("xyt", points, strict=True)
    }
    return flow.assign(found).assign_attrs(surface_from="mask")


def _surface_of(region: Region, up: np.ndarray, cover: np.ndarray | None = None) -> np.ndarray:
    """Points (x, y, t) where the mask's edge is a free surface. `up` opposes gravity.

    The edge of the picture and of a hole is never one, nor is an edge that faces down, as at a bed
    or an outlet. An upright edge is one only if grains pass it at some time; a wall stays put.
    A point lies halfway between two cells, or where their `cover` is a half.
    """
    lasting = ndimage.minimum_filter1d(region.inside, min(2, len(region.t)), axis=0)
    visited = np.asarray(lasting.any(0))
    rising = slice(None, None, 1 if up[1] < 0 else -1)
    found = []
    for frame, (time, inside) in enumerate(zip(region.t, region.inside, strict=True)):
        filled = np.asarray(ndimage.binary_fill_holes(inside), bool)
        slope = np.array(
            np.gradient(ndimage.gaussian_filter(filled * 1.0, _TUNING.mask_blur))[::-1]
        )
        under_sky = np.cumsum(filled[rising], axis=0)[rising] == 0
        under_sky &= visited.any(0)  # the corner beside a wall is no slope
        cells, beyond = _edges(filled)
        outward = -slope[:, *cells[::-1]] / region.steps[:, None]
        facing = up @ outward / (np.hypot(*outward) + 1e-12)
        further = np.clip(2 * beyond - cells, 0, np.array(filled.shape[::-1])[:, None] - 1)
        moving = visited[*further[::-1]] & ~filled[*further[::-1]]
        free = ((facing > _TUNING.facing_up) & under_sky[*beyond[::-1]]) | (
            (facing > _TUNING.facing_sideways) & moving
        )
        # In a layer one cell thick the smoothed mask has no slope, and cannot tell top from bed.
        free &= up @ (beyond - cells) > -(0.5**0.5)
        corner = np.array([[region.x[0]], [region.y[0]]])
        share = 0.5 if cover is None else _crossing(cover[frame], cells, beyond)
        positions = corner + (cells + share * (beyond - cells))[:, free] * region.steps[:, None]
        found.append(np.vstack([positions, np.full(free.sum(), time)]))
    points = np.hstack(found)
    if points.shape[1] < 2:
        return points
    centre, normal = _local_lines(points, region.spacing, _TUNING.smoothing_points)
    points[:2] -= normal * ((points[:2] - centre) * normal).sum(0)  # flattens the mask's stairs
    return points


def _is_held(points: np.ndarray, region: Region, up: np.ndarray, flow: xr.Dataset) -> np.ndarray:
    """Grains do not stand upright by themselves. Where they do, a gate holds them."""
    normal, (frame, row, column) = outward_normals(points, region), region.cell_of(points)
    steep = np.abs(up @ normal) < _TUNING.held_facing
    velocity, held = np.array([flow["u"].values, flow["v"].values]), np.zeros(len(frame), bool)
    least = _TUNING.held_speed * np.nanquantile(
        np.hypot(*velocity), TUNING.observing.speed_quantile
    )
    for index in np.unique(frame[steep]):
        here, now = steep & (frame == index), velocity[:, index]
        beside = nearest_filled(now, np.isfinite(now[0]))[:, row[here], column[here]]
        held[here] = ~((beside * normal[:, here]).sum(0) > least)
    return held


def _crossing(cover: np.ndarray, cells: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """Where it is half of that deeper inside, which beside a wall is less than one."""
    deeper = np.clip(2 * cells - beyond, 0, np.array(cover.shape[::-1])[:, None] - 1)
    full, inner, outer = (cover[*at[::-1]] for at in (deeper, cells, beyond))
    return np.clip((inner - np.maximum(full, inner) / 2) / np.maximum(inner - outer, 1e-6), 0, 1)


def _edges(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices (column, row) of each filled cell with an empty neighbour, and of that neighbour."""
    padded = np.pad(mask, 1, mode="edge")
    cells, beyond = [], []
    for right, above in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        neighbour = np.roll(padded, (-above, -right), (0, 1))[1:-1, 1:-1]
        cells.append(np.argwhere(mask & ~neighbour)[:, ::-1])
        beyond.append(cells[-1] + (right, above))
    return np.vstack(cells).T, np.vstack(beyond).T


def _local_lines(points: np.ndarray, spacing: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre and unit normal of the line through each point's neighbours at its own time."""
    frame = np.unique(points[2], return_inverse=True)[1]
    placed = np.column_stack([*points[:2], 100 * spacing * frame])
    distance, index = KDTree(placed).query(placed, count, distance_upper_bound=6 * spacing)
    near = np.isfinite(distance)
    neighbours = points[:2, np.where(near, index, 0)]
    centre = (neighbours * near).sum(-1) / near.sum(-1)
    dx, dy = (neighbours - centre[..., None]) * near
    angle = np.arctan2(2 * (dx * dy).sum(-1), (dx**2 - dy**2).sum(-1)) / 2
    return centre, np.stack([-np.sin(angle), np.cos(angle)]) * (near.sum(-1) > 1)


def outward_normals(points: np.ndarray, region: Region) -> np.ndarray:
    """Unit normals at surface points in any order. Zero for a point too far from the grains."""
    if points.shape[1] < 2:
        return 0 * points[:2]
    normal = _local_lines(points, region.spacing, _TUNING.normal_points)[1]
    frame, row, column = region.cell_of(points)
    reach = np.arange(-3, 4)
    rows = np.clip(row[:, None, None] + reach[:, None], 0, len(region.y) - 1)
    columns = np.clip(column[:, None, None] + reach, 0, len(region.x) - 1)
    grains = region.inside[frame[:, None, None], rows, columns]
    away = points[0, :, None, None] - region.x[columns], points[1, :, None, None] - region.y[rows]
    close = (grains & (np.hypot(*away) < _TUNING.surface_reach * region.spacing)).any((1, 2))
    side = sum(n * (offset * grains).sum((1, 2)) for n, offset in zip(normal, away, strict=True))
    return normal * np.sign(side) * close
