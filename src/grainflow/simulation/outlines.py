"""The shape of the grains, from their share of each cell. Arrays are [x, y], lengths in cells."""

import numpy as np
from contourpy import contour_generator


def outline_of(fill: np.ndarray) -> np.ndarray:
    """Points (x, y) in order along the free surface, from left to right. Specks are left out."""
    smooth = np.pad(fill, 1, mode="edge")  # unsmoothed, the contour ripples from cell to cell
    smooth = (smooth[:-2] + 2 * smooth[1:-1] + smooth[2:]) / 4
    smooth = (smooth[:, :-2] + 2 * smooth[:, 1:-1] + smooth[:, 2:]) / 4
    lines = [np.asarray(line) + 0.5 for line in contour_generator(z=smooth.T).lines(0.5)]
    lines = [line for line in lines if len(line) > 4 and (line[0] != line[-1]).any()]
    rightward = [line if line[0, 0] <= line[-1, 0] else line[::-1] for line in lines]
    return np.vstack([np.zeros((0, 2)), *sorted(rightward, key=lambda line: line[0, 0])]).T


def front_of(fill: np.ndarray, thickness: float) -> float:
    """The last x at which the grains are this thick."""
    depths = np.pad(fill.sum(1, dtype=float), (0, 1))
    thick = np.flatnonzero(depths >= thickness)
    if not len(thick):
        return np.nan
    last = thick[-1]
    return float(last + 0.5 + (depths[last] - thickness) / (depths[last] - depths[last + 1]))
