"""The steady column as a boundary-value problem in the logits of c, smooth even at a front.

Each size but the smallest has the logit ln(c_i / c_1), whose slope is (w_i - w_1) / D.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_banded

from grainflow.apparatus.layers import Layer
from grainflow.arrays import Array, namespace
from grainflow.errors import ConvergenceError, InputError
from grainflow.physics.closures import Closure
from grainflow.physics.mixture import extreme_shares

ROWS = 1000
MAX_PECLET = 20_000
_NUDGE, _MOST_STEPS, _TRACE = 1e-4, 15, 1e-12


def fraction(logit: Array) -> Array:
    return 0.5 + 0.5 * namespace(logit).tanh(logit / 2)


def shares_of(logits: Array) -> Array:
    """(sizes, ...), from the logits, which are (sizes - 1, ...)."""
    xp = namespace(logits)
    every = xp.concatenate([0 * logits[:1], logits])
    weights = xp.exp(every - every.max(0))
    return weights / weights.sum(0)


def even_logits(layer: Layer) -> np.ndarray:
    logarithms = np.log(np.maximum(layer.mixture.fractions, _TRACE))
    return logarithms[1:] - logarithms[0]


def steepness(layer: Layer, closure: Closure, shares: Array, height: Array) -> Array:
    """The logits' slopes at which segregation and diffusion cancel, per layer height."""
    at = layer.mixed(shares, height * layer.height)
    pairs, field = closure.drifts(at)
    gaining = namespace(shares).tensordot(pairs[1:] - pairs[0], shares, 1)
    return layer.height * gaining * field / closure.diffusivity(at)


def peclet(layer: Layer, closure: Closure) -> float:
    """How many fronts' widths the layer holds, leaving aside the singular top of a free surface."""
    large, height = np.meshgrid([0.02, 0.5, 0.98], np.linspace(0.05, 0.95, 10))
    shares = extreme_shares(layer.mixture, large)
    return float(np.abs(steepness(layer, closure, shares, height)).max())


def refuse_too_steep(layer: Layer, closure: Closure) -> None:
    if not (found := peclet(layer, closure)) <= MAX_PECLET:
        raise InputError(
            f"Segregation outweighs diffusion {found:.3g} times over this layer, and the limit is "
            f"{MAX_PECLET:,}. Check the units of the height and the diameters."
        )


def steady_profile(layer: Layer, closure: Closure) -> np.ndarray:
    """c at evenly spaced heights, base and top included. Their count less one divides by `ROWS`."""
    refuse_too_steep(layer, closure)
    means, cells = layer.mixture.fractions, ROWS * max(3, int(peclet(layer, closure) / 100) + 1)
    if means.max() == 1:
        return layer.mixture.c_of(np.outer(means, np.ones(cells + 1)))
    middles, even = (np.arange(cells) + 0.5) / cells, even_logits(layer)
    # Continuation in the strength of segregation, which one step usually spans.
    logits, reached, stride = np.outer(even, np.ones(cells + 1)), 0.0, 1.0
    while reached < 1:
        strength = min(1.0, reached + stride)
        found = _newton(
            lambda logits, k=strength: k * steepness(layer, closure, shares_of(logits), middles),
            logits,
            shares_of(even)[1:],
        )
        if found is not None:
            logits, reached, stride = found, strength, 2 * stride
        elif (stride := stride / 4) < 1e-6:
            raise ConvergenceError("No steady profile was found. Use --until to follow it in time.")
    return layer.mixture.c_of(shares_of(logits))


def _newton(
    slopes_at: Callable[[np.ndarray], np.ndarray], logits: np.ndarray, means: np.ndarray
) -> np.ndarray | None:
    """The midpoint rule for the logits, beside the running integrals of c, which end at `means`.

    With those integrals as unknowns the system is banded, and pivoting keeps it stable whichever
    way errors grow.
    """
    free, cells = len(logits), logits.shape[1] - 1
    one = np.eye(free)[..., None]
    for _ in range(_MOST_STEPS):
        middle = (logits[:, 1:] + logits[:, :-1]) / 2
        slopes, c = slopes_at(middle), shares_of(logits)[1:]
        nudged = np.stack([slopes_at(middle + _NUDGE * along) for along in one], axis=1)
        gain = (nudged - slopes[:, None]) / _NUDGE / (2 * cells)
        mass = c[:, None] * (one - c) / (2 * cells)
        # A cell's rows are its integrals' and its logits', in those of its two ends.
        blocks = np.zeros((2, free, 4, free, cells))
        blocks[0, :, 0], blocks[0, :, 1] = -one, -mass[..., :-1]
        blocks[0, :, 2], blocks[0, :, 3] = one, -mass[..., 1:]
        blocks[1, :, 1], blocks[1, :, 3] = -one - gain, one - gain
        right = np.vstack([(c[:, 1:] + c[:, :-1]) / (2 * cells), slopes / cells - np.diff(logits)])
        try:
            change = _solve_chain(blocks.reshape(2 * free, 4 * free, cells), right, means)[free:]
        except np.linalg.LinAlgError:
            return None
        logits = logits + change
        if not np.isfinite(change).all():
            return None
        moved = shares_of(logits)[1:]
        kept = np.abs(np.trapezoid(moved) / cells - means).max() < 1e-9
        if np.abs(moved - c).max() < 1e-7 and kept:
            return logits
    return None


def _solve_chain(blocks: np.ndarray, right: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The unknowns at each node, whose first few are 0 at the base and `means` at the top."""
    width, cells, free = len(blocks), blocks.shape[2], len(means)
    reach = width + free - 1
    band = np.zeros((2 * reach + 1, (cells + 1) * width))
    for row, column in np.argwhere(blocks.any(2)).tolist():
        band[reach + free + row - column, column::width][:cells] = blocks[row, column]
    band[reach, :free] = band[reach + free, -width:-free] = 1
    known = np.concatenate([0 * means, right.T.ravel(), means])
    return solve_banded((reach, reach), band, known, check_finite=False).reshape(-1, width).T
