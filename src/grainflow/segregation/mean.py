"""Gives a network's profile its mean by construction."""

import jax
import jax.numpy as jnp

from grainflow.arrays import Array
from grainflow.solvers.steady_column import fraction


def shift_for_mean(logit: Array, weights: Array, mean: float) -> Array:
    """What to add to each row of `logit` so that its c has this weighted `mean`."""
    held = jax.lax.stop_gradient(logit)

    def excess(logit: Array) -> Array:
        return (fraction(logit) * weights).sum(-1, keepdims=True) - mean

    def halve(_: int, bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        centre, reach = bracket
        return centre - reach / 2 * jnp.sign(excess(held + centre)), reach / 2

    reach = jnp.abs(held).max(-1, keepdims=True) + 25
    shift = jax.lax.fori_loop(0, 22, halve, (0 * reach, reach))[0]
    c = fraction(held + shift)
    # One Newton step, through which the root gets its derivative.
    return shift - excess(logit + shift) / ((c * (1 - c) * weights).sum(-1, keepdims=True) + 1e-12)
