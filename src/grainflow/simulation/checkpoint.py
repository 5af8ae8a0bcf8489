"""A simulation's state and its frames so far, on disk."""

import time
import zipfile
from pathlib import Path

import numpy as np

from grainflow.errors import InputError
from grainflow.files import atomic
from grainflow.solvers.flow.stepping import State

FORMAT_VERSION = 1
_SECONDS = 10.0


class Checkpoint:
    """`job` spells out the settings, so that one run never continues another."""

    def __init__(self, folder: Path, job: str) -> None:
        self.path = folder / "checkpoint-simulation.npz"
        self.header = f"{FORMAT_VERSION} {job}"
        self._due = time.monotonic() + _SECONDS

    def save_if_due(self, state: State, frames: list[np.ndarray]) -> None:
        if time.monotonic() > self._due:
            self.save(state, frames)

    def save(self, state: State, frames: list[np.ndarray]) -> None:
        began = time.monotonic()
        with atomic(self.path) as path:
            np.savez(path, header=self.header, frames=np.array(frames), **state._asdict())
        self._due = time.monotonic() + max(_SECONDS, 20 * (time.monotonic() - began))

    def load(self) -> tuple[State, list[np.ndarray]] | None:
        if not self.path.exists():
            return None
        try:
            with self.path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                if stored["header"].item() == self.header:
                    state = State(*(stored[name][()] for name in State._fields))
                    return state, list(stored["frames"])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.path} is damaged. Start again with --overwrite.") from error
        raise InputError(
            f"{self.path} belongs to other settings. Resume with the same command as before, "
            "or start again with --overwrite."
        )
