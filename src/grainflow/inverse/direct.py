"""With the velocities held, solve every frame's stress and the law by least squares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from grainflow.data.region import Region, nearest
from grainflow.fields.mlp import MLP
from grainflow.inverse.frames import NODES, Column, FrameStress
from grainflow.inverse.model import Scaling, evaluate
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION, Problem
from grainflow.physics.flow import FlowPoint, length
from grainflow.uncertainty.evidence import Evidence

MAX_FRAMES, MAX_CELLS, MAX_CELLS_PER_FRAME = 120, 150_000, 5000
BLOCKS = 10
_PASSES = 8
_STILL = 1e-3


@dataclass(frozen=True)
class Solved:
    problem: Problem
    region: Region
    frames: list[FrameStress]
    values: dict[str, float]
    evidence: Evidence
    columns: np.ndarray
    """The evidence's residuals for a unit change of each `Column`."""

    unweighted: tuple[Evidence, np.ndarray]
    """Both again, before outliers lost weight. A wrong time base looks like outliers."""

    @property
    def idle(self) -> bool:
        return self.flowing().mean() < 0.01

    def gathered(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(frame, name) for frame in self.frames], axis=-1)

    def typical(self, values: np.ndarray) -> float:
        """The median size of values at the frames' points, among flowing grains."""
        return float(np.median(np.abs(values if self.idle else values[self.flowing()])))

    def flowing(self) -> np.ndarray:
        return self.gathered("shear_rate") > self.problem.flowing_rate

    def stresses(self) -> list[np.ndarray]:
        """Each frame's stress, as it is reported.

        Grains at a surface stray a little from the law, and the fit takes that for an offset,
        which keeps the law true. Within the doubt about a given surface, that offset is no load.
        """
        layer = np.zeros(len(Column) + len(NODES))
        if self.problem.seen.surface_given:
            layer[Column.SURFACE_OFFSET] = np.clip(self.values[SURFACE_OFFSET], -1, 1)
        return [frame.stress - frame.stress_for(layer) for frame in self.frames]

    def unexplained(self, percentile: float) -> float:
        """Stress that the law misses, as a share of mu p, at a percentile of the flowing grains."""
        mu = self.problem.unknowns.law.at(self.values)(self.gathered("inertial"))
        share = length(self.gathered("misfit")) / (
            mu * np.maximum(self.gathered("stress")[0], 0.02)
        )
        return 0.0 if self.idle else float(np.percentile(share[self.flowing()], percentile))

    def visited(self, percentiles: tuple[float, ...]) -> np.ndarray:
        """Percentiles of I among flowing grains."""
        inertial = self.gathered("inertial")
        return np.percentile(inertial if self.idle else inertial[self.flowing()], percentiles)


