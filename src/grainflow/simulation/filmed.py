"""A measured flow as the solver needs it: its walls, and its grains on the solver's grid."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from grainflow.data.layout import is_gridded, positions, source_of, valid
from grainflow.data.region import Region, nearest, region_of
from grainflow.data.surface import outward_normals
from grainflow.errors import InputError
from grainflow.solvers.flow.box import Box

_CELLS = 32
"""Across a square of the grains' area."""

_LEAK = 0.1
"""The share of the grains that may cross an edge before it cannot be a wall."""


@dataclass(frozen=True)
class Filmed:
    """y points up. Points are (x, y, t), with the components on the first axis."""

    source: str
    y_sign: int
    gridded: bool
    region: Region
    points: np.ndarray
    velocity: np.ndarray
    surface: np.ndarray
    normals: np.ndarray

    @classmethod
    def of(cls, flow: xr.Dataset) -> "Filmed":
        source, sign = source_of(flow), -1 if flow.attrs["y_axis"] == "down" else 1
        upright = np.array([[1], [sign], [1]])
        region, chosen = region_of(flow), np.flatnonzero(valid(flow))
        if len(region.t) < 2:
            raise InputError(f"{source} has one frame, which leaves nothing to predict.")
        region = replace(region, y=sign * region.y[::sign], inside=region.inside[:, ::sign])
        points = upright * positions(flow["u"], chosen)
        velocity = upright[:2] * [flow[name].values.flat[chosen] for name in "uv"]
        kept = region.inside[region.cell_of(points)] & (points[2] >= _earliest(region.t))
        surface = upright * [flow[f"surface_{name}"].values.ravel() for name in "xyt"]
        surface = surface[:, np.isfinite(surface).all(0) & (surface[2] >= _earliest(region.t))]
        if surface.shape[1] < 2:
            raise InputError(f"{source} shows no free surface, so its outline cannot be predicted.")
        normals = outward_normals(surface, region)
        sided = normals.any(0)
        return cls(
            source,
            sign,
            is_gridded(flow),
            region,
            points[:, kept],
            velocity[:, kept],
            surface[:, sided],
            normals[:, sided],
        )

    @property
    def area(self) -> float:
        return float(self.region.inside[0].sum() * self.region.steps.prod())

    def share_at(self, frame: int, x: np.ndarray, y: np.ndarray, cell: float) -> np.ndarray:
        """The grains' share of cells centred on the axes x and y, which start at the bed."""
        region = self.region
        inside = region.inside[frame].T.copy()
        # Vectors next to a bed are often masked, and grains do not hover.
        bed = self.bed_row()
        inside[:, : bed + 1] = inside[:, bed : bed + 2].any(1, keepdims=True)
        share = inside[nearest(region.x, x)][:, nearest(region.y, y)] * 1.0
        share[:, y > region.y[-1] + region.steps[1] / 2] = 0
        now = nearest(region.t, self.surface[2]) == frame
        if now.any():
            centres = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)
            reach = 1.25 * max(region.spacing, cell)
            tree = KDTree(self.surface[:2, now].T)
            distance, index = tree.query(centres, distance_upper_bound=reach)
            close = np.isfinite(distance)
            index = np.asarray(index)[close]
            height = ((centres[close] - tree.data[index]) * self.normals[:, now].T[index]).sum(1)
            share[close] = np.clip(0.5 - height / cell, 0, 1)
        return share

    def first_velocity(self, component: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        first = nearest(self.region.t, self.points[2]) == 0
        targets = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)
        index = KDTree(self.points[:2, first].T).query(targets, 4)[1]
        return np.median(self.velocity[component, first][index], axis=-1)  # drops a spurious one

    def cut_off(self) -> bool:
        """Whether the first frame's grains reach the top of the picture with no surface there."""
        first, top = self.region.inside[0], self.region.y[-1]
        shown = (nearest(self.region.t, self.surface[2]) == 0) & (self.surface[1] > top)
        return self.gridded and first[-1].sum() > first.sum(1).max() / 4 and not shown.any()

    def bed_row(self) -> int:
        cover = self.region.inside.sum((0, 2))
        return int(np.argmax(cover > cover.max() / 2))


