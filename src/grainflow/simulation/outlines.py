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
    """Where the grains would end if their thin tip were swept back into a layer this thick.

        front = min over x of (x + A(x) / thickness),    A(x) = the area beyond x

    A(x) only grows while grains move forward, so the front never retreats. The last place of this
    thickness would: a tip thinner than a cell is beaded, and its beads rise and sink.
    """
    depths = fill.sum(1, dtype=float)
    thick = np.flatnonzero(depths >= thickness)
    if not len(thick):
        return np.nan
    beyond = np.append(depths[::-1].cumsum()[::-1], 0)
    return float((np.arange(len(beyond)) + beyond / thickness)[thick[0] :].min())
