"""Where a training stands, and that position on disk."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from grainflow.errors import InputError
from grainflow.files import atomic
from grainflow.optim.base import Tree

FORMAT_VERSION = 1


class Position(NamedTuple):
    model: Tree
    state: Tree
    stage: int = 0
    round: int = 0
    step: int = 0
    history: tuple[dict[str, float], ...] = ()


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    job: str
    """Identifies the data and the settings, so that one job never continues another."""

    def save(self, at: Position) -> None:
        header = {"format_version": FORMAT_VERSION, "job": self.job, "place": at[2:]}
        with atomic(self.path) as path:
            np.savez(path, *jax.tree.leaves(at[:2]), header=np.bytes_(json.dumps(header)))

    def load(self, fresh: Position) -> Position:
        """The stored position, or `fresh` if there is none."""
        if not self.path.exists():
            return fresh
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                header = json.loads(stored["header"].item())
                leaves = [stored[f"arr_{index}"] for index in range(len(stored) - 1)]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.path} is damaged. Start again with --overwrite.") from error
        if (header["format_version"], header["job"]) != (FORMAT_VERSION, self.job):
            raise InputError(
                f"{self.path} belongs to other data or settings. Resume with the same command "
                "as before, or start again with --overwrite."
            )
        model, state = jax.tree.unflatten(jax.tree.structure(fresh[:2]), leaves)
        stage, round_, step, history = header["place"]
        return Position(model, state, stage, round_, step, tuple(history))
