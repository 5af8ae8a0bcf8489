"""Runs a training plan: rounds of compiled steps, a review after each stage, and checkpoints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from grainflow.errors import ConvergenceError
from grainflow.pinn.optimisers.base import Optimiser, Terms, Tree
from grainflow.pinn.plan import Review, TrainingPlan
from grainflow.progress import Progress, Watcher
from grainflow.store.checkpoint import Checkpoint
from grainflow.threads import one_blas_thread


class _Position(NamedTuple):
    model: Tree
    state: Tree
    stage: int = 0
    round: int = 0
    step: int = 0
    history: Sequence[dict[str, float]] = ()
    held: Mapping[str, float] = {}


@dataclass(frozen=True)
class Training:
    review: Review
    history: list[dict[str, float]]
    """One row for each round and each review: the step, the losses and the estimates."""


_XLA = {
    "xla_cpu_prefer_vector_width": 512,  # where the processor has such vectors
    "xla_cpu_multi_thread_eigen": False,  # Eigen's threads cost more than they gain
}


@partial(jax.jit, static_argnums=(0, 1), compiler_options=_XLA)
def _round(
    residuals: Callable[[Tree, Tree, Tree], Terms],
    optimiser: Optimiser,
    carry: tuple[Tree, Tree],
    context: Tree,
    schedule: tuple[Tree, jax.Array],
) -> tuple[Tree, Tree, Terms]:
    def step(carry: tuple[Tree, Tree], drawn: tuple[Tree, jax.Array]) -> tuple[Tree, Terms]:
        batch, rate = drawn
        model, state, losses = optimiser.step(
            lambda model: residuals(model, context, batch), *carry, rate
        )
        return (model, state), losses

    (model, state), losses = jax.lax.scan(step, carry, schedule)
    return model, state, losses


def train(
    plan: TrainingPlan,
    seed: int,
    checkpoint: Checkpoint | None = None,
    watch: Watcher | None = None,
) -> Training:
    """Train until a review finds convergence or the stages run out.

    Batches depend on the seed and the step alone, so a resumed run repeats an unbroken one.
    """
    at = _Position(plan.model, plan.optimiser.start(plan.model))
    if stored := checkpoint and checkpoint.load():
        at = _Position(*jax.tree.unflatten(jax.tree.structure(at[:2]), stored[0]), *stored[1])

    def save() -> None:
        if checkpoint:
            checkpoint.save(jax.tree.leaves(at[:2]), at[2:])

    save()
    try:
        # GPUs would otherwise multiply in TF32, which keeps three digits.
        with jax.default_matmul_precision("highest"), one_blas_thread():
            while True:
                for at in _rounds(plan, seed, at):  # noqa: B020
                    if watch:
                        planned = sum(rates.size for rates in plan.stages[: at.stage + 1])
                        watch(Progress(at.step, planned, plan.estimates(at.model)))
                    if checkpoint and checkpoint.due:
                        save()
                review = plan.review(at.model, at.stage, at.held)
                history = (*at.history, {"step": at.step} | plan.estimates(review.model))
                if review.converged or at.stage + 1 == len(plan.stages):
                    return Training(review, list(history))
                state = plan.optimiser.start(review.model)
                at = _Position(review.model, state, at.stage + 1, 0, at.step, history, review.held)
    finally:
        save()


def _rounds(plan: TrainingPlan, seed: int, at: _Position) -> Iterator[_Position]:
    """The position after each remaining round of the present stage."""
    schedule = plan.stages[at.stage].astype(jax.tree.leaves(at.model)[0].dtype)

    def draw(first: int) -> Tree:
        steps = first + np.arange(schedule.shape[1])
        return plan.sample(np.random.default_rng([seed, first]), steps)

    batches, context = draw(at.step), plan.hold(plan.context, at.held)
    while at.round < len(schedule):
        rates, carry = schedule[at.round], (at.model, at.state)
        done = _round(plan.residuals, plan.optimiser, carry, context, (batches, rates))
        step = at.step + len(rates)
        batches = draw(step)  # overlaps with the round, which runs asynchronously
        model, state, losses = done
        row = {f"loss: {name}": float(loss.mean()) for name, loss in jax.device_get(losses).items()}
        total = sum(row.values())
        # The last step's gradient shows in no loss, only in the weights.
        if not all(np.isfinite(part).all() for part in (total, *jax.tree.leaves(model))):
            raise ConvergenceError(
                f"Training diverged at step {step}. Check the data and their units."
            )
        history = (*at.history, {"step": step} | row | plan.estimates(model))
        next_round = len(schedule) if total < plan.enough else at.round + 1
        state = plan.optimiser.refresh(state)
        at = _Position(model, state, at.stage, next_round, step, history, at.held)
        yield at