@dataclass(frozen=True)
class Placed:
    """A box over a filmed flow. `assumed` names the walls that nobody declared."""

    box: Box
    cell: float
    depth: float
    origin: tuple[float, float]
    assumed: tuple[str, ...]

    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the cells' corners."""
        x, y = np.arange(self.box.columns + 1), np.arange(self.box.rows + 1)
        return self.origin[0] + self.cell * x, self.origin[1] + self.cell * y


def placed(film: Filmed, facts: dict[str, Any]) -> Placed:
    region = film.region
    if "boundary_top" in facts or film.cut_off():
        raise InputError(
            f"{film.source} has grains at a lid or the top of the picture. "
            "A simulation needs their whole free surface in view."
        )
    walls = {side: _wall(film, facts, side) for side in ("left", "right", "bottom")}
    (left, start), (right, end), (bottom, bed) = walls.values()
    room = 0.5 * (end - start)  # for a prediction that runs further than the grains did
    start, end = start - room * (left == "open"), end + room * (right == "open")
    columns = math.ceil((end - start) / film.area**0.5 * _CELLS)
    cell = (end - start) / columns
    tops = [region.y[inside.any(1)][-1] - bed for inside in region.inside]
    box = Box(columns, math.ceil(1.25 * max(tops) / cell) + 4, left, right, bottom)
    assumed = tuple(
        f"{side} {kind}"
        for side, (kind, _) in walls.items()
        if kind != "open" and f"boundary_{side}" not in facts
    )
    return Placed(box, cell, tops[0], (start, bed), assumed)


def _wall(film: Filmed, facts: dict[str, Any], side: str) -> tuple[str, float]:
    """The kind and the place of a side: as declared, or else as the grains there behave."""
    region, axis = film.region, int(side == "bottom")
    outward = 1 if side == "right" else -1
    across, step = (region.x, region.y)[axis], region.steps[axis]
    cover = region.inside.sum(axis + 1)
    inward = np.flatnonzero(cover.any(0))[::-outward]
    # A wall is where the grains end in a face that is there from first to last.
    face = cover[:, inward[:3]].max(1)
    standing = face[0] > 0.2 * cover[0].max() and (face > 0).mean() > 0.9
    edge = inward[np.argmax(cover[:, inward].sum(0) > face.sum() / 2)]
    edge = film.bed_row() if axis else edge

    beside = nearest(across, film.points[axis]) == edge
    interval = np.ptp(region.t) / (len(region.t) - 1)
    crossed = film.velocity[axis, beside].sum() * region.steps[1 - axis] * interval
    crossed *= cover[:, edge].sum() / max(beside.sum(), 1)
    declared = facts.get(f"boundary_{side}")
    if (
        not declared
        and (abs(crossed) > _LEAK * film.area)
        and (axis or standing or crossed * outward < 0)
    ):
        raise InputError(
            f"{film.source} has grains that cross the {side} edge of the picture, as at an outlet "
            "or in a chute. Only a pile that starts wholly in view can be simulated."
        )
    if declared:
        stated = facts.get(f"boundary_{side}_at")
        on_edge = across[-(outward > 0)] + outward * step / 2
        return declared, on_edge if stated is None else stated * (film.y_sign if axis else 1)
    place = float(across[edge] + outward * step / 2)
    if axis:
        return "no-slip", place
    if not standing:
        return "open", float(across[inward[0]])
    further = nearest(across, film.points[0]) == edge - 3 * outward
    sliding, inner = (
        abs(film.velocity[1, near].sum()) / max(near.sum(), 1) for near in (beside, further)
    )
    return "free-slip" if sliding > inner / 2 else "no-slip", place


def _earliest(times: np.ndarray) -> float:
    """Anything before this belongs to frames that were left out."""
    return times[0] - np.diff(times).min() / 2
