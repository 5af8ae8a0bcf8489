"""The mean of a steady flow over time, and how far the parts of the record scatter about it."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from grainflow.data.layout import COVER, GRID, PICTURE, VELOCITY_SD, valid
from grainflow.data.region import grains_of
from grainflow.tuning import TUNING

_TUNING = TUNING.steady
_NORMAL = stdtrit(np.inf, 0.975)


class Scatter(NamedTuple):
    """Standard errors of a mean flow."""

    speed: float = 0.0
    """Relative."""

    slope: float = 0.0
    """Of its surface, in radians."""


SCATTER = tuple(f"scatter_{name}" for name in Scatter._fields)
"""The attributes in which a mean flow states them."""


def without_empty_frames(flow: xr.Dataset) -> xr.Dataset:
    return flow.isel(t=valid(flow).any((1, 2)))


def occupancy_of(flow: xr.Dataset) -> xr.DataArray:
    """The share of each cell that grains cover, in each frame."""
    if COVER in flow:
        return flow[COVER]
    return (flow["grains"] if "grains" in flow else grains_of(flow)).astype(np.float32)


def time_mean(flow: xr.Dataset, occupancy: xr.DataArray) -> xr.Dataset:
    """One field, at the first time. Its `COVER` is the mean `occupancy`."""
    cover = occupancy.mean("t")
    # A cell that only passing bumps reach has the speed of the bumps.
    kept = (flow["u"].notnull().mean("t") > _TUNING.seen * cover) & (cover > 0.5)
    fields = {name: _robust_mean(flow[name]).where(kept) for name in "uv"}
    fields |= {"grains": cover > 0.5, COVER: cover}
    if "solid_fraction" in flow:
        fields["solid_fraction"] = flow["solid_fraction"].mean("t")
    if VELOCITY_SD in flow:
        fields[VELOCITY_SD] = (
            flow[VELOCITY_SD].mean("t") / min(flow.sizes["t"], _TUNING.parts) ** 0.5
        )
    first = flow["t"].values[:1]
    mean = xr.Dataset(fields, attrs=flow.attrs).expand_dims(t=first).transpose(*GRID)
    if PICTURE in flow:
        mean[PICTURE] = flow[PICTURE].isel(picture_t=[0])
    if "sensor_x" in flow.variables:
        mean = mean.assign({name: flow[name] for name in ("sensor_x", "sensor_y", "sensor_p")})
        mean["sensor_t"] = xr.full_like(flow["sensor_t"], first[0], float)
    mean.encoding["source"] = flow.encoding.get("source", "The data")
    return mean


def _robust_mean(field: xr.DataArray) -> xr.DataArray:
    """Without the values so far from their cell's mean that they are spurious vectors."""
    gap = abs(field - field.mean("t"))
    return field.where(gap <= _TUNING.spurious * gap.mean("t")).mean("t")


def pace_of(moving: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each frame's speed over the mean's: sum(u . mean) / sum(mean . mean), in which noise cancels.

    `moving` is (2, t, y, x), and `mean` is (2, 1, y, x).
    """
    overlap = (moving * mean).sum(0)
    size = np.nansum(np.isfinite(overlap) * (mean**2).sum(0), (1, 2))
    return np.nansum(overlap, (1, 2)) / (size + np.finfo(np.float32).tiny)


def standard_error(series: np.ndarray) -> float:
    """Of its mean, from the means of consecutive parts, widened by Student's t for so few."""
    if (count := min(len(series), _TUNING.parts)) < 2:
        return 0.0
    means = [part.mean() for part in np.array_split(series, count)]
    return float(np.std(means, ddof=1) / count**0.5 * stdtrit(count - 1, 0.975) / _NORMAL)
