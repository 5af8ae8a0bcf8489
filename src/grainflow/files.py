"""Files that are written whole or not at all, by one run at a time, and never over an input."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grainflow.errors import InputError

PARTIAL = ".writing-"
"""How the name of a file or folder starts while it is being written."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""What spreadsheets, Notepad and PowerShell write. The last has a character for every byte."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def hold_lock(folder: Path, name: str = "") -> Iterator[None]:
    """Keep other runs from writing the folder, or its file `name`. A killed run holds no lock.

    The folder is made if need be, and goes again if nothing was written in it.
    """
    from filelock import FileLock, Timeout

    made = [parent for parent in (folder, *folder.absolute().parents) if not parent.exists()]
    path = Path(os.path.realpath(folder)) / f".{name or 'grainflow'}.lock"
    lock = FileLock(path, blocking=False, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.touch()  # on Windows, the lock would take a denied folder for a busy one
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is writing {folder / name}. Wait for it, or choose another --out."
        ) from None
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        cause = (
            "is read-only" if isinstance(error, PermissionError) else "is a file, or lies in one"
        )
        raise InputError(f"Cannot write in {folder}, which {cause}. Choose a folder.") from error
    try:
        yield
        for abandoned in folder.glob(f"{PARTIAL}*-{glob.escape(name)}") if name else ():
            abandoned.unlink()
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows lets only the lock itself remove it
                path.unlink()
        lock.release()
        with suppress(OSError):
            for parent in made:
                parent.rmdir()


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to replace an input, whichever path or link leads to it."""
    existing = [path for path in outputs if path.exists()]
    for source in inputs if existing else ():
        for path in existing:
            if source.exists() and path.samefile(source):
                raise InputError(
                    f"{path} is an input of this run, and would be replaced. Write somewhere else."
                )


def encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf")).best()
    return (best.encoding if best else "latin_1").replace("utf_8", "utf_8_sig")


def decode(data: bytes) -> str:
    """The text, with every line ended by a line feed."""
    text = data.decode(encoding_of(data))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
