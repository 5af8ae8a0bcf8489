"""The recipe of Baldoni et al. (2026), as published."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from grainflow.arrays import Array, single
from grainflow.errors import InputError
from grainflow.fields.mlp import random_mlp
from grainflow.inverse.direct import curve_change, solve_directly
from grainflow.inverse.model import Constants, Model, Scaling, flow_at, values
from grainflow.inverse.outcome import Outcome
from grainflow.inverse.problem import WALL_FRICTION, Problem, Unknowns
from grainflow.optim.adam import Adam
from grainflow.optim.base import Terms
from grainflow.physics.flow import FlowPoint, inertial_number, length, momentum
from grainflow.physics.laws import Law
from grainflow.pinn.recipe import Recipe, Review

WIDTH, DEPTH, BATCH, EPOCHS = 250, 3, 512, 2000
RATES = 5e-4, 1e-5
AGREEMENT = 0.1
"""The run has converged if its curve is within this share of the direct solve's."""

_PLAIN = Scaling(*single([np.zeros((3, 1)), np.ones((3, 1)), np.ones((3, 1))]))


class _Batch(NamedTuple):
    points: Array
    velocity: Array
    surface: Array
    surface_pressure: Array


@dataclass(frozen=True)
class _Outcome(Outcome):
    """The network's own answer. It has no outputs for the stress, so its imbalance is given."""

    unbalanced: float

    CORRECTED = False
    REMEDY = "Raise --epochs, or use --recipe fast."
    # Velocities weigh so lightly that they bend to suit a wrong law. Off by 6% after 100 epochs,
    # they left mu_s 38% high.
    LEVEL_PER_UNDERFIT = 4.0

    def converged(self, settled: bool, explained: bool) -> bool:
        """The run has a fixed length, so a failed check mostly means that it was too short."""
        return settled and explained

    def imbalance(self) -> float:
        return self.unbalanced


def strong_form(
    flow: Callable[[Array], FlowPoint], points: Array, law: Law, constants: Constants
) -> FlowPoint:
    """The flow of (u, v, p), with the law's stress and its space derivatives filled in."""

    def with_stress(points: Array) -> tuple[Array, FlowPoint]:
        at = flow(points)
        rate = length(at.strain_rate, 1e-4)
        inertial = inertial_number(
            rate, jnp.abs(at.pressure) + 1e-8, constants.diameter, 1 / constants.packing
        )
        viscosity = law(inertial) * at.pressure / rate
        # The paper's stress keeps the trace of D, which acts as a pressure.
        return viscosity * jnp.vstack([-at.divergence, at.strain_rate]), at

    # Two plain passes: under vmap, XLA would multiply in slow batches.
    (stress, dx, at), (_, dy, _) = (
        jax.jvp(with_stress, (points,), (jnp.zeros_like(points).at[axis].set(1),), has_aux=True)
        for axis in range(2)
    )

    def joined(own: Array, viscous: Array) -> Array:
        return jnp.vstack([own[:2], own[2] + viscous[0], viscous[1:]])

    value = jnp.vstack([at.value[:3], stress[1:]])
    return FlowPoint(value, joined(at.dx, dx), joined(at.dy, dy), at.dt)


@dataclass(frozen=True)
class _Residuals:
    unknowns: Unknowns

    def __call__(self, model: Model, constants: Constants, batch: _Batch) -> Terms:
        known = self.unknowns.coordinates.values(model.free[:, 0])
        law = self.unknowns.law.at(known)
        at = strong_form(lambda x: flow_at(model.network, _PLAIN, x), batch.points, law, constants)
        terms = {
            "momentum": momentum(
                at, constants.gravity + known[WALL_FRICTION] * constants.wall_drag(at)
            ),
            "continuity": at.divergence,
            "velocity": at.velocity - batch.velocity,
            "surface": values(model.network, _PLAIN, batch.surface)[2] - batch.surface_pressure,
        }
        # Equations 7 and 8: half the mean square of each.
        return {name: term / (2 * term.shape[-1]) ** 0.5 for name, term in terms.items()}


def paper_recipe(problem: Problem, seed: int, epochs: int | None) -> Recipe:
    seen, unknowns = problem.seen, problem.unknowns
    random, count = np.random.default_rng([seed, 1]), seen.points.shape[1]
    if not len(seen.surface_pressure):
        raise InputError("The paper's recipe needs a free surface. Use --recipe fast.")
    steps = -(-count // BATCH)
    per_batch = -(-len(seen.surface_pressure) // steps)
    surface, surface_pressure = single(seen.surface), single(seen.surface_pressure)

    def sample(random: np.random.Generator, _: np.ndarray) -> _Batch:
        """One epoch. The last batch is filled up from the first."""
        inner = np.resize(random.permutation(count), (steps, BATCH))
        outer = np.resize(random.permutation(len(surface_pressure)), (steps, min(per_batch, BATCH)))
        drawn = seen.points[:, inner], seen.velocity[:, inner], surface[:, outer]
        return _Batch._make([*(array.swapaxes(0, 1) for array in drawn), surface_pressure[outer]])

    residuals = _Residuals(unknowns)

    def review(model: Model, *_: object) -> Review:
        found = unknowns.of(model.free)
        solved = solve_directly(problem, model.network, _PLAIN, found)
        tested = np.arange(0, count, 1 + count // 4000)
        at = seen.points[:, tested]
        batch = _Batch(at, seen.velocity[:, tested], surface, surface_pressure)
        left = (
            jax.jit(residuals)(model, problem.constants, batch)["momentum"]
            * (2 * len(tested)) ** 0.5
        )
        imbalance = float(np.median(length(np.asarray(left))))
        outcome = _Outcome(model.network, _PLAIN, solved, found, tested, imbalance)
        return Review(model, curve_change(solved, found) < AGREEMENT, outcome)

    return Recipe(
        model=Model(random_mlp(random, (3, 3), WIDTH, DEPTH), unknowns.column()),
        residuals=residuals,
        context=problem.constants,
        sample=sample,
        optimiser=Adam(),
        stages=[
            np.broadcast_to(np.geomspace(*RATES, epochs or EPOCHS), (steps, epochs or EPOCHS)).T
        ],
        review=review,
        estimates=lambda model: unknowns.shown(model.free),
    )
