"""Which files a path or a pattern means, and their order in time."""

import glob
import re
from os import PathLike
from pathlib import Path

import numpy as np

from grainflow.errors import InputError

IMAGES = {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"}


def files_in(source: str | PathLike[str], skip: set[str] | None = None) -> list[Path]:
    path = Path(source)
    if path.is_file():
        return [path]
    if (path / "observed.nc").is_file():  # never its neighbour, truth.nc
        return [path / "observed.nc"]
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(source)))  # noqa: PTH207
    paths = [
        p
        for p in found
        if p.is_file() and p.name[0] != "." and p.suffix.lower() not in (skip or ())
    ]
    if any(re.search(r"\d", p.stem + p.suffix) for p in paths):
        paths = [p for p in paths if re.search(r"\d", p.stem + p.suffix)]  # notes have no number
    if not paths:
        raise InputError(
            f"Found no data at {source}. Give a file, a folder of frames or a pattern."
        )
    return paths


def numbered(paths: list[Path]) -> tuple[list[Path], np.ndarray]:
    """The files in the order of the number in their names, and each one's place in the series.

    A missing number is a dropped frame, and leaves its gap in time.
    """
    if len(paths) == 1:
        return paths, np.zeros(1)
    paths = sorted(paths)
    for path in paths:
        if re.sub(r"[\d.]+", "0", path.name.lower()) != re.sub(
            r"[\d.]+", "0", paths[0].name.lower()
        ):
            raise InputError(
                f"{path} and {paths[0].name} are not named as one series. "
                "Move one away, or select files with a pattern such as 'run/*.txt'."
            )
    decimal = len({len(re.findall(r"\d+", path.name)) for path in paths}) > 1
    for pattern in (r"\d+", r"\d+(?:\.\d+)?")[decimal:]:
        table = np.array([re.findall(pattern, path.name) for path in paths], float)
        moving = table[:, np.ptp(table, axis=0) > 0]
        order = np.argsort(moving[:, 0]) if moving.size else np.arange(len(paths))
        if moving.size and (np.diff(moving[order], axis=0) > 0).all():
            offsets = np.round((moving[order, 0] - moving[order[0], 0]) * 1e6).astype(np.int64)
            return [paths[index] for index in order], offsets / np.gcd.reduce(offsets)
    raise InputError(
        f"The numbers in names such as {paths[0]} repeat, or do not give one order. "
        "Keep one run in a folder, with one number for each frame."
    )
