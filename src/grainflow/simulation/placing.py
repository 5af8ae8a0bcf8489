"""Lays the solver's box, and its walls, over a measured flow."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from grainflow.data.region import nearest
from grainflow.errors import InputError
from grainflow.simulation.filmed import Filmed
from grainflow.solvers.flow.box import Box

_CELLS = 32
"""Across a square of the grains' area."""

_LEAK = 0.1
"""The share of the grains that may cross an edge before it cannot be a wall."""

_SLIDES = 0.8
"""The speed along a wall in the nearest line of vectors, over that in the next."""

_AT_REST, _STICKS = 0.05, 0.3
"""Shares of the mean speed."""

_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Placed:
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
    unknown = tuple(side for side, (kind, _) in walls.items() if kind == _UNKNOWN)
    left, right = ("free-slip" if kind == _UNKNOWN else kind for kind in (left, right))
    box = Box(columns, math.ceil(1.25 * max(tops) / cell) + 4, left, right, bottom)
    assumed = tuple(
        f"{side} {kind}"
        for side, (kind, _) in walls.items()
        if kind not in ("open", _UNKNOWN) and f"boundary_{side}" not in facts
    )
    return Placed(box, cell, tops[0], (start, bed), assumed, unknown)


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
    if not (axis or standing):
        return "open", float(across[inward[0]])
    place = float(across[edge] + outward * step / 2)
    if axis:
        _check_bed(film)
        return "no-slip", place
    return "free-slip" if _slides(film, outward) else _UNKNOWN, place


def _nearest_lines(film: Filmed, axis: int, outward: int) -> list[np.ndarray]:
    """Which vectors are in the outermost, and in the next, well-filled line of the grid."""
    line = nearest((film.region.x, film.region.y)[axis], film.points[axis])
    counts = np.bincount(line)
    return [line == index for index in np.flatnonzero(counts > counts.max() / 4)[::-outward][:2]]


def _slides(film: Filmed, outward: int) -> bool:
    """Data can show that grains slide along a wall. Rest beside it, or a lag, fits either kind."""
    outer, inner = (abs(film.velocity[1, line].mean()) for line in _nearest_lines(film, 0, outward))
    return outer > max(_SLIDES * inner, _AT_REST * np.hypot(*film.velocity).mean())


def _check_bed(film: Filmed) -> None:
    speed = np.hypot(*film.velocity)
    if np.quantile(speed[_nearest_lines(film, 1, -1)[0]], 0.25) > _STICKS * speed.mean():
        raise InputError(
            f"{film.source} shows no grains that stick to the bed, which may be smooth or out of "
            "the picture. Give --wall bottom=no-slip or bottom=free-slip, with @ and its place."
        )
