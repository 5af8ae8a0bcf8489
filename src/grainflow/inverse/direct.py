"""With the velocities held, solve every frame's stress and the law by least squares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from grainflow.data.region import Region, nearest
from grainflow.fields.mlp import MLP
from grainflow.inverse.departures import OF_GRAINS, Departures, departures_in
from grainflow.inverse.frames import COLUMNS, NODES, PRESENT, SURFACE_PRESSURE, FrameStress
from grainflow.inverse.misses import unexplained_velocity
from grainflow.inverse.model import Scaling, evaluate
from grainflow.inverse.priors import Weighed, chance_of_grains, weigh
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION, Problem
from grainflow.physics.flow import FlowPoint, length
from grainflow.uncertainty.evidence import Evidence

MAX_FRAMES, MAX_CELLS, MAX_CELLS_PER_FRAME = 120, 150_000, 5000
BLOCKS = 10
_PASSES = 8
_FLUCTUATING = 0.008
"""A continuum's velocities are fitted more closely than this, beyond their noise."""

_UNLIKELY = 0.02
_BULK = (10, 50, 90)
_SETTLED, _SETTLED_OF_BAND = 0.02, 0.25
_STILL = _NUDGE = 1e-3
_SURFACE_LOAD, _FINEST_DOUBT = 0.1, 0.006
SMOOTH_CHANGES = np.vander(NODES / (NODES + 0.3), 3)
"""Smooth changes of the curve, which any friction law may make."""


@dataclass(frozen=True)
class Solved:
    problem: Problem
    region: Region
    frames: list[FrameStress]
    values: dict[str, float]
    weighed: Weighed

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
        layer = np.zeros(len(COLUMNS) + len(NODES))
        if self.problem.seen.surface_given:
            layer[COLUMNS.index(SURFACE_OFFSET)] = np.clip(self.values[SURFACE_OFFSET], -1, 1)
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
    start = Departures()._asdict() | start
    frames = list(_frames(problem, region, network, scaling, start))
    iterate = partial(_iterate, problem, region, frames, rough=rough)
    if unexplained_velocity(problem.seen, network, scaling) > _FLUCTUATING:
        return iterate(start, granular=1.0)
    # Allowing for grains makes signs of them, so the test for a continuum allows for none.
    ideal = iterate(start | dict.fromkeys(OF_GRAINS, 0.0), granular=0.0)
    granular = chance_of_grains(problem, ideal.weighed.likelihood)
    return iterate(start, granular) if granular > _UNLIKELY else ideal


def _iterate(
    problem: Problem,
    region: Region,
    frames: list[FrameStress],
    known: dict[str, float],
    granular: float,
    rough: bool,
) -> Solved:
    """Gauss-Newton passes, in which points that fit badly lose weight."""
    law, outlier = problem.unknowns.law, 1.0
    for done in range(1, _PASSES + 1):
        rows = [frame.linearise(law.at(known), known, outlier, granular) for frame in frames]
        raw = _evidence(problem, _reduced(frames, rows), known)
        weighed = weigh(problem, raw, SMOOTH_CHANGES, granular, rough)
        found = known | weighed.evidence.best_fit(law, known)
        change = column_changes(problem, known, found)
        change[COLUMNS.index(PRESENT)] = 1
        for frame in frames:
            frame.advance(change, law.at(found), found)
        solved = Solved(problem, region, frames, found, weighed)
        if done > 2 and curve_change(solved, known) < _STILL:
            break
        known, outlier = found, 2 * solved.typical(length(solved.gathered("misfit"))) + 1e-5
    return solved  # pyright: ignore[reportPossiblyUnboundVariable]


def column_changes(
    problem: Problem, known: Mapping[str, float], found: Mapping[str, float]
) -> np.ndarray:
    """How far each of a frame's columns moves between two sets of values."""
    gain = np.exp(found["velocity"] - known["velocity"])
    curve = _curve(problem, found, gain) - _curve(problem, known)
    return np.append([found.get(name, 0) - known.get(name, 0) for name in COLUMNS], curve)


def _curve(problem: Problem, values: Mapping[str, float], gain: float = 1.0) -> np.ndarray:
    """The grains' friction, creep and all, at `gain` times `NODES`."""
    law = problem.unknowns.law.at(values)
    return np.asarray(departures_in(values).friction(law, problem.constants, gain * NODES))


def curve_change(solved: Solved, other: Mapping[str, float]) -> float:
    """The largest relative gap between the solved curve and another, over the bulk of the flow."""
    return float(_curve_changes(solved, other).max())


def _curve_changes(solved: Solved, other: Mapping[str, float]) -> np.ndarray:
    law, inertial = solved.problem.unknowns.law, solved.visited(_BULK)
    return np.abs(law.at(other)(inertial) / law.at(solved.values)(inertial) - 1)


def is_settled(solved: Solved, trained_with: Mapping[str, float]) -> bool:
    """Whether the curve moved little since the network's training, or little for its band."""
    law, inertial = solved.problem.unknowns.law, solved.visited(_BULK)
    estimate = solved.weighed.evidence.estimate(law, solved.values)
    band = estimate.half_width(lambda values: np.asarray(law.at(values)(inertial)))
    allowed = np.maximum(_SETTLED, _SETTLED_OF_BAND * band / law.at(solved.values)(inertial))
    return bool((_curve_changes(solved, trained_with) < allowed).all())


def _frames(
    problem: Problem, region: Region, network: MLP, scaling: Scaling, start: dict[str, float]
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
        yield FrameStress(problem, cells.round(6), region.steps, FlowPoint(*flow), group, start)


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


def _evidence(problem: Problem, reduced: np.ndarray, known: Mapping[str, float]) -> Evidence:
    stacked, unknowns = reduced.reshape(-1, reduced.shape[-1]), problem.unknowns
    on_curve, present = stacked[:, len(COLUMNS) :], stacked[:, COLUMNS.index(PRESENT)]
    names = [*Departures._fields, SURFACE_OFFSET]
    names += unknowns.coordinates.unknowns.keys() & {WALL_FRICTION}
    nuisances = {
        name: stacked @ column_changes(problem, known, {**known, name: known[name] + _NUDGE})
        for name in names
    }
    nuisances = {name: column / _NUDGE for name, column in nuisances.items()}
    offset = present - on_curve @ np.asarray(unknowns.law.at(known)(NODES))
    offset -= sum(known[name] * column for name, column in nuisances.items())
    blocks = np.repeat(np.arange(len(reduced)), reduced.shape[1])
    # Sampling leaves the pressure at a surface in doubt by a share of the doubt about its place.
    load = _SURFACE_LOAD * min(problem.seen.surface_doubt, _FINEST_DOUBT)
    errors = {SURFACE_PRESSURE: load * stacked[:, COLUMNS.index(SURFACE_PRESSURE)]}
    return Evidence(NODES, on_curve, offset, blocks, nuisances, errors)
