"""Makes a clean simulation look like a measurement."""

import numpy as np
import xarray as xr

from grainflow.data.boundaries import walls_of
from grainflow.errors import InputError
from grainflow.settings import count, quantity


def degraded(
    flow: xr.Dataset, noise: float = 0.0, coarsen: int = 1, every: int = 1, seed: int = 0
) -> xr.Dataset:
    """Keep one point in `coarsen` along x and y, and one frame in `every`, and add Gaussian noise
    to each component. `noise` is its deviation as a share of the RMS speed."""
    noise, seed = quantity("noise", noise), count("seed", seed, least=0)
    coarsen, every = count("coarsen", coarsen), count("every", every)
    if not {"t", "y", "x"} <= set(flow.dims):
        raise InputError("Only a flow on a grid of t, y and x can be degraded.")
    space = slice((coarsen - 1) // 2, None, coarsen)
    kept = flow.isel(x=space, y=space, t=slice(None, None, every))
    for wall in walls_of(flow, *(np.sort(flow[axis].values) for axis in "xy")):  # each stays put
        kept = kept.assign_attrs({f"boundary_{wall.shape.side}_at": wall.shape.position})
    if "surface_t" in kept:
        on = np.isclose(kept["surface_t"].values[:, None], kept["t"].values).any(1)
        kept = kept.isel({kept["surface_t"].dims[0]: on})
    if not noise:
        return kept
    random = np.random.default_rng([seed, 2])
    deviation = noise * float(np.sqrt((kept["u"] ** 2 + kept["v"] ** 2).mean()))
    return kept.assign(
        {name: kept[name] + random.normal(0, deviation, kept[name].shape) for name in "uv"}
    )