def solve_directly(
    problem: Problem, network: MLP, scaling: Scaling, start: dict[str, float], rough: bool = False
) -> Solved:
    region = problem.seen.region.thinned(MAX_FRAMES, MAX_CELLS, MAX_CELLS_PER_FRAME)
    if rough:
        region = region.thinned(
            max(min(len(region.t), 8), len(region.t) // 4), MAX_CELLS, MAX_CELLS
        )
    law, known, outlier, unweighted = problem.unknowns.law, start, 1.0, None
    frames = list(_frames(problem, region, network, scaling, start[WALL_FRICTION]))
    for done in range(1, _PASSES + 1):
        rows = [frame.linearise(law.at(known), known, outlier) for frame in frames]
        columns = _reduced(frames, rows)
        evidence = _evidence(problem, columns, known)
        found = evidence.best_fit(law, known)
        change = np.append(np.zeros(len(Column)), law.at(found)(NODES) - law.at(known)(NODES))
        change[Column.PRESENT] = 1
        change[Column.WALL_FRICTION] = found[WALL_FRICTION] - known[WALL_FRICTION]
        change[Column.SURFACE_OFFSET] = found[SURFACE_OFFSET] - known[SURFACE_OFFSET]
        for frame in frames:
            frame.advance(change, law.at(found))
        weighted = evidence, columns.reshape(-1, columns.shape[-1]).T[: len(Column)]
        unweighted = unweighted or weighted
        solved = Solved(problem, region, frames, found, *weighted, unweighted)
        if done > 2 and curve_change(solved, known) < _STILL:
            break
        known, outlier = found, 2 * solved.typical(length(solved.gathered("misfit"))) + 1e-5
    return solved  # pyright: ignore[reportPossiblyUnboundVariable]


def curve_change(solved: Solved, other: Mapping[str, float]) -> float:
    """The largest relative gap between the solved curve and another, over the bulk of the flow."""
    law, inertial = solved.problem.unknowns.law, solved.visited((10, 50, 90))
    return float(np.abs(law.at(other)(inertial) / law.at(solved.values)(inertial) - 1).max())


def _frames(
    problem: Problem, region: Region, network: MLP, scaling: Scaling, wall_friction: float
) -> Iterator[FrameStress]:
    bounds, every_time = problem.seen.constraints, problem.seen.region.t
    bounds = bounds.take(bounds.coefficients[2:].any(0))
    owner = nearest(region.t, bounds.points[2])
    tolerance = np.median(np.diff(every_time)) / 4 if len(every_time) > 1 else np.inf
    owner[np.abs(region.t[owner] - bounds.points[2]) > tolerance] = -1
    groups, points = [bounds.take(owner == index) for index in range(len(region.t))], []
    for time, inside, group in zip(region.t, region.inside, groups, strict=True):
        row, column = np.nonzero(inside)
        grains = np.stack([region.x[column], region.y[row], np.full(len(row), time)])
        points.append(np.hstack([grains, group.points]))
    flow = np.asarray(evaluate(network, scaling, np.hstack(points)))
    flows = np.split(flow, np.cumsum([at.shape[1] for at in points[:-1]], dtype=int), axis=-1)
    for at, flow, group in zip(points, flows, groups, strict=True):
        cells = (at[:2] - [[region.x[0]], [region.y[0]]]) / region.steps[:, None]
        yield FrameStress(
            problem, cells.round(6), region.steps, FlowPoint(*flow), group, wall_friction
        )


def _reduced(frames: list[FrameStress], residuals: list[np.ndarray]) -> np.ndarray:
    """For each block, a square matrix with the same sums of products as its residuals.

    Blocks are spans of time that hold equal shares of the flow. Too few frames are cut into
    strips instead, since it takes several blocks to see a scatter.
    """
    activity = np.array([frame.mobility.sum() for frame in frames]) + 1e-12
    spans = min(BLOCKS, max(1, len(frames) // 4))
    strips = BLOCKS // spans
    span_of = ((np.cumsum(activity) - activity / 2) / activity.sum() * spans).astype(int)
    products = np.zeros((spans, strips, residuals[0].shape[1], residuals[0].shape[1]))
    for frame, span, rows in zip(frames, span_of, residuals, strict=True):
        column = frame.basis.at[0, frame.point]
        strip_of = ((column - column.min()) / (np.ptp(column) + 1) * strips).astype(int)
        for strip in range(strips):
            part = rows[strip_of == strip] if strips > 1 else rows
            products[span, strip] += part.T @ part
    sizes, axes = np.linalg.eigh(products.reshape(-1, *products.shape[2:]))
    return np.sqrt(np.maximum(sizes, 0))[..., None] * axes.mT


def _evidence(problem: Problem, columns: np.ndarray, known: Mapping[str, float]) -> Evidence:
    stacked, unknowns = columns.reshape(-1, columns.shape[-1]), problem.unknowns
    on_curve = stacked[:, len(Column) :]
    extras = {
        name: (unknowns.coordinates.parameters[name], stacked[:, Column[name.upper()]])
        for name in (WALL_FRICTION, SURFACE_OFFSET)
    }
    offset = stacked[:, Column.PRESENT] - on_curve @ np.asarray(unknowns.law.at(known)(NODES))
    offset -= sum(known[name] * column for name, (_, column) in extras.items())
    blocks = np.repeat(np.arange(len(columns)), columns.shape[1])
    return Evidence(NODES, on_curve, offset, blocks, extras)
