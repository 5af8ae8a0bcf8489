"""The flux of each size between two neighbouring cells, as swaps of one size for another."""

import numpy as np

_LEAST = 1e-300


def fitted_conductance(speed: np.ndarray, conductance: np.ndarray) -> np.ndarray:
    """K = (|v| / 2) / tanh(|v| / 2G). It is G = D / h in slow drift, and never under |v| / 2."""
    half = np.abs(speed) / 2 + 1e-8 * conductance + _LEAST
    return half / np.tanh(half / (conductance + _LEAST))


def exchange_flux(
    below: np.ndarray,
    above: np.ndarray,
    pairs: np.ndarray,
    field: np.ndarray,
    conductance: np.ndarray,
) -> np.ndarray:
    """Upward, as (sizes, faces), between cells with these shares. Size i drifts at v = pairs field.

        F_i = sum_j (K_ij + v_ij / 2) c_i,below c_j,above - (K_ij - v_ij / 2) c_i,above c_j,below

    The fluxes add up to zero, and none takes from a cell what it does not hold. The scheme is of
    second order, and exact for a steady front however thin.
    """
    flux = np.zeros(below.shape)
    for size in range(1, len(pairs)):
        drift = pairs[size, :size, None] * field
        rising, sinking = below[size] * above[:size], above[size] * below[:size]
        swapped = fitted_conductance(drift, conductance) * (rising - sinking)
        swapped += drift / 2 * (rising + sinking)
        flux[size] += swapped.sum(0)
        flux[:size] -= swapped
    return flux
