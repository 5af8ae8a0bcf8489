"""How uneven a mixture is. `shares` hold each size's, smallest first, on their first axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from grainflow.physics.mixture import Blend, Mixture

SIZE = "size"
"""The dimension of a result that has a share for each size."""


def shares_in(mixture: Mixture | Blend, c: np.ndarray) -> np.ndarray:
    return c if isinstance(mixture, Blend) else np.array([1 - c, c])


def label(
    shares: np.ndarray, axes: Sequence[Any], mixture: Mixture | Blend, listed: bool
) -> xr.DataArray:
    """As a result holds them: the large grains' alone, unless the sizes were `listed`."""
    if not listed:
        return xr.DataArray(
            shares[1], axes, name="c_large", attrs={"long_name": "share of large grains"}
        )
    numbers = SIZE, np.arange(1, len(shares) + 1)
    c = xr.DataArray(shares, [numbers, *axes], name="c", attrs={"long_name": "share of each size"})
    return c.assign_coords(diameter=(SIZE, mixture.sizes))


def unlabel(c: xr.DataArray) -> np.ndarray:
    """The shares again."""
    return c.values if SIZE in c.dims else np.array([1 - c.values, c.values])


def degree_of(shares: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Danckwerts's intensity of segregation along the last axis: 0 if even, 1 if in pure layers.

        sum_i var(c_i) / sum_i mean(c_i) (1 - mean(c_i))

    Without `weights` the points run evenly from one end to the other.
    """
    mean, variance = _moments(shares, weights)
    most = (mean * (1 - mean)).sum(0)
    return variance.sum(0) / np.where(most > 1e-12, most, np.inf)


def relative_deviations(
    shares: np.ndarray, weights: np.ndarray | None, sizes: np.ndarray, sample: float
) -> np.ndarray:
    """Of each size's share, between samples of the solid volume V, which have these `shares`.

    Chance adds to the segregation, since grains of volume v fall into a sample at random:

        sigma_i^2 = var(c_i) + mean(c_i [(1 - 2 c_i) v_i + c_i sum_j c_j v_j]) / V
    """
    volumes = np.pi / 6 * sizes[:, None] ** 3
    chance = shares * ((1 - 2 * shares) * volumes + shares * (shares * volumes).sum(0)) / sample
    mean, variance = _moments(shares, weights)
    return np.sqrt(variance + _moments(chance, weights)[0]) / np.where(mean > 1e-9, mean, np.inf)


def in_samples(shares: np.ndarray, sides: Sequence[float], weights: Any = 1.0) -> np.ndarray:
    """The means over boxes about each point, whose `sides` are in steps of each axis."""
    amounts = np.nan_to_num(shares * weights)
    for axis, side in enumerate(sides, 1):
        reach = int(min(side, 2 * amounts.shape[axis]) / 2 + 0.5)
        box = [min(max(side / 2 + 0.5 - abs(step), 0), 1) for step in range(-reach, reach + 1)]
        amounts = ndimage.convolve1d(amounts, box, axis, mode="reflect")
    return amounts / np.maximum(amounts.sum(0), 1e-300)


def _moments(values: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
    if weights is None:
        weights = np.ones(values.shape[-1])
        weights[[0, -1]] = 0.5
    values, weights = (
        np.nan_to_num(values),
        weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300),
    )
    mean = (values * weights).sum(-1)
    return mean, ((values - mean[..., None]) ** 2 * weights).sum(-1)
