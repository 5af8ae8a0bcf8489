"""The steady column as a boundary-value problem in the logit of c, smooth even at a front."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_banded

from grainflow.apparatus.layers import Layer
from grainflow.arrays import Array, namespace
from grainflow.errors import ConvergenceError, InputError
from grainflow.physics.closures import Closure

ROWS = 1000
MAX_PECLET = 20_000


def fraction(logit: Array) -> Array:
    return 0.5 + 0.5 * namespace(logit).tanh(logit / 2)


def steepness(layer: Layer, closure: Closure, c: Array, height: Array) -> Array:
    """The logit's slope at which segregation and diffusion cancel, per layer height."""
    at = layer.local(c, height * layer.height)
    return layer.height * closure.drift(at) / closure.diffusivity(at)


def peclet(layer: Layer, closure: Closure) -> float:
    """How many fronts' widths the layer holds, leaving aside the singular top of a free surface."""
    c, height = np.meshgrid([0.02, 0.5, 0.98], np.linspace(0.05, 0.95, 10))
    found = float(np.abs(steepness(layer, closure, c, height)).max())
    if not found <= MAX_PECLET:
        raise InputError(
            f"Segregation outweighs diffusion {found:.3g} times over this layer, and the limit is "
            f"{MAX_PECLET:,}. Check the units of the height and the diameters."
        )
    return found


def steady_profile(layer: Layer, closure: Closure) -> np.ndarray:
    """c at evenly spaced heights, base and top included. Their count less one divides by `ROWS`."""
    mean = layer.mixture.mean_large
    cells = ROWS * max(3, int(peclet(layer, closure) / 100) + 1)
    if mean in (0, 1):
        return np.full(cells + 1, float(mean))
    middles = (np.arange(cells) + 0.5) / cells
    # Continuation in the strength of segregation, which one step usually spans.
    logit, reached, stride = np.full(cells + 1, np.log(mean / (1 - mean))), 0.0, 1.0
    while reached < 1:
        strength = min(1.0, reached + stride)
        found = _newton(
            lambda logit, k=strength: k * steepness(layer, closure, fraction(logit), middles),
            logit,
            mean,
        )
        if found is not None:
            logit, reached, stride = found, strength, 2 * stride
        elif (stride := stride / 4) < 1e-6:
            raise ConvergenceError("No steady profile was found. Use --until to follow it in time.")
    return fraction(logit)


def _newton(
    slope_at: Callable[[np.ndarray], np.ndarray], logit: np.ndarray, mean: float
) -> np.ndarray | None:
    """The midpoint rule for the logit, beside the running integral of c, which must end at `mean`.

    With that integral as an unknown the system is banded, and pivoting keeps it stable whichever
    way errors grow.
    """
    cells = len(logit) - 1
    for _ in range(15):
        middle = (logit[1:] + logit[:-1]) / 2
        slope = slope_at(middle)
        gain = (slope_at(middle + 1e-4) - slope) / 1e-4 / (2 * cells)
        c = fraction(logit)
        mass = c * (1 - c) / (2 * cells)
        # Unknowns alternate: integral, logit. Each end has a row, and each cell two.
        band, right = np.zeros((5, 2 * cells + 2)), np.zeros(2 * cells + 2)
        band[2, 0] = band[3, -2] = 1
        band[3, :-2:2], band[2, 1:-2:2], band[1, 2::2], band[0, 3::2] = -1, -mass[:-1], 1, -mass[1:]
        band[3, 1:-2:2], band[1, 3::2] = -1 - gain, 1 - gain
        right[1:-1:2], right[2:-1:2] = (
            (c[1:] + c[:-1]) / (2 * cells),
            slope / cells - np.diff(logit),
        )
        right[-1] = mean
        try:
            change = solve_banded((1, 2), band[:4], right, check_finite=False)[1::2]
        except np.linalg.LinAlgError:
            return None
        moved = np.abs(fraction(logit + change) - c).max()
        logit = logit + change
        if not np.isfinite(moved):
            return None
        if moved < 1e-7 and abs(np.trapezoid(fraction(logit)) / cells - mean) < 1e-9:
            return logit
    return None
