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
