"""The loss of the default recipe. Its mixed form needs first derivatives only.

Each term is an array of weighted residuals, and the loss is the sum of all their squares.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax.lax import stop_gradient

from grainflow.arrays import Array
from grainflow.physics.constitutive import shear_stress
from grainflow.physics.fields import Fields, Jet, length
from grainflow.pinn.optimisers.base import Terms
from grainflow.rheology.departures import Departures, stress_across
from grainflow.rheology.network.batches import Batch
from grainflow.rheology.network.model import Scaling, Trainable, differentiate, predict
from grainflow.rheology.problem import SURFACE_OFFSET, WALL_FRICTION, ScaledConditions, Unknowns
from grainflow.tuning import TUNING

_TUNING = TUNING.loss


class Context(NamedTuple):
    """What a stage of training holds fixed."""

    conditions: ScaledConditions
    scaling: Scaling
    surface_uncertainty: Array
    departures: Departures


@dataclass(frozen=True)
class MixedFormLoss:
    unknowns: Unknowns

    def __call__(self, model: Trainable, context: Context, batch: Batch) -> Terms:
        conditions, scaling, surface_uncertainty, departures = context
        free = jnp.where(batch.learns_law, model.free, stop_gradient(model.free))
        values = self.unknowns.coordinates.values(free[:, 0])
        at = differentiate(model.network, scaling, batch.collocation)
        # One pass serves the boundaries and the vectors, neither of which needs derivatives.
        points = jnp.hstack([batch.constraints.points, batch.quadrature.reshape(3, -1)])
        both = predict(model.network, scaling, points).stacked
        on_boundary, in_windows = map(Fields, jnp.split(both, [len(batch.constraints.target)], 1))

        fitted = in_windows.velocity.reshape(2, *batch.quadrature.shape[1:]).mean(1)
        load = values[SURFACE_OFFSET] * surface_uncertainty * conditions.gravity
        mobility = stop_gradient(conditions.mobility(at))
        weight = law_weight(mobility, stop_gradient(jnp.maximum(at.pressure, 0)))
        shear_rate = length(at.strain_rate, _TUNING.least_rate)
        inertial = departures.inertial(conditions, shear_rate, at.pressure)
        mu = departures.friction(self.unknowns.law.at(values), conditions, inertial)
        inertial = stop_gradient(inertial)
        turn = stop_gradient(departures.misalignment * stress_across(at, inertial) / mu)
        imbalance = departures.imbalance(
            at, batch.collocation, conditions, values[WALL_FRICTION], inertial
        )
        on_walls = batch.constraints.residual(on_boundary, load)
        resting = (1 - mobility) ** 2 * at.deviator
        misfit = velocity_misfit(fitted, batch.velocity, conditions, batch.deviation)
        equations = {
            "momentum": pseudo_huber(imbalance),
            "continuity": pseudo_huber(at.divergence),
            "yield": _TUNING.law_weight * pseudo_huber(weight * yield_excess(at, mu)),
            "alignment": _TUNING.law_weight * pseudo_huber(weight * misalignment(at, turn)),
            "least stress": _TUNING.least_stress_weight * pseudo_huber(resting, corner=1.0),
        }
        return {name: batch.collocation_weight * term for name, term in equations.items()} | {
            "velocity": batch.vector_weight * misfit,
            "boundaries": _TUNING.boundary_weight * pseudo_huber(on_walls),
        }


def velocity_misfit(
    fitted: Array, measured: Array, conditions: ScaledConditions, deviation: Array = 0.0
) -> Array:
    """(fitted - measured) / sigma, whose scale and corner grow with the speed and the noise.

    The scale grows with a vector's own standard `deviation` too.
    """

    def blend(of_speed: float, of_noise: float) -> Array:
        return jnp.hypot(of_speed * conditions.speed, of_noise * conditions.noise)

    weight = 1 / jnp.hypot(blend(*_TUNING.velocity_scale), _TUNING.own_deviation * deviation)
    return weight * pseudo_huber(fitted - measured, blend(*_TUNING.velocity_corner))


def law_weight(mobility: Array, pressure: Array) -> Array:
    """w = m a / (p + b) p^2 / (p^2 + p_0^2): the law fades at rest, and at a free surface."""
    a, b = _TUNING.law_pressure
    return mobility * a / (pressure + b) * pressure**2 / (pressure**2 + _TUNING.law_fades**2)


def yield_excess(at: Jet, mu: Array) -> Array:
    """|tau| - mu p, as (n,)."""
    shear = length(at.deviator, _TUNING.least_rate)
    size = shear + shear_stress(mu, jnp.maximum(at.pressure, _TUNING.least_pressure))
    return (shear - shear_stress(mu, at.pressure)) * _relative_gradient(size)


def misalignment(at: Jet, turn: Array = 0.0) -> Array:
    """tau - |tau| s, as (2, n). s is the strain rate's direction, after a small `turn`."""
    floor = _TUNING.least_rate
    shear = length(at.deviator, floor)
    sx, sy = at.strain_rate / length(at.strain_rate, floor)
    direction = jnp.stack([sx + turn * sy, sy - turn * sx])
    return (at.deviator - shear * direction) * _relative_gradient(shear + floor)


def _relative_gradient(size: Array) -> Array:
    """One, with the derivative that turns a difference into a relative one.

    Errors in the law grow with the stress. Left as differences, they reward a fit for lowering the
    friction, and in a flow with little inertia they take it to zero.
    """
    return stop_gradient(size) / size


def pseudo_huber(residual: Array, corner: Array = _TUNING.corner) -> Array:
    """Rescales residuals r, (n,) or (k, n), so that their squares sum to the mean over points of

    2 c^2 (sqrt(1 + |r|^2 / c^2) - 1)
    """
    residual = jnp.atleast_2d(residual)
    excess = (residual**2).sum(0) / corner**2
    return residual * jnp.sqrt(2 / (1 + jnp.sqrt(1 + excess)) / residual.shape[1])
