"""The default recipe: a small mixed-form PINN, with a direct solve after each stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.lax import stop_gradient

from grainflow.arrays import Array, single
from grainflow.data.boundaries import Constraints
from grainflow.fields.mlp import random_mlp
from grainflow.inverse.checks import UNEXPLAINED, setting_checks
from grainflow.inverse.departures import Departures, departures_in, stress_across
from grainflow.inverse.direct import is_settled, solve_directly
from grainflow.inverse.model import Constants, Model, Scaling, flow_at, values
from grainflow.inverse.outcome import Outcome
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION, Problem, Unknowns
from grainflow.inverse.terms import misalignment, robust, yield_excess
from grainflow.optim.base import Terms
from grainflow.optim.soap import Soap
from grainflow.physics.flow import length
from grainflow.pinn.recipe import Recipe, Review, warmed_decay

WIDTH, DEPTH = 64, 4
COLLOCATION, VECTORS, CONSTRAINTS = 384, 768, 128
ROUND = 40
STAGES = ((1600, 1e-2), (3200, 8e-3), (2400, 4e-3), (2400, 3e-3), (2400, 2e-3))
"""Steps and peak learning rate."""

LEARNS_LAW = range(300, STAGES[0][0])
"""Before these steps the velocities mean nothing yet. After them the direct solve sets the law."""

_CORNER = 0.05
_SLOWEST = 1e-3


class _Context(NamedTuple):
    constants: Constants
    scaling: Scaling
    surface_doubt: Array
    departures: Departures


class _Batch(NamedTuple):
    collocation: Array
    taps: Array
    """Points (3, taps, n) whose mean velocity is what a vector measured."""

    velocity: Array
    constraints: Constraints
    learns_law: Array


@dataclass(frozen=True)
class _Residuals:
    unknowns: Unknowns

    def __call__(self, model: Model, context: _Context, batch: _Batch) -> Terms:
        constants, scaling, surface_doubt, departures = context
        free = jnp.where(batch.learns_law, model.free, stop_gradient(model.free))
        known = self.unknowns.coordinates.values(free[:, 0])
        at = flow_at(model.network, scaling, batch.collocation)
        probes = jnp.hstack([batch.constraints.points, batch.taps.reshape(3, -1)])
        on_boundary, tapped = jnp.split(values(model.network, scaling, probes), [CONSTRAINTS], 1)

        measured = tapped[:2].reshape(2, *batch.taps.shape[1:]).mean(1)
        trust = 1 / jnp.hypot(0.22 * constants.speed, 20 * constants.noise)
        spurious = jnp.hypot(0.04 * constants.speed, 2.5 * constants.noise)
        load = known[SURFACE_OFFSET] * surface_doubt * constants.gravity
        mobility = stop_gradient(constants.mobility(at))
        pressure = stop_gradient(jnp.maximum(at.pressure, 0))
        on_law = mobility * 0.3 / (pressure + 0.05) * pressure**2 / (pressure**2 + 1e-4)
        inertial = departures.inertial(constants, length(at.strain_rate, _SLOWEST), at.pressure)
        mu = departures.friction(self.unknowns.law.at(known), constants, inertial)
        inertial = stop_gradient(inertial)
        turn = stop_gradient(departures.misalignment * stress_across(at, inertial) / mu)
        imbalance = departures.imbalance(at, constants, known[WALL_FRICTION], inertial)
        return {
            "velocity": trust * robust(measured - batch.velocity, spurious),
            "momentum": robust(imbalance, _CORNER),
            "continuity": robust(at.divergence, _CORNER),
            "yield": 4.5 * robust(on_law * yield_excess(at, mu), _CORNER),
            "alignment": 4.5 * robust(on_law * misalignment(at, turn), _CORNER),
            "boundaries": 3 * robust(batch.constraints.residual(on_boundary, load), _CORNER),
            "least stress": 0.01 * robust((1 - mobility) ** 2 * at.deviator, 1.0),
        }


def fast_recipe(problem: Problem, seed: int) -> Recipe:
    seen, unknowns = problem.seen, problem.unknowns
    random = np.random.default_rng([seed, 1])
    order = random.permutation(seen.points.shape[1])
    withheld, kept = np.split(order, [np.clip(len(order) // 30, 1, 4000)])
    points, velocity = seen.points[:, kept], seen.velocity[:, kept]
    constraints = Constraints(*(single(array) for array in seen.constraints))

    spread = points.std(1, keepdims=True, dtype=float)
    stretch = np.divide(0.5, spread, out=np.zeros((3, 1)), where=spread > 1e-6)  # 0: steady
    amplitude = np.array([[seen.speed], [seen.speed], [0.5], [0.2], [0.2]])
    scaling = Scaling(single(points.mean(1, keepdims=True)), single(stretch), single(amplitude))

    def sample(random: np.random.Generator, steps: np.ndarray) -> _Batch:
        def draw(count: int, among: int = len(kept)) -> np.ndarray:
            return random.integers(among, size=(len(steps), count))

        def by_step(array: np.ndarray) -> np.ndarray:
            return np.moveaxis(array, -2, 0)

        vectors = draw(VECTORS // 2 if seen.window else VECTORS)
        taps = points[:, None, vectors]
        if seen.window:
            # Two Gauss points on a random diagonal have the window's mean, to second order.
            reach = random.choice([-1, 1], taps.shape) * [[[[1]]], [[[1]]], [[[0]]]]
            taps = taps + single(seen.window / 12**0.5 * np.hstack([reach, -reach]))
        return _Batch(
            by_step(points[:, draw(COLLOCATION)]),
            by_step(taps),
            by_step(velocity[:, vectors]),
            Constraints(
                *map(by_step, constraints.take(draw(CONSTRAINTS, len(constraints.target))))
            ),
            (steps >= LEARNS_LAW.start) & (steps < LEARNS_LAW.stop),
        )

    def review(model: Model, stage: int, departures: Mapping[str, float]) -> Review:
        held = unknowns.of(model.free) | dict(departures)
        solved = solve_directly(problem, model.network, scaling, held, rough=stage == 0)
        outcome = Outcome(model.network, scaling, solved, held, withheld)
        hopeless = solved.idle or solved.unexplained(90) > UNEXPLAINED
        settled = stage > 0 and (hopeless or is_settled(solved, held))
        settled |= not (solved.idle or all(check.passed for check in setting_checks(outcome)))
        model = Model(model.network, unknowns.column(solved.values))
        return Review(model, settled, outcome, departures_in(solved.values)._asdict())

    def holding(context: _Context, held: Mapping[str, float]) -> _Context:
        return context._replace(departures=Departures(*map(single, departures_in(held))))

    network = random_mlp(random, (3, 5), WIDTH, DEPTH, gains=(2.6, 1.3, 0.13), spread=1.0)
    return Recipe(
        model=Model(network, unknowns.column()),
        residuals=_Residuals(unknowns),
        context=_Context(problem.constants, scaling, single(seen.surface_doubt), Departures()),
        sample=sample,
        optimiser=Soap(),
        stages=[warmed_decay(*stage, ROUND) for stage in STAGES],
        review=review,
        holding=holding,
        estimates=lambda model: unknowns.shown(model.free),
    )
