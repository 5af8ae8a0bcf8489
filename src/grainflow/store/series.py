"""Long series of fields in NetCDF. The library would compress them on one core, and slowly."""

from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from grainflow.data.layout import GRID
from grainflow.threads import in_turn

_LONG, _CHUNK = 2_000_000, 250_000
"""Values in a series that is worth this, and in each of its chunks."""


def is_long_series(variable: xr.DataArray) -> bool:
    plain = variable.dtype.kind in "fi" and set(variable.coords) == set(GRID)
    return variable.dims == GRID and variable.size > _LONG and plain


def append_series(series: xr.Dataset, path: Path) -> None:
    """To a file that has their coordinates. Chunks are shuffled and deflated as HDF5 does it."""
    import h5py
    import netCDF4

    count, *frame = (series.sizes[name] for name in GRID)
    frames = max(_CHUNK // int(np.prod(frame)), 1)
    with netCDF4.Dataset(path, "a") as file:
        for name, one in series.items():
            empty = np.nan if one.dtype.kind == "f" else None
            file.createVariable(
                str(name), one.dtype, GRID, "zlib", chunksizes=(frames, *frame), fill_value=empty
            ).setncatts(one.attrs)
    starts = range(0, count, frames)
    with h5py.File(path, "r+") as file:
        for name, one in series.items():
            chunks, stored = in_turn(partial(_pack, one.values, frames), starts), file[name].id
            for start, chunk in zip(starts, chunks, strict=True):
                stored.write_direct_chunk((start, 0, 0), chunk)  # pyright: ignore[reportAttributeAccessIssue]


def _pack(values: np.ndarray, frames: int, start: int) -> bytes:
    from imagecodecs import deflate_encode

    chunk = np.zeros((frames, *values.shape[1:]), values.dtype)
    chunk[: len(values) - start] = values[start : start + frames]
    planes = chunk.view(np.uint8).reshape(-1, chunk.itemsize).T
    return bytes(deflate_encode(np.ascontiguousarray(planes), 1))
