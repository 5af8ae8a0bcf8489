"""Carries values on the cells' faces with the flow, to second order."""

import numpy as np


def advect(
    values: np.ndarray, known: np.ndarray, along: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """Move `values` (any, x, y) on upright faces by the shifts on upright and on level faces.

    Transposed arguments move values on level faces. Only those marked `known` are drawn on.
    """
    centred = (across[:, 1:] + across[:, :-1]) / 4
    sideways = np.zeros_like(along)
    sideways[1:] = centred
    sideways[:-1] += centred
    sideways[[0, -1]] *= 2
    values = _sweep(values, known, along)
    return _sweep(values.swapaxes(1, 2), known.T, sideways.T).swapaxes(1, 2)


def _sweep(values: np.ndarray, known: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """An upwind step along x, with van Leer's limited slopes."""
    jumps = np.zeros_like(values, shape=(len(values), values.shape[1] + 1, values.shape[2]))
    jumps[:, 1:-1] = (values[:, 1:] - values[:, :-1]) * (known[1:] & known[:-1])
    before, after = jumps[:, :-1], jumps[:, 1:]
    half_slopes = np.maximum(before * after, 0) / (before + after + 1e-300)
    bends = np.zeros_like(jumps)
    bends[:, 1:-1] = half_slopes[:, 1:] - half_slopes[:, :-1]
    forward, backward = np.clip(shift, 0, 1), np.clip(-shift, 0, 1)
    return (
        values
        - forward * (before + (1 - forward) * bends[:, :-1])
        + backward * (after - (1 - backward) * bends[:, 1:])
    )
