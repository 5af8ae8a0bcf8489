"""The output folder, which gets all of a run's files or none, and loses nothing else."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grainflow.errors import InputError
from grainflow.files import PARTIAL, hold_lock, refuse_inputs
from grainflow.store.case import write_case
from grainflow.store.manifest import (
    CASE,
    MANIFEST,
    Entry,
    Product,
    digest_of,
    read_manifest,
    write_manifest,
)
from grainflow.store.records import RESULT

type Case = dict[str, Any] | Path | None
"""The options to write as case.toml, or the folder's own case.toml where that already has them."""


@dataclass(frozen=True)
class Destination:
    folder: Path
    product: Product
    overwrite: bool
    inputs: Sequence[Path] = ()
    case: Case = None

    @contextmanager
    def claim(self, names: Iterable[str]) -> Iterator[None]:
        """Hold the folder for a run, once it is sure that the files `names` can go there."""
        with hold_lock(self.folder):
            self._files_to_replace([*names, *[CASE] * isinstance(self.case, dict)])
            yield

    @contextmanager
    def stage_files(self) -> Iterator[Path]:
        """Yield a place to write. Its files then take the place of the earlier product's."""
        with self.claim([]):
            for abandoned in self.folder.glob(f"{PARTIAL}*/"):
                shutil.rmtree(abandoned, ignore_errors=True)
            work = self.folder / f"{PARTIAL}{os.getpid()}"
            try:
                (stage := work / "new").mkdir(parents=True)
                yield stage
                if isinstance(self.case, dict):
                    write_case(stage / CASE, self.case, self.folder)
                self._install(stage, work)
            finally:
                shutil.rmtree(work, ignore_errors=True)

    def _install(self, stage: Path, aside: Path) -> None:
        new = {path.name: Entry(self.product, digest_of(path)) for path in stage.iterdir()}
        others = {n: e for n, e in read_manifest(self.folder).items() if e.product != self.product}
        old = self._files_to_replace(new) + [MANIFEST] * (self.folder / MANIFEST).exists()
        write_manifest(stage, others | new)
        # A kill at any point leaves no result.json beside another run's files, and none unlisted.
        moves = [(self.folder / name, aside / name) for name in old]
        arriving = [MANIFEST, *sorted(new, key=lambda name: name == RESULT)]
        moves += [(stage / name, self.folder / name) for name in arriving]
        done = []
        try:
            for source, target in moves:
                source.replace(target)
                done.append((source, target))
        except BaseException:  # as when a spreadsheet on Windows holds a table open
            for source, target in reversed(done):
                target.replace(source)
            raise

    def _files_to_replace(self, names: Iterable[str]) -> list[str]:
        """The files that go when `names` are written, result.json first, if that is allowed."""
        folder, entries = self.folder, read_manifest(self.folder)
        in_the_way = [name for name in names if os.path.lexists(folder / name)]
        earlier = [name for name, entry in entries.items() if entry.product == self.product]
        if isinstance(self.case, Path) and CASE in earlier:
            earlier.remove(CASE)
        touched = sorted({*earlier, *in_the_way}, key=lambda name: (name != RESULT, name))
        refuse_inputs((folder / name for name in touched), self.inputs)
        ours = [name for name in earlier if _is_as_written(folder / name, entries[name])]
        ours.sort(key=touched.index)
        if theirs := [name for name in in_the_way if name not in ours]:
            owner = entries[theirs[0]].product if theirs[0] in entries else None
            whose = {None: "is yours", self.product: "has changed since grainflow wrote it"}
            why = whose.get(owner, f"belongs to the {owner} there")
            raise InputError(
                f"{folder / theirs[0]} {why}, and this run writes a file of that name. "
                "Move it away, or choose another folder."
            )
        if ours and not self.overwrite:
            raise InputError(
                f"{folder} already holds {ours[0]}. Choose another folder, or pass --overwrite."
            )
        return ours


def _is_as_written(path: Path, entry: Entry) -> bool:
    """A file that was edited is the user's. A damaged result.json must stay replaceable."""
    if path.is_symlink():
        return False
    return path.name == RESULT or entry.sha256 is None or entry.sha256 == digest_of(path)
