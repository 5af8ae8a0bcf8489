"""NetCDF files with a version."""

from pathlib import Path

import numpy as np
import xarray as xr

from grainflow.data.layout import FORMAT_VERSION, refuse_oversize
from grainflow.errors import InputError
from grainflow.files import atomic


def read_netcdf(path: Path) -> xr.Dataset:
    try:
        with xr.open_dataset(
            path, engine="netcdf4", decode_times=False, decode_timedelta=False
        ) as opened:
            refuse_oversize(max((a.size for a in opened.variables.values()), default=0), str(path))
            stored = opened.load()
        with path.open("rb") as file:
            classic = file.read(3) == b"CDF"
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"{path} is missing, cut off or not a NetCDF file. Check the path, or copy it again."
        ) from error
    # The library fills the missing end of a classic file with zeros.
    sizes = (
        a.size * np.dtype(a.encoding.get("dtype", "i1")).itemsize for a in stored.variables.values()
    )
    if classic and path.stat().st_size < sum(sizes):
        raise InputError(f"{path} is cut off. Copy it again.")
    if stored.attrs.get("format_version", 0) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer grainflow. Upgrade to read it.")
    return stored


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    versioned = dataset.drop_encoding().assign_attrs(format_version=FORMAT_VERSION)
    packing = {
        name: {"zlib": True, "complevel": 1} for name in dataset.data_vars if dataset[name].size > 1
    }
    with atomic(path) as partial:
        versioned.to_netcdf(partial, engine="netcdf4", encoding=packing)
