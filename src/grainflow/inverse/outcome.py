"""What a training leaves behind."""

from dataclasses import dataclass

import numpy as np

from grainflow.fields.mlp import MLP
from grainflow.inverse.direct import Solved
from grainflow.inverse.model import Units


@dataclass(frozen=True)
class Outcome:
    network: MLP
    units: Units
    solved: Solved
    values: dict[str, float]
    """The recipe's answer."""

    trained_with: dict[str, float]
    """The law that shaped the network's velocities."""

    withheld: np.ndarray
    """Indices of the vectors on which to test the network."""

    corrected: bool = True
    """Whether the answer and the stress are the direct solve's, rather than the network's own."""

    imbalance: float | None = None
    """The typical unbalanced force of a network that has no outputs for the stress."""
