"""With the velocities held, solve for every frame's stress and the law by Gauss-Newton."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from grainflow.data.region import Region, nearest
from grainflow.physics.fields import Fields, Stress, length
from grainflow.physics.laws import Law
from grainflow.pinn.mlp import MLP
from grainflow.rheology.departures import OF_GRAINS, Departures
from grainflow.rheology.network.misfit import unexplained_velocity
from grainflow.rheology.network.model import Scaling, evaluate
from grainflow.rheology.problem import SURFACE_OFFSET, RheologyProblem
from grainflow.rheology.stress.frame import COLUMN, COLUMNS, CURVE_NODES, PRESENT, FrameStress
from grainflow.rheology.stress.priors import (
    Posterior,
    add_priors,
    chance_of_grains,
    keep_stated_inputs,
)
from grainflow.rheology.stress.reduction import column_changes, reduce_to_curve
from grainflow.tuning import TUNING

_TUNING = TUNING.stress
_BULK = (10, 50, 90)
"""Percentiles of I at which two curves are compared."""


@dataclass(frozen=True)
class StressSolution:
    problem: RheologyProblem
    region: Region
    frames: list[FrameStress]
    values: dict[str, float]
    """The law's parameters and the departures."""

    posterior: Posterior

    @property
    def law(self) -> Law:
        return self.problem.unknowns.law.at(self.values)

    @property
    def flowing(self) -> np.ndarray:
        return self.gather("shear_rate") > self.problem.flowing_rate

    @property
    def idle(self) -> bool:
        return self.flowing.mean() < 1 - TUNING.checks.flow

    def gather(self, attribute: str) -> np.ndarray:
        """Of every frame, such as "stress.p", with all their points on the last axis."""
        return np.concatenate(list(map(attrgetter(attribute), self.frames)), axis=-1)

    def typical(self, values: np.ndarray) -> float:
        """The median size of values at those points, among flowing grains."""
        return float(np.median(np.abs(values if self.idle else values[self.flowing])))

    def inertial_percentiles(self, percentiles: Sequence[float]) -> np.ndarray:
        """Of I among flowing grains."""
        inertial = self.gather("inertial")
        return np.percentile(inertial if self.idle else inertial[self.flowing], percentiles)

    @property
    def unexplained_stress(self) -> float:
        """What the law misses, as a share of mu p, at the 90th percentile of flowing grains."""
        pressure = np.maximum(self.gather("stress.p"), _TUNING.surface_layer)
        share = length(self.gather("misfit")) / (self.law(self.gather("inertial")) * pressure)
        return 0.0 if self.idle else float(np.percentile(share[self.flowing], 90))

    @property
    def stresses(self) -> list[Stress]:
        """Each frame's, as it is reported.

        Grains at a surface stray a little from the law, and the fit takes that for an offset,
        which keeps the law true. Within the uncertainty of a given surface, it is no load.
        """
        layer = np.zeros(len(COLUMNS) + len(CURVE_NODES))
        if self.problem.observations.surface.given:
            layer[COLUMN[SURFACE_OFFSET]] = np.clip(self.values[SURFACE_OFFSET], -1, 1)
        return [Stress(one.stress.stacked - one.stress_for(layer).stacked) for one in self.frames]


