"""What the training loop asks of an optimiser."""

from collections.abc import Callable
from typing import Any, Protocol

import jax
import jax.numpy as jnp
from jax import Array

type Tree = Any
type Terms = dict[str, Array]
"""Weighted residuals by name. The loss is the sum of all their squares."""

type Residuals = Callable[[Tree], Terms]


class Optimiser(Protocol):
    def start(self, model: Tree) -> Tree:
        """The first state, in NumPy arrays, which cost no compilation."""
        ...

    def step(
        self, residuals: Residuals, model: Tree, state: Tree, rate: Array
    ) -> tuple[Tree, Tree, Terms]:
        """The next model and state, and the loss of each term."""
        ...

    def refresh(self, state: Tree) -> Tree:
        """Upkeep after each round of steps. It runs on the host, and costs no compilation."""
        return state


def losses(terms: Terms) -> Terms:
    return {name: jnp.sum(residual**2) for name, residual in terms.items()}


def gradient(residuals: Residuals, model: Tree) -> tuple[Tree, Terms]:
    def total(model: Tree) -> tuple[Array, Terms]:
        parts = losses(residuals(model))
        return jnp.asarray(sum(parts.values())), parts

    return jax.grad(total, has_aux=True)(model)
