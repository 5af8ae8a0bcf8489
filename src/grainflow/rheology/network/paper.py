"""The recipe of Baldoni et al. (2026), as published: the law and the stress are the network's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from grainflow.arrays import Array, single
from grainflow.errors import InputError
from grainflow.physics.balances import momentum_residual, side_wall_drag
from grainflow.physics.constitutive import effective_viscosity, inertial_number
from grainflow.physics.fields import Fields, Jet, Stress, length
from grainflow.physics.laws import Law
from grainflow.pinn.mlp import MLP, random_mlp
from grainflow.pinn.optimisers.adam import Adam
from grainflow.pinn.optimisers.base import Terms
from grainflow.pinn.plan import Review, TrainingPlan
from grainflow.rheology.network.model import Scaling, Trainable, predict
from grainflow.rheology.network.recipe import Correction, Recipe, TrainedRun
from grainflow.rheology.options import Options
from grainflow.rheology.problem import WALL_FRICTION, RheologyProblem, ScaledConditions, Unknowns
from grainflow.rheology.stress.solve import curve_change, solve_stress
from grainflow.tuning import TUNING
from grainflow.uncertainty.estimate import Estimate

_TUNING = TUNING.paper
_UNSCALED = Scaling(*single([np.zeros((3, 1)), np.ones((3, 1)), np.ones((3, 1))]))
_MOST_TESTED = 4000


class _PaperBatch(NamedTuple):
    points: Array
    velocity: Array
    surface: Array
    surface_pressure: Array


def expand_about(network: MLP, origins: Array) -> Callable[[Array], Jet]:
    """The flow to first order in space, each point about its own origin, where it is exact.

    Derivatives of derivatives would pass through the layers ten times. This passes seven.
    """
    z, (dx, dy, dt, xx, xy, yy) = network.jet(origins, [(0, 0), (0, 1), (1, 1)])

    def flow(points: Array) -> Jet:
        x, y, _ = points - origins
        parts = z + dx * x + dy * y, dx + xx * x + xy * y, dy + xy * x + yy * y, dt
        return Jet(*map(Fields, parts))

    return flow


def strong_form(
    flow: Callable[[Array], Jet], points: Array, law: Law, conditions: ScaledConditions
) -> Jet:
    """The flow of (u, v, p), with tau = eta 2D and its space derivatives filled in."""

    def viscous_stress(points: Array) -> tuple[Stress, Jet]:
        at = flow(points)
        rate = length(at.strain_rate, _TUNING.least_rate)
        pressure = jnp.abs(at.pressure) + 1e-8
        inertial = inertial_number(rate, pressure, conditions.diameter, 1 / conditions.packing)
        # The paper's stress keeps the trace of D, which acts as a pressure.
        strain_rate = Stress.of(-at.divergence, *at.strain_rate).stacked
        return Stress(effective_viscosity(law(inertial), at.pressure, rate) * strain_rate), at

    # Two plain passes: under vmap, XLA would multiply in slow batches.
    (stress, dx, at), (_, dy, _) = (
        jax.jvp(viscous_stress, (points,), (jnp.zeros_like(points).at[axis].set(1),), has_aux=True)
        for axis in range(2)
    )

    def add(own: Fields, viscous: Stress) -> Fields:
        return own.with_stress(Stress.of(own.p + viscous.p, *viscous.deviator))

    value = at.value.with_stress(Stress.of(at.pressure, *stress.deviator))
    return Jet(value, add(at.dx, dx), add(at.dy, dy), at.dt)


@dataclass(frozen=True)
class _PaperLoss:
    """Their equations 7 and 8: half the mean square of each residual."""

    unknowns: Unknowns

    def __call__(self, model: Trainable, conditions: ScaledConditions, batch: _PaperBatch) -> Terms:
        flow = expand_about(model.network, batch.points)
        values = self.unknowns.coordinates.values(model.free[:, 0])
        at = strong_form(flow, batch.points, self.unknowns.law.at(values), conditions)
        walls = values[WALL_FRICTION] / conditions.wall_gap
        drag = side_wall_drag(at.velocity, at.pressure, walls, conditions.sliding_speed)
        terms = {
            "momentum": momentum_residual(at, conditions.gravity + drag),
            "continuity": at.divergence,
            "velocity": at.velocity - batch.velocity,
            "surface": predict(model.network, _UNSCALED, batch.surface).p - batch.surface_pressure,
        }
        return {name: term / (2 * term.shape[-1]) ** 0.5 for name, term in terms.items()}


def _plan(problem: RheologyProblem, options: Options) -> TrainingPlan:
    observations, unknowns = problem.observations, problem.unknowns
    points, velocity, count = (
        observations.points,
        observations.velocity,
        observations.points.shape[1],
    )
    surface, pressure = single(observations.surface.points), single(observations.surface.pressure)
    if not len(pressure):
        raise InputError("The paper's recipe needs a free surface. Use --recipe fast.")
    steps, epochs = -(-count // _TUNING.batch), options.epochs or _TUNING.epochs
    on_surface, loss = min(-(-len(pressure) // steps), _TUNING.batch), _PaperLoss(unknowns)

    def draw_epoch(random: np.random.Generator, _: np.ndarray) -> _PaperBatch:
        """The last batch is filled up from the first."""
        inner = np.resize(random.permutation(count), (steps, _TUNING.batch))
        outer = np.resize(random.permutation(len(pressure)), (steps, on_surface))
        drawn = points[:, inner], velocity[:, inner], surface[:, outer]
        return _PaperBatch._make([*(array.swapaxes(0, 1) for array in drawn), pressure[outer]])

    def review(model: Trainable, *_: object) -> Review:
        found = unknowns.decode(model.free)
        solution = solve_stress(problem, model.network, _UNSCALED, found)
        tested = np.arange(0, count, 1 + count // _MOST_TESTED)
        batch = _PaperBatch(points[:, tested], velocity[:, tested], surface, pressure)
        left = (
            jax.jit(loss)(model, problem.conditions, batch)["momentum"] * (2 * len(tested)) ** 0.5
        )
        imbalance = float(np.median(length(np.asarray(left))))
        run = TrainedRun(model.network, _UNSCALED, solution, found, tested, imbalance)
        return Review(model, curve_change(solution, found) < _TUNING.agreement, run)

    random = np.random.default_rng([options.seed, 1])
    network = random_mlp(random, (3, 3), _TUNING.width, _TUNING.depth)
    return TrainingPlan(
        model=Trainable(network, unknowns.encode()),
        residuals=loss,
        context=problem.conditions,
        sample=draw_epoch,
        optimiser=Adam(),
        stages=[np.broadcast_to(np.geomspace(*_TUNING.rates, epochs), (steps, epochs)).T],
        review=review,
        estimates=lambda model: unknowns.report(model.free),
    )


def _report(estimate: Estimate, runs: Sequence[TrainedRun]) -> Estimate:
    """The networks' own law, with its distance from the stress solve's as one more error."""
    names = [*runs[0].solution.problem.unknowns.law.unknowns, WALL_FRICTION]
    means = {name: float(np.mean([run.trained_with[name] for run in runs])) for name in names}
    return estimate.move_to(means)


def _decline(offered: Correction) -> Correction:
    """What the stress solve would have changed is an error of the network's pressure."""
    deviation = np.hypot(offered.pressure_deviation, offered.stress.p)
    return Correction(Stress(0 * offered.stress.stacked), deviation)


RECIPE = Recipe(
    plan=_plan,
    # The run has a fixed length, so a failed check mostly means that it was too short.
    converged=lambda settled, explained: settled and explained,
    remedy="Raise --epochs, or use --recipe fast.",
    report=_report,
    correct=_decline,
    velocity_gain=lambda _: 1.0,
    level_per_misfit=_TUNING.level_per_misfit,
)
