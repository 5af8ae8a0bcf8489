"""Takes the noise out of a measured profile whose gradient matters."""

import numpy as np

from grainflow.data.noise import robust_deviation
from grainflow.tuning import TUNING

_FEWEST, _MOST = 8, 2000
"""Fewer points cannot tell noise from shape. More are averaged in groups first."""

_STIFFNESS = np.geomspace(1e3, 1e-7, 21)


_NEGLIGIBLE = 1e-3
"""A relative noise that is only rounding."""

_POWERS = (0, 2, 1)
"""In which usual profiles are straight: a heap's shear rate, Bagnold's, and the pressure."""


def denoise(z: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The stiffest smoothing spline that leaves only uncorrelated scatter of the noise's size.

    That is Morozov's discrepancy principle, with Durbin and Watson's test. The `values` are
    positive, and their noise is relative. A profile without such scatter comes back as it is.
    """
    from scipy.interpolate import make_smoothing_spline
    from scipy.special import boxcox, inv_boxcox

    if len(z) < _FEWEST:
        return values
    x, scaled = (z - z[0]) / (z[-1] - z[0]), values / values.max()
    logs, share = np.log(scaled), (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    off_line = logs[1:-1] - (1 - share) * logs[:-2] - share * logs[2:]
    noise = robust_deviation(off_line / np.sqrt(1 + share**2 + (1 - share) ** 2))
    if noise <= _NEGLIGIBLE:
        return values
    groups = np.arange(len(x)) * min(len(x), _MOST) // len(x)
    knots, means = (np.bincount(groups, column) / np.bincount(groups) for column in (x, scaled))
    for stiffness in _STIFFNESS:
        curves = []
        for power in _POWERS:
            weights = np.maximum(means, _NEGLIGIBLE) ** (-2.0 * power)
            spline = make_smoothing_spline(knots, boxcox(means, power), weights, stiffness)
            curves.append(np.nan_to_num(inv_boxcox(spline(x), power)).clip(1e-30))
        smooth = min(curves, key=lambda curve: np.sum((logs - np.log(curve)) ** 2))
        left = logs - np.log(smooth)
        correlation = left[1:] @ left[:-1] / (left @ left)
        if (
            left.std() <= TUNING.segregation.smoothing_allowance * noise
            and correlation <= 2 / len(x) ** 0.5
        ):
            return smooth * values.max()
    return values
