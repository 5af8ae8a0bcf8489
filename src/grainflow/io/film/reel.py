"""Two passes through a film's framed pictures, with their progress."""

from collections.abc import Iterator

import numpy as np

from grainflow.data.region import evenly
from grainflow.io.film.framing import Framing
from grainflow.io.film.pictures import Pictures
from grainflow.progress import Progress, Watcher
from grainflow.tuning import TUNING

_HELD_BYTES = 2**28
"""A film that is smaller once it is framed is decoded only once."""


class Reel:
    def __init__(self, film: Pictures, framing: Framing, watch: Watcher | None) -> None:
        self._film, self._framing, self._watch = film, framing, watch
        self._held: list[np.ndarray] = []
        self.samples: list[np.ndarray] = []

    def first_pass(self) -> Iterator[np.ndarray]:
        count = len(self._film)
        sampled = evenly(count, TUNING.outline.samples).tolist()
        for index, picture in enumerate(self._framing.take(self._film, range(count))):
            self.samples += [picture] * (index in sampled)
            self._held += [picture] * (count * picture.nbytes < _HELD_BYTES)
            self._report(index, done=0)
            yield picture

    def second_pass(self, wanted: list[int]) -> Iterator[np.ndarray]:
        again = self._framing.take(self._film, wanted)
        for index in wanted:
            self._report(index, done=len(self._film))
            yield self._held[index] if self._held else next(again)

    def _report(self, index: int, done: int) -> None:
        if self._watch:
            self._watch(Progress(done + index, 2 * len(self._film), {"picture": index + 1}))