def solve_stress(
    problem: RheologyProblem,
    network: MLP,
    scaling: Scaling,
    start: dict[str, float],
    rough: bool = False,
) -> StressSolution:
    """`start` has the values that the network was trained with. A `rough` one needs few frames."""
    region = problem.observations.region
    region = region.thin(_TUNING.frames, _TUNING.most_cells, _TUNING.most_cells_per_frame)
    if rough:
        one_in, fewest = _TUNING.rough_frames
        count = max(min(len(region.t), fewest), len(region.t) // one_in)
        region = region.thin((count, count), _TUNING.most_cells, _TUNING.most_cells)
    start = Departures()._asdict() | start
    frames = list(_set_up_frames(problem, region, network, scaling, start))
    iterate = partial(_iterate, problem, region, frames, rough=rough)
    if unexplained_velocity(problem.observations, network, scaling) > TUNING.grains.fluctuation:
        return iterate(start, granular=1.0)
    # Allowing for grains makes signs of them, so the test for a continuum allows for none.
    ideal = iterate(start | dict.fromkeys(OF_GRAINS, 0.0), granular=0.0)
    granular = chance_of_grains(problem, ideal.posterior.likelihood)
    return iterate(start, granular) if granular > TUNING.grains.unlikely else ideal


def _iterate(
    problem: RheologyProblem,
    region: Region,
    frames: list[FrameStress],
    values: dict[str, float],
    granular: float,
    rough: bool,
) -> StressSolution:
    """Iteratively reweighted least squares, in which points that fit badly lose weight."""
    law, outlier, (fewest, most) = problem.unknowns.law, 1.0, _TUNING.passes
    for done in range(1, most + 1):
        rows = [frame.linearise(law.at(values), values, outlier, granular) for frame in frames]
        residuals = reduce_to_curve(problem, frames, rows, values)
        posterior = add_priors(problem, residuals, granular, rough)
        if not (granular or posterior.slipped):
            posterior = keep_stated_inputs(posterior, law, values)
        found = values | posterior.residuals.minimise(law, values)
        change = column_changes(problem, values, found)
        change[COLUMN[PRESENT]] = 1
        for frame in frames:
            frame.advance(change, law.at(found), found)
        solution = StressSolution(problem, region, frames, found, posterior)
        if done >= fewest and curve_change(solution, values) < _TUNING.still:
            break
        misfit = solution.typical(length(solution.gather("misfit")))
        values, outlier = found, _TUNING.outlier * misfit + 1e-5
    return solution  # pyright: ignore[reportPossiblyUnboundVariable]


def curve_change(solution: StressSolution, other: Mapping[str, float]) -> float:
    """The largest relative gap between the solved curve and another, over the bulk of the flow."""
    return float(_curve_changes(solution, other).max())


def _curve_changes(solution: StressSolution, other: Mapping[str, float]) -> np.ndarray:
    inertial = solution.inertial_percentiles(_BULK)
    return np.abs(solution.law.at(other)(inertial) / solution.law(inertial) - 1)


def is_settled(solution: StressSolution, trained_with: Mapping[str, float]) -> bool:
    """Whether the curve moved little since the network's training, or little for its band."""
    law, inertial = solution.problem.unknowns.law, solution.inertial_percentiles(_BULK)
    estimate = solution.posterior.residuals.estimate(law, solution.values)
    band = estimate.half_width(lambda values: np.asarray(law.at(values)(inertial)))
    allowed = np.maximum(_TUNING.settled, _TUNING.settled_of_band * band / solution.law(inertial))
    return bool((_curve_changes(solution, trained_with) < allowed).all())


def _set_up_frames(
    problem: RheologyProblem,
    region: Region,
    network: MLP,
    scaling: Scaling,
    start: dict[str, float],
) -> Iterator[FrameStress]:
    """Each with its grains, and with the conditions on the stress that hold at its time."""
    bounds, every_time = problem.observations.constraints, problem.observations.region.t
    bounds = bounds.take(Fields(bounds.coefficients).stress.stacked.any(0))
    _, _, times = bounds.points
    owner = nearest(region.t, times)
    tolerance = np.median(np.diff(every_time)) / 4 if len(every_time) > 1 else np.inf
    owner[np.abs(region.t[owner] - times) > tolerance] = -1
    groups, points = [bounds.take(owner == index) for index in range(len(region.t))], []
    for time, inside, group in zip(region.t, region.inside, groups, strict=True):
        row, column = np.nonzero(inside)
        grains = np.stack([region.x[column], region.y[row], np.full(len(row), time)])
        points.append(np.hstack([grains, group.points]))
    flow = evaluate(network, scaling, np.hstack(points))
    ends = np.cumsum([0, *(at.shape[1] for at in points)])
    for at, group, own in zip(
        points, groups, map(slice, ends[:-1], ends[1:], strict=True), strict=True
    ):
        jet = flow.map(lambda part, own=own: part[:, own])
        yield FrameStress(problem, at, region, jet, group, start)
