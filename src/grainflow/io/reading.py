"""`read`: from a file, a folder or a glob to one Dataset, in the files' own units."""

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
from grainflow.io.listing import IMAGES, files_in, numbered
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

_NOTES = "json toml md log ini db zip pdf html set m py"
_NOT_FRAMES = {f".{suffix}" for suffix in _NOTES.split()} | IMAGES
_READ_AHEAD = 32


def read(source: str | PathLike[str]) -> xr.Dataset:
    """Read velocities. Invalid vectors are NaN; units and times stay as the files give them."""
    paths, numbers = numbered(files_in(source, skip=_NOT_FRAMES))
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
