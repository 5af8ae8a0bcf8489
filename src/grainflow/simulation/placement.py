"""Lays the solver's box, and its walls, over a measured flow."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from grainflow.apparatus import Line, Wall
from grainflow.apparatus.wall_kinds import WallKind, free_slip, no_slip
from grainflow.data.region import nearest
from grainflow.errors import InputError
from grainflow.simulation.measured import MeasuredFlow
from grainflow.solvers.flow.box import Box
from grainflow.tuning import TUNING

_TUNING = TUNING.verification
_ROOM, _HEADROOM, _SPARE_ROWS = 0.5, 1.25, 4
"""Beyond an open end and above the grains, as shares: a prediction may go further."""


class _Edge(NamedTuple):
    line: Line
    kind: WallKind | None
    """None where it is open."""

    certain: bool = True


@dataclass(frozen=True)
class Placement:
    """A box over a filmed flow. `assumed` names the walls that the data show."""

    box: Box
    cell: float
    depth: float
    origin: tuple[float, float]
    assumed: tuple[str, ...]
    unknown: tuple[str, ...]
    """Sides whose wall may be of either kind. In `box` they are free-slip."""

    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the cells' corners."""
        x, y = np.arange(self.box.columns + 1), np.arange(self.box.rows + 1)
        return self.origin[0] + self.cell * x, self.origin[1] + self.cell * y

    def roughen(self) -> Placement:
        """With the `unknown` walls as no-slip ones."""
        apparatus = self.box.apparatus
        walls = tuple(
            replace(wall, kind=no_slip.KIND) if wall.shape.side in self.unknown else wall
            for wall in apparatus.walls
        )
        return replace(self, box=replace(self.box, apparatus=replace(apparatus, walls=walls)))


def place_box(film: MeasuredFlow) -> Placement:
    region, declared = film.region, film.apparatus
    if declared.wall_on("top") or film.is_cut_off():
        raise InputError(
            f"{film.source} has grains at a lid or the top of the picture. "
            "A simulation needs their whole free surface in view."
        )
    edges = left, right, bottom = [_find_edge(film, side) for side in ("left", "right", "bottom")]
    start, end, bed = left.line.position, right.line.position, bottom.line.position
    room = _ROOM * (end - start)
    start, end = start - room * (not left.kind), end + room * (not right.kind)
    columns = math.ceil((end - start) / film.area**0.5 * _TUNING.cells)
    cell = (end - start) / columns
    tops = [region.y[inside.any(1)][-1] - bed for inside in region.inside]
    rows = math.ceil(_HEADROOM * max(tops) / cell) + _SPARE_ROWS
    walls = tuple(Wall(edge.line, edge.kind) for edge in edges if edge.kind)
    box = Box.around(replace(declared, walls=walls), (start, bed), cell, columns, rows)
    unknown = tuple(edge.line.side for edge in edges if not edge.certain)
    assumed = tuple(
        f"{wall.shape.side} {wall.kind.name}"
        for wall in walls
        if not (declared.wall_on(wall.shape.side) or wall.shape.side in unknown)
    )
    return Placement(box, cell, tops[0], (start, bed), assumed, unknown)


def _find_edge(film: MeasuredFlow, side: str) -> _Edge:
    """As declared, or else as the grains there behave."""
    if wall := film.apparatus.wall_on(side):
        return _Edge(wall.shape, wall.kind)
    region, line = film.region, Line(side, 0.0)
    axis, outward = line.axis, line.outward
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
    if abs(crossed) > _TUNING.leak * film.area and (axis or standing or crossed * outward < 0):
        raise InputError(
            f"{film.source} has grains that cross the {side} edge of the picture, as at an outlet "
            "or in a chute. Only a pile that starts wholly in view can be simulated."
        )
    if not (axis or standing):
        return _Edge(Line(side, float(across[inward[0]])), None)
    inside = np.sort(across[edge] - outward * step * np.arange(2))
    line = Line.beyond(side, inside, inside)
    if kind := film.stated_kinds[side]:
        return _Edge(line, kind)
    if axis:
        _check_bed(film)
        return _Edge(line, no_slip.KIND)
    return _Edge(line, free_slip.KIND, certain=_slides(film, outward))


def _nearest_lines(film: MeasuredFlow, axis: int, outward: int) -> list[np.ndarray]:
    """Which vectors are in the outermost, and in the next, well-filled line of the grid."""
    line = nearest((film.region.x, film.region.y)[axis], film.points[axis])
    counts = np.bincount(line)
    return [line == index for index in np.flatnonzero(counts > counts.max() / 4)[::-outward][:2]]


def _slides(film: MeasuredFlow, outward: int) -> bool:
    """Data can show that grains slide along a wall. Rest beside it, or a lag, fits either kind."""
    outer, inner = (abs(film.velocity[1, line].mean()) for line in _nearest_lines(film, 0, outward))
    return outer > max(_TUNING.slides * inner, _TUNING.at_rest * np.hypot(*film.velocity).mean())


def _check_bed(film: MeasuredFlow) -> None:
    speed = np.hypot(*film.velocity)
    if np.quantile(speed[_nearest_lines(film, 1, -1)[0]], 0.25) > _TUNING.sticks * speed.mean():
        raise InputError(
            f"{film.source} shows no grains that stick to the bed, which may be smooth or out of "
            "the picture. Give --wall bottom=no-slip or bottom=free-slip, with @ and its place."
        )
