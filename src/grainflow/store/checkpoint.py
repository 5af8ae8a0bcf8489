"""Where a long run stands, on disk."""

import json
import re
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.files import PARTIAL, atomic

FORMAT_VERSION = 2
_SECONDS = 2.0
_NAME = re.compile(r"checkpoint-(\d+|simulation)\.npz")

type Migration = Callable[[list[np.ndarray]], list[np.ndarray]]
"""Of the arrays, from format 1."""


def checkpoints_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("checkpoint-*") if is_checkpoint(path)]


def is_checkpoint(path: Path) -> bool:
    """A damaged one counts, and another program's arrays under the same name do not."""
    if not (_NAME.fullmatch(path.name) and path.is_file()):
        return False
    try:
        with zipfile.ZipFile(path) as arrays:
            return "header.npy" in arrays.namelist()
    except zipfile.BadZipFile:
        with path.open("rb") as file:
            return b"PK".startswith(file.read(2))


def check_resumable(folder: Path, resume: bool, overwrite: bool) -> None:
    found = checkpoints_in(folder)
    if resume and not found:
        raise InputError(f"{folder} holds no checkpoint. Run without --resume.")
    if found and not resume and not overwrite:
        raise InputError(f"{folder} holds an unfinished run. Pass --resume, or --overwrite.")


def drop_checkpoints(folder: Path) -> None:
    for path in [*checkpoints_in(folder), *folder.glob(f"{PARTIAL}*-checkpoint-*.npz")]:
        path.unlink()


class Checkpoint:
    """`job` spells out the data and the settings, so that one run never continues another."""

    def __init__(self, folder: Path, name: str, job: str, migrate: Migration = list) -> None:
        self.path = folder / f"checkpoint-{name}.npz"
        if self.path.exists() and not is_checkpoint(self.path):
            raise InputError(
                f"{self.path} is yours, and this run writes a file of that name. "
                "Move it away, or choose another folder."
            )
        self._header = {"format_version": FORMAT_VERSION, "job": job}
        self._migrate, self._next = migrate, time.monotonic() + _SECONDS

    @property
    def due(self) -> bool:
        """Saving this often takes a twentieth of the time at most."""
        return time.monotonic() > self._next

    def save(self, arrays: Sequence[Any], place: Any = None) -> None:
        """`place` is anything that JSON holds."""
        began, header = time.monotonic(), json.dumps(self._header | {"place": place})
        with atomic(self.path) as path:
            np.savez(path, *arrays, header=np.bytes_(header))
        self._next = time.monotonic() + max(_SECONDS, 20 * (time.monotonic() - began))

    def load(self) -> tuple[list[np.ndarray], Any] | None:
        """What was saved, if anything."""
        if not self.path.exists():
            return None
        try:
            with self.path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                header = json.loads(stored["header"].item())
                arrays = [stored[f"arr_{index}"][()] for index in range(len(stored) - 1)]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self.path} is damaged, or from another version. Start again with --overwrite."
            ) from error
        place = header.pop("place")
        if header == self._header | {"format_version": 1}:
            return self._migrate(arrays), place
        if header != self._header:
            raise InputError(
                f"{self.path} belongs to other data or settings. Resume with the same command "
                "as before, or start again with --overwrite."
            )
        return arrays, place
