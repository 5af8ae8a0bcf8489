"""Writes NetCDF."""

from pathlib import Path

import xarray as xr

from grainflow.data.layout import FORMAT_VERSION
from grainflow.files import atomic


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    versioned = dataset.drop_encoding().assign_attrs(format_version=FORMAT_VERSION)
    packing = {
        name: {"zlib": True, "complevel": 1} for name in dataset.data_vars if dataset[name].size > 1
    }
    with atomic(path) as partial:
        versioned.to_netcdf(partial, engine="netcdf4", encoding=packing)
