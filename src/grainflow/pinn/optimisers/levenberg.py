"""Levenberg-Marquardt, for networks small enough to have their whole Jacobian."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from grainflow.pinn.optimisers.base import Optimiser, Residuals, Terms, Tree


@dataclass(frozen=True)
class LevenbergMarquardt(Optimiser):
    """It sets its own step, and ignores the learning rate. The batch must not change."""

    def start(self, model: Tree) -> Tree:
        return np.float64(1e-2)

    def step(
        self, residuals: Residuals, model: Tree, state: Tree, rate: Array
    ) -> tuple[Tree, Tree, Terms]:
        weights, rebuild = ravel_pytree(model)

        def stacked(weights: Array) -> Array:
            return ravel_pytree(residuals(rebuild(weights)))[0]

        now, along = jax.linearize(stacked, weights)
        identity = jnp.eye(len(weights))
        slopes = jax.vmap(along)(identity)
        curvature = slopes @ slopes.T
        damped = curvature + state * identity * (curvature + 1e-12 * curvature.max())
        trial = weights - jnp.linalg.solve(damped, slopes @ now)
        before, after = now @ now, jnp.sum(stacked(trial) ** 2)
        better = after < before
        damping = jnp.clip(state * jnp.where(better, 0.3, 4.0), 1e-15, 1e6)
        moved = rebuild(jnp.where(better, trial, weights))
        return moved, damping, {"equation": jnp.where(better, after, before)}
