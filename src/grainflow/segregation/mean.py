"""Gives a network's profile its mean by construction."""

import jax
import jax.numpy as jnp

from grainflow.arrays import Array
from grainflow.solvers.steady_column import fraction, shares_of

_SWEEPS, _NEWTON_STEPS = 12, 8


def shift_for_mean(logit: Array, weights: Array, mean: Array) -> Array:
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


def shifts_for_means(logits: Array, weights: Array, means: Array) -> Array:
    """The same for several sizes, as (sizes - 1, 1): each in turn against all the others, and then
    all together by Newton's method."""
    if len(logits) == 1:
        return shift_for_mean(logits, weights, means[1])
    every = jnp.concatenate([0 * logits[:1], jax.lax.stop_gradient(logits)])
    count = len(every)

    def adjust(step: Array, shifts: Array) -> Array:
        size, shifted = step % count, every + shifts
        others = jax.nn.logsumexp(shifted, 0, where=jnp.arange(count)[:, None] != size)
        own = shift_for_mean(shifted[size] - others, weights, jnp.asarray(means)[size])
        return shifts.at[size].add(own)

    def refine(logits: Array, shifts: Array) -> Array:
        c = shares_of(logits + shifts)[1:]
        gain = jnp.diag(c @ weights + 1e-14) - (c * weights) @ c.T
        return shifts - jnp.linalg.solve(gain, c @ weights - means[1:]).clip(-1, 1)[:, None]

    shifts = jax.lax.fori_loop(0, _SWEEPS * count, adjust, jnp.zeros((count, 1)))
    shifts = jax.lax.fori_loop(
        0, _NEWTON_STEPS, lambda _, s: refine(every[1:], s), shifts[1:] - shifts[0]
    )
    return refine(logits, shifts)
