"""What a long run tells whoever watches it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class Progress(NamedTuple):
    step: float
    """Training steps, simulated time or finished jobs."""

    planned: float
    """Where `step` ends, as far as is known. Training may add a stage."""

    estimates: Mapping[str, float]


type Watcher = Callable[[Progress], None]
