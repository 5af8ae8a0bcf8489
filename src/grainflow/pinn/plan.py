"""All that the training loop needs to know of one training."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grainflow.pinn.optimisers.base import Optimiser, Terms, Tree
from grainflow.tuning import TUNING


class Review(NamedTuple):
    """What is made of the model at the end of a stage."""

    model: Tree
    converged: bool
    findings: Any = None
    held: Mapping[str, float] = {}
    """Values that the next stage trains with, and does not change."""


@dataclass(frozen=True)
class TrainingPlan:
    model: Tree
    residuals: Callable[[Tree, Tree, Tree], Terms]
    """(model, context, batch) to weighted residuals. Equal functions share compiled code."""

    context: Tree
    sample: Callable[[np.random.Generator, np.ndarray], Tree]
    """Batches for the given step numbers, stacked. Drawing them on the host keeps the size of the
    data out of the compiled code."""

    optimiser: Optimiser
    stages: Sequence[np.ndarray]
    """Learning rates, of shape (rounds, steps per round). Each stage starts a fresh optimiser."""

    review: Callable[[Tree, int, Mapping[str, float]], Review]
    """Called with the model, the stage's index and what it held. Training ends on convergence."""

    hold: Callable[[Tree, Mapping[str, float]], Tree] = lambda context, _: context
    """The context, given what the last review asked to be held."""

    estimates: Callable[[Tree], dict[str, float]] = lambda _: {}
    enough: float = 0.0
    """A loss below this ends the stage early."""


def warmed_decay(steps: int, peak: float) -> np.ndarray:
    """A stage whose learning rate rises at first, and then falls straight to zero."""
    step = np.arange(1, steps + 1)
    rates = peak * np.minimum(step / TUNING.network.warm_up, 1) * (1 - step / (steps + 1))
    return rates.reshape(-1, TUNING.network.round_steps)
