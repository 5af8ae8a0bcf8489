"""A finished fit against a known answer."""

from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from grainflow.errors import InputError
from grainflow.rheology.result.result import RheologyResult
from grainflow.store.netcdf import read_netcdf


def reference_for(result: RheologyResult, truth: xr.Dataset | str | PathLike[str]) -> xr.Dataset:
    given = isinstance(truth, xr.Dataset)
    reference = truth if given else read_netcdf(Path(truth), lambda _: (*"xytp", "flowing"))
    grains = result.runs[0].grains
    if "x" not in grains.coords:
        raise InputError("A profile's pressure follows from statics. Leave out --truth.")
    same = "p" in reference and reference["p"].sizes == grains.sizes
    if not (same and all(np.allclose(reference[name], grains[name]) for name in "xyt")):
        raise InputError("The truth needs a pressure p on the same t, y and x as the velocities.")
    return reference.transpose(*grains.dims, ...)


def score(result: RheologyResult, truth: xr.Dataset | str | PathLike[str]) -> dict[str, float]:
    """Relative errors: signed for the parameters, and L2 for the pressure."""
    reference = reference_for(result, truth)
    errors = {
        name: found.value / float(reference.attrs[name]) - 1
        for name, found in result.parameters.items()
        if reference.attrs.get(name) and found.verdict != "fixed"
    }
    true, fitted = reference["p"].values, result.fields["p"].values
    everywhere = np.isfinite(true) & np.isfinite(fitted)
    zones = (
        {"p_flowing": everywhere & (reference["flowing"].values == 1)}
        if "flowing" in reference
        else {}
    )
    for name, zone in (zones | {"p_everywhere": everywhere}).items():
        if zone.any():
            errors[name] = float(np.linalg.norm((fitted - true)[zone]) / np.linalg.norm(true[zone]))
    return errors
