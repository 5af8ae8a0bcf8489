"""The output folder, which gets all of a run's files or none."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from grainflow.errors import InputError

RESULT = "result.json"
CHECKPOINTS = "checkpoint-*.npz"
_FIGURES = ("curve", "training", "pressure", "profile", "outlines", "packing")
_OURS = (
    RESULT,
    "case.toml",
    "report.html",
    "fields.nc",
    "fields-[0-9]*.nc",
    "model.nc",
    "model-[0-9]*.nc",
    "concentration.nc",
    "verification.nc",
    "curve.csv",
    "history.csv",
    "profile.csv",
    "deposit.csv",
    *(f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")),
)


def claim(folder: Path, overwrite: bool, outputs: tuple[str, ...] = _OURS) -> None:
    """Make sure, before any work, that results can go to `folder` and would replace nothing."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the results.")
    if (earlier := _earlier(folder, outputs)) and not overwrite:
        raise InputError(
            f"{folder} already holds {earlier[0].name}. Choose another folder, or pass --overwrite."
        )
    existing = next(parent for parent in (folder, *folder.absolute().parents) if parent.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"Cannot write in {existing}. Choose another folder.") from error


def claim_checkpoints(folder: Path, resume: bool, overwrite: bool) -> None:
    found = list(folder.glob(CHECKPOINTS))
    if resume and not found:
        raise InputError(f"{folder} holds no checkpoint. Run without --resume.")
    if found and not resume and not overwrite:
        raise InputError(f"{folder} holds an unfinished run. Pass --resume, or --overwrite.")
    if not resume:
        drop_checkpoints(folder)


def drop_checkpoints(folder: Path) -> None:
    for path in folder.glob(CHECKPOINTS):
        path.unlink()


@contextmanager
def staged(folder: Path, overwrite: bool, outputs: tuple[str, ...] = _OURS) -> Iterator[Path]:
    """Yield a place to write. Its files move to `folder` afterwards, result.json last."""
    claim(folder, overwrite, outputs)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as name:
        yield Path(name)
        if (folder / RESULT).exists():  # so that no figure of the earlier result outlives it
            for path in _earlier(folder, outputs):
                path.unlink()
        for path in sorted(Path(name).iterdir(), key=lambda path: path.name == RESULT):
            path.replace(folder / path.name)


def _earlier(folder: Path, outputs: tuple[str, ...]) -> list[Path]:
    paths = sorted(folder.glob("*"), key=lambda path: path.name != RESULT)
    return [path for path in paths if any(fnmatch(path.name, pattern) for pattern in outputs)]
