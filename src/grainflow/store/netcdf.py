"""NetCDF files with a version."""

import errno
from collections.abc import Callable, Hashable, Iterable
from numbers import Real
from pathlib import Path
from threading import Lock

import numpy as np
import xarray as xr

from grainflow.data.layout import FORMAT_VERSION, refuse_oversize
from grainflow.errors import InputError
from grainflow.files import atomic
from grainflow.store.series import append_series, is_long_series

_ONE_AT_A_TIME = Lock()
"""The library crashes when two threads open files."""

CLASSIC = (b"CDF\x01", b"CDF\x02")
_MOST_FIELDS = 12
"""As many as a fit writes, each as large as the largest run."""


def read_netcdf(
    path: Path,
    wanted: Callable[[xr.Dataset], Iterable[Hashable]] = lambda stored: stored.variables,
    data: bytes | None = None,
) -> xr.Dataset:
    """Only the variables that are `wanted` are loaded. `data` stands for the file's contents."""
    try:
        data = path.read_bytes() if data is None and not _is_portable(path) else data
        options = {"decode_times": False, "decode_timedelta": False}
        with _ONE_AT_A_TIME, xr.open_dataset(data or path, engine="netcdf4", **options) as opened:  # pyright: ignore[reportArgumentType]
            sizes = {name: variable.size for name, variable in opened.variables.items()}
            kept = [name for name in wanted(opened) if name in sizes]
            largest, total = max(map(sizes.get, kept), default=0), sum(sizes[n] for n in kept)  # pyright: ignore[reportArgumentType]
            refuse_oversize(max(largest, total // _MOST_FIELDS), str(path))
            if data is None:
                _refuse_cut_off(path, opened)
            stored = opened.drop_vars(sizes.keys() - {*kept, *opened.dims}).load()
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"{path} is missing, cut off or not a NetCDF file. Check the path, or copy it again."
        ) from error
    if isinstance(version := stored.attrs.get("format_version"), Real) and version > FORMAT_VERSION:  # pyright: ignore[reportOperatorIssue]
        raise InputError(f"{path} was written by a newer grainflow. Upgrade to read it.")
    stored.encoding["source"] = str(path)
    return stored


def _refuse_cut_off(path: Path, opened: xr.Dataset) -> None:
    """The library fills the missing end of a classic file with zeros."""
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic.startswith(b"CDF"):
        return
    sizes = (
        a.size * np.dtype(a.encoding.get("dtype", "i1")).itemsize for a in opened.variables.values()
    )
    whole = path.stat().st_size >= sum(sizes)
    if whole and magic in CLASSIC:  # SciPy reads these, and misses no byte
        from scipy.io import netcdf_file

        try:
            netcdf_file(path, mmap=False).close()
        except ValueError, TypeError, IndexError:
            whole = False
    if not whole:
        raise InputError(f"{path} is cut off. Copy it again.")


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    versioned = dataset.drop_encoding().assign_attrs(format_version=FORMAT_VERSION)
    with atomic(path) as partial:
        if not _is_portable(partial):
            partial.write_bytes(versioned.to_netcdf(engine="netcdf4", encoding=_packing(versioned)))
            return
        partial.write_bytes(b"\0")  # the library reports every failure here as a lack of permission
        long = [name for name, one in versioned.items() if is_long_series(one)]
        rest = versioned.drop_vars(long)
        try:
            rest.to_netcdf(partial, engine="netcdf4", encoding=_packing(rest))
            if long:
                append_series(versioned[long], partial)
        except (RuntimeError, PermissionError) as error:
            raise OSError(errno.ENOSPC, str(error)) from error


def _packing(dataset: xr.Dataset) -> dict[Hashable, dict[str, int]]:
    return {name: {"zlib": True, "complevel": 1} for name, one in dataset.items() if one.size > 1}


def _is_portable(path: Path) -> bool:
    """On Windows the library cannot open a path that is not ASCII, so Python does it."""
    return str(path.absolute()).isascii()
