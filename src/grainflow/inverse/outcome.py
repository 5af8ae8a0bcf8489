"""What a training leaves behind."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from grainflow.fields.mlp import MLP
from grainflow.inverse.direct import Solved
from grainflow.inverse.misses import unexplained_velocity
from grainflow.inverse.model import Scaling
from grainflow.physics.flow import length


@dataclass(frozen=True)
class Outcome:
    """Its answer and its stress are the direct solve's. A recipe may judge otherwise."""

    network: MLP
    scaling: Scaling
    solved: Solved
    trained_with: dict[str, float]
    """The law that shaped the network's velocities."""

    withheld: np.ndarray
    """Indices of the vectors on which to test the network."""

    CORRECTED: ClassVar[bool] = True
    """Whether the answer and the stress are the direct solve's, rather than the network's own."""

    REMEDY: ClassVar[str] = (
        "Its last stage still moved the curve by more than the data's own error allows. "
        "Add frames, or fix a parameter that is known."
    )
    LEVEL_PER_UNDERFIT: ClassVar[float] = 0.0
    """The error in the level of mu for each unit of `unexplained_velocity`."""

    def converged(self, settled: bool, explained: bool) -> bool:
        """Data that the law cannot explain need not settle, and that is an answer."""
        return settled or not explained

    def imbalance(self) -> float:
        """The typical force that the network leaves unbalanced, over the weight."""
        return self.solved.typical(length(self.solved.gathered("imbalance")))

    @cached_property
    def unexplained_velocity(self) -> float:
        """The error beyond the noise on withheld vectors, over the typical speed."""
        seen = self.solved.problem.seen
        return unexplained_velocity(seen, self.network, self.scaling, self.withheld)
