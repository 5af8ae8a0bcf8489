"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each weight matrix's gradient statistics."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from grainflow.pinn.optimisers.base import Optimiser, Residuals, Terms, Tree, gradient
from grainflow.tuning import TUNING


class _Moments(NamedTuple):
    """`first` and `second` are held in the rotated frame that the two bases define."""

    first: Any
    second: Any
    rows: Any
    columns: Any
    row_basis: Any
    column_basis: Any


@dataclass(frozen=True)
class Soap(Optimiser):
    """Every leaf of the model must be a matrix or a stack of matrices."""

    memory: float = TUNING.network.soap_memory

    def start(self, model: Tree) -> Tree:
        def moments(weights: Array) -> _Moments:
            zeros = np.zeros(weights.shape, weights.dtype)
            stack, sides = weights.shape[:-2], weights.shape[-2:]
            bases = [np.tile(np.eye(side, dtype=weights.dtype), (*stack, 1, 1)) for side in sides]
            return _Moments(zeros, zeros, 0 * bases[0], 0 * bases[1], *bases)

        return np.float32(0), [moments(leaf) for leaf in jax.tree.leaves(model)]

    def step(
        self, residuals: Residuals, model: Tree, state: Tree, rate: Array
    ) -> tuple[Tree, Tree, Terms]:
        slopes, parts = gradient(residuals, model)
        leaves, structure = jax.tree.flatten(model)
        count, moments, moved = state[0] + 1, [], []
        warmed = jnp.sqrt(1 - self.memory**count)  # both of Adam's bias corrections in one
        for weights, slope, old in zip(leaves, jax.tree.leaves(slopes), state[1], strict=True):
            rotated = old.row_basis.mT @ slope @ old.column_basis
            new = old._replace(
                first=self._blend(old.first, rotated),
                second=self._blend(old.second, rotated**2),
                rows=self._blend(old.rows, slope @ slope.mT),
                columns=self._blend(old.columns, slope.mT @ slope),
            )
            direction = new.first / (warmed * jnp.sqrt(new.second) + 1e-12)
            moved.append(weights - rate * old.row_basis @ direction @ old.column_basis.mT)
            moments.append(new)
        return jax.tree.unflatten(structure, moved), (count, moments), parts

    def refresh(self, state: Tree) -> Tree:
        def rebased(old: _Moments) -> _Moments:
            row_basis, column_basis = (np.linalg.eigh(s)[1] for s in (old.rows, old.columns))
            left, right = row_basis.mT @ old.row_basis, old.column_basis.mT @ column_basis
            first, second = left @ old.first @ right, left**2 @ old.second @ right**2
            return _Moments(first, second, old.rows, old.columns, row_basis, column_basis)

        return state[0], [rebased(moments) for moments in jax.device_get(state[1])]

    def _blend(self, old: Array, new: Array) -> Array:
        return self.memory * old + (1 - self.memory) * new
