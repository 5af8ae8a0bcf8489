"""A measured flow as the solver needs it: its grains and their velocity, on the solver's grid."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from grainflow.apparatus import Apparatus
from grainflow.apparatus.wall_kinds import WallKind, coulomb
from grainflow.data.boundaries import apparatus_of, y_sign_of
from grainflow.data.layout import is_gridded, positions, source_of, valid
from grainflow.data.region import Region, nearest, outlined_region_of
from grainflow.data.surface import outward_normals
from grainflow.errors import InputError
from grainflow.physics.scales import Scales


@dataclass(frozen=True)
class MeasuredFlow:
    """y points up. Points are (x, y, t), with the components on the first axis."""

    source: str
    y_sign: int
    apparatus: Apparatus
    """As declared."""

    stated_kinds: dict[str, WallKind | None]
    """Of the wall on each side, if there is one, where a simulated flow gives its friction."""

    gridded: bool
    region: Region
    points: np.ndarray
    velocity: np.ndarray
    surface: np.ndarray
    normals: np.ndarray

    @classmethod
    def of(cls, flow: xr.Dataset) -> MeasuredFlow:
        source, upright = source_of(flow), Scales(y_sign=y_sign_of(flow))
        region, chosen = outlined_region_of(flow), np.flatnonzero(valid(flow))
        if len(region.t) < 2:
            raise InputError(f"{source} has one frame, which leaves nothing to predict.")
        apparatus, region = apparatus_of(flow, region).scale(upright), region.scale(upright)
        points = upright.scale(positions(flow["u"], chosen))
        velocity = upright.of_fields.velocity * [flow[name].values.flat[chosen] for name in "uv"]
        kept = region.inside[region.cell_of(points)] & (points[2] >= _earliest(region.t))
        assert apparatus.free_surface
        surface = apparatus.free_surface.points
        surface = surface[:, surface[2] >= _earliest(region.t)]
        if surface.shape[1] < 2:
            raise InputError(f"{source} shows no free surface, so its outline cannot be predicted.")
        normals = outward_normals(surface, region)
        sided = normals.any(0)
        return cls(
            source,
            y_sign_of(flow),
            replace(apparatus, free_surface=None, sensors=None),
            {side: coulomb.stated_kind(flow.attrs, side) for side in coulomb.ATTRIBUTES},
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

    def is_cut_off(self) -> bool:
        """Whether the first frame's grains reach the top of the picture with no surface there."""
        first, top = self.region.inside[0], self.region.y[-1]
        shown = (nearest(self.region.t, self.surface[2]) == 0) & (self.surface[1] > top)
        return self.gridded and first[-1].sum() > first.sum(1).max() / 4 and not shown.any()

    def bed_row(self) -> int:
        cover = self.region.inside.sum((0, 2))
        return int(np.argmax(cover > cover.max() / 2))


def _earliest(times: np.ndarray) -> float:
    """Anything before this belongs to frames that were left out."""
    return times[0] - np.diff(times).min() / 2
