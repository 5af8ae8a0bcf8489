"""A recipe is a way to train the network, with all in which its answer differs from another's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from grainflow.physics.fields import Stress
from grainflow.pinn.mlp import MLP
from grainflow.rheology.network.misfit import unexplained_velocity
from grainflow.rheology.network.model import Scaling
from grainflow.rheology.options import Options
from grainflow.rheology.problem import RheologyProblem
from grainflow.rheology.stress.solve import StressSolution
from grainflow.store.checkpoint import Migration
from grainflow.uncertainty.estimate import Estimate

if TYPE_CHECKING:  # it loads JAX, which a fit of profiles does without
    from grainflow.pinn.plan import TrainingPlan


@dataclass(frozen=True)
class TrainedRun:
    """What the training of one flow leaves behind."""

    network: MLP
    scaling: Scaling
    solution: StressSolution
    trained_with: dict[str, float]
    """The law that shaped the network's velocities."""

    withheld: np.ndarray
    """Indices of the vectors on which to test the network."""

    imbalance: float
    """The typical force that the network leaves unbalanced, over the weight."""

    @cached_property
    def unexplained_velocity(self) -> float:
        """The error beyond the noise on withheld vectors, over the typical speed."""
        observations = self.solution.problem.observations
        return unexplained_velocity(observations, self.network, self.scaling, self.withheld)


class Correction(NamedTuple):
    """What is added to the network's own fields in one frame."""

    stress: Stress
    pressure_deviation: np.ndarray


@dataclass(frozen=True)
class Recipe:
    plan: Callable[[RheologyProblem, Options], TrainingPlan]
    """Its reviews find a `TrainedRun`."""

    converged: Callable[[bool, bool], bool]
    """From whether training settled, and whether every check passed."""

    remedy: str
    """For when it has not."""

    report: Callable[[Estimate, Sequence[TrainedRun]], Estimate]
    """The answer, from the stress solve's estimate."""

    correct: Callable[[Correction], Correction]
    """The correction of a frame's stress, from the one that the stress solve offers."""

    velocity_gain: Callable[[TrainedRun], float]
    """The factor on the network's velocities."""

    level_per_misfit: float
    """The error in the level of mu for each unit of `TrainedRun.unexplained_velocity`."""

    migrate: Migration = list


def recipe_named(name: str) -> Recipe:
    """Imported on demand, so that the default need not wait for Optax."""
    return import_module(f"{__package__}.{name}").RECIPE
