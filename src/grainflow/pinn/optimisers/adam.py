"""Adam, for the published recipes."""

from dataclasses import dataclass

import jax
import optax
from jax import Array

from grainflow.pinn.optimisers.base import Optimiser, Residuals, Terms, Tree, gradient


@dataclass(frozen=True)
class Adam(Optimiser):
    def start(self, model: Tree) -> Tree:
        return optax.scale_by_adam().init(model)

    def step(
        self, residuals: Residuals, model: Tree, state: Tree, rate: Array
    ) -> tuple[Tree, Tree, Terms]:
        slope, parts = gradient(residuals, model)
        direction, state = optax.scale_by_adam().update(slope, state)
        return jax.tree.map(lambda w, d: w - rate * d, model, direction), state, parts
