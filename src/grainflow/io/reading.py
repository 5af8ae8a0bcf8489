"""`read`: from a file, a folder or a glob to one Dataset, in the files' own units."""

import glob
import re
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from types import ModuleType

import numpy as np
import xarray as xr

from grainflow.errors import InputError
from grainflow.io.formats import (
    basilisk,
    columns,
    dantec,
    davis,
    lammps,
    netcdf,
    openpiv,
    pivlab,
    pivlab_mat,
    tecplot,
    tsi,
    vc7,
    vtk,
)
from grainflow.io.frame import Frame
from grainflow.io.series import Series
from grainflow.io.table import text_of

FORMATS = (
    netcdf,
    pivlab_mat,
    vc7,
    vtk,
    lammps,
    dantec,
    davis,
    tsi,
    tecplot,
    basilisk,
    pivlab,
    openpiv,
    columns,
)
"""In the order in which they are asked. The last two take any table."""

_NOT_FRAMES = {
    ".json",
    ".toml",
    ".md",
    ".log",
    ".ini",
    ".db",
    ".zip",
    ".pdf",
    ".html",
    ".set",
    ".m",
    ".py",
}
IMAGES = {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"}
_READ_AHEAD = 32


def read(source: str | PathLike[str]) -> xr.Dataset:
    """Read velocities. Invalid vectors are NaN; units and times stay as the files give them."""
    paths, numbers = numbered(files_in(source, skip=_NOT_FRAMES | IMAGES))
    reader = _reader_of(paths[0])

    def read_one(path: Path) -> list[Frame]:
        if (other := _reader_of(path)) is not reader and path.stat().st_size:
            raise InputError(
                f"{path} looks like {other.NAME} and {paths[0].name} like {reader.NAME}. "
                "Move one away, or select files with a pattern such as 'run/*.txt'."
            )
        return reader.read(path)

    if reader in (netcdf, lammps):
        flow = _joined([reader.read(path) for path in paths], paths, numbers)
    else:
        series = Series(len(paths))
        with ThreadPoolExecutor(4) as pool:
            for start in range(0, len(paths), _READ_AHEAD):
                chunk = slice(start, start + _READ_AHEAD)
                for path, number, frames in zip(
                    paths[chunk], numbers[chunk], pool.map(read_one, paths[chunk]), strict=True
                ):
                    series.add(path, number, frames)
        flow = series.dataset()
    flow.attrs["format"], flow.encoding["source"] = reader.NAME, str(source)
    return flow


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


def _reader_of(path: Path) -> ModuleType:
    head = text_of(path, 4096).lower()
    return next(reader for reader in FORMATS if reader.recognises(path, head))


def _joined(parts: list[xr.Dataset], paths: list[Path], numbers: np.ndarray) -> xr.Dataset:
    if len(parts) == 1:
        return parts[0]
    if "particle" in parts[0].dims:
        return xr.concat(parts, "particle")
    for path, part in zip(paths, parts, strict=True):
        if not all(name in part.variables and part[name].equals(parts[0][name]) for name in "xy"):
            raise InputError(f"{path} has another grid than {paths[0].name}. Export them alike.")
    if "t" not in parts[0].variables:
        return xr.concat(parts, "t").assign_coords(t=numbers).assign_attrs(time_unit="frame")
    return xr.concat([part[["u", "v"]] for part in parts], "t")
