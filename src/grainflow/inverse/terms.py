"""Residuals of the fast recipe's mixed form, which needs first derivatives only."""

import jax.numpy as jnp
from jax.lax import stop_gradient

from grainflow.arrays import Array
from grainflow.inverse.model import LEAST_PRESSURE
from grainflow.physics.flow import FlowPoint, length

_FLOOR = 1e-3


def _at_fixed_size(size: Array) -> Array:
    """One, with the derivative that turns a difference into a relative one.

    Errors in the law grow with the stress. Left as differences, they reward a fit for lowering the
    friction, and in a flow with little inertia they take it to zero.
    """
    return stop_gradient(size) / size


def yield_excess(at: FlowPoint, mu: Array) -> Array:
    """Shear stress beyond mu p."""
    shear, pressure = length(at.deviator, _FLOOR), at.pressure
    return (shear - mu * pressure) * _at_fixed_size(
        shear + mu * jnp.maximum(pressure, LEAST_PRESSURE)
    )


def misalignment(at: FlowPoint, turn: Array = 0.0) -> Array:
    """The stress that is not along the strain rate, once that is turned by a small angle."""
    shear = length(at.deviator, _FLOOR)
    sx, sy = at.strain_rate / length(at.strain_rate, _FLOOR)
    direction = jnp.stack([sx + turn * sy, sy - turn * sx])
    return (at.deviator - shear * direction) * _at_fixed_size(shear + _FLOOR)


def robust(residual: Array, corner: Array) -> Array:
    """Rescales residuals so that their squares sum to the mean pseudo-Huber loss per point."""
    residual = jnp.atleast_2d(residual)
    excess = (residual**2).sum(0) / corner**2
    return residual * jnp.sqrt(2 / (1 + jnp.sqrt(1 + excess)) / residual.shape[1])
