"""Runs a recipe: rounds of compiled steps, a review after each stage, checkpoints in between."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import jax
import numpy as np

from grainflow.errors import ConvergenceError
from grainflow.optim.base import Optimiser, Terms, Tree
from grainflow.pinn.checkpoint import Checkpoint, Position
from grainflow.pinn.recipe import Recipe, Review

CHECKPOINT_SECONDS = 2.0


class Progress(NamedTuple):
    step: int
    planned: int
    """The step at which the present stage ends."""

    estimates: dict[str, float]


Watcher: TypeAlias = Callable[[Progress], None]


@dataclass(frozen=True)
class Training:
    review: Review
    history: list[dict[str, float]]
    """One row for each round and each review: the step, the losses and the estimates."""


@partial(jax.jit, static_argnums=(0, 1))
def _round(
    residuals: Callable[[Tree, Tree, Tree], Terms],
    optimiser: Optimiser,
    carry: tuple[Tree, Tree],
    constants: Tree,
    schedule: tuple[Tree, jax.Array],
) -> tuple[Tree, Tree, Terms]:
    def step(carry: tuple[Tree, Tree], drawn: tuple[Tree, jax.Array]) -> tuple[Tree, Terms]:
        batch, rate = drawn
        model, state, losses = optimiser.step(
            lambda model: residuals(model, constants, batch), *carry, rate
        )
        return (model, state), losses

    (model, state), losses = jax.lax.scan(step, carry, schedule)
    return model, optimiser.refresh(state), {name: loss.mean() for name, loss in losses.items()}


def train(
    recipe: Recipe, seed: int, checkpoint: Checkpoint | None = None, watch: Watcher | None = None
) -> Training:
    """Train until a review finds convergence or the stages run out.

    Batches depend on the seed and the step alone, so a resumed run repeats an unbroken one.
    """
    at = Position(recipe.model, recipe.optimiser.start(recipe.model))
    if checkpoint:
        at = checkpoint.load(at)
        checkpoint.save(at)
    try:
        # GPUs would otherwise multiply in TF32, which keeps three digits.
        with jax.default_matmul_precision("highest"):
            while True:
                saved = time.monotonic()
                for at in _rounds(recipe, seed, at):  # noqa: B020
                    if watch:
                        planned = sum(rates.size for rates in recipe.stages[: at.stage + 1])
                        watch(Progress(at.step, planned, recipe.estimates(at.model)))
                    if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                        checkpoint.save(at)
                        saved = time.monotonic()
                review = recipe.review(at.model, at.stage)
                history = (*at.history, {"step": at.step} | recipe.estimates(review.model))
                if review.converged or at.stage + 1 == len(recipe.stages):
                    return Training(review, list(history))
                state = recipe.optimiser.start(review.model)
                at = Position(review.model, state, at.stage + 1, 0, at.step, history)
    finally:
        if checkpoint:
            checkpoint.save(at)


def _rounds(recipe: Recipe, seed: int, at: Position) -> Iterator[Position]:
    """The position after each remaining round of the present stage."""
    schedule = recipe.stages[at.stage].astype(jax.tree.leaves(at.model)[0].dtype)

    def draw(first: int) -> Tree:
        steps = first + np.arange(schedule.shape[1])
        return recipe.sample(np.random.default_rng([seed, first]), steps)

    batches = draw(at.step)
    while at.round < len(schedule):
        rates, carry = schedule[at.round], (at.model, at.state)
        done = _round(recipe.residuals, recipe.optimiser, carry, recipe.constants, (batches, rates))
        step = at.step + len(rates)
        batches = draw(step)  # overlaps with the round, which runs asynchronously
        model, state, losses = done
        row = {f"loss: {name}": float(loss) for name, loss in losses.items()}
        total = sum(row.values())
        if not math.isfinite(total):
            raise ConvergenceError(
                f"Training diverged at step {step}. Check the data and their units, "
                "or try another seed."
            )
        history = (*at.history, {"step": step} | row | recipe.estimates(model))
        next_round = len(schedule) if total < recipe.enough else at.round + 1
        at = Position(model, state, at.stage, next_round, step, history)
        yield at
