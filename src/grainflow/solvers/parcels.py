"""Segregation in a plane flow, on parcels of equal area that move with it.

Carrying them smears nothing, and what one loses its neighbour gains, so each size is conserved.
"""

from collections.abc import Callable

import numpy as np

from grainflow.solvers.exchange import exchange_flux
from grainflow.tuning import TUNING

type Rates = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From the shares at some faces and the parcels on their two sides, which are (2, faces): the
pairs and the field of `Closure.drifts`, and the diffusivity."""

_TUNING = TUNING.parcels
_GOLDEN = (5**0.5 - 1) / 2


def runge_kutta(
    velocity: Callable[[np.ndarray, float], np.ndarray], places: np.ndarray, t: float, step: float
) -> np.ndarray:
    """The displacement of `places`, (2, n), in one step of the classical fourth-order method."""
    first = velocity(places, t)
    second = velocity(places + step / 2 * first, t + step / 2)
    third = velocity(places + step / 2 * second, t + step / 2)
    return step / 6 * (first + 2 * second + 2 * third + velocity(places + step * third, t + step))


def neighbours(along: np.ndarray, across: np.ndarray, spacing: float, number: int) -> np.ndarray:
    """(2, faces): parcels that follow one another `along` strips one `spacing` wide.

    Each strip is then a column of equal cells. The strips shift with the `number` of the step.
    """
    strip = np.floor(across / spacing + number * _GOLDEN)
    place = along / spacing
    place = place + strip * (np.ptp(place) + 2 * _TUNING.reach)
    order = np.argsort(place)
    return np.array([order[:-1], order[1:]])[:, np.diff(place[order]) < _TUNING.reach]


def exchange(
    shares: np.ndarray,
    faces: np.ndarray,
    rates: Rates,
    spacing: float,
    step: np.ndarray,
    drifting: bool,
) -> None:
    """One explicit `step` across each of the `faces`, in place. Sizes part if `drifting`."""
    below, above = shares[:, faces[0]], shares[:, faces[1]]
    pairs, field, diffusivity = rates((below + above) / 2, faces)
    conductance = diffusivity / spacing / _TUNING.staggering
    # Each of a parcel's two faces may take half of it. Only the very top would ask for more.
    courant = (conductance + drifting * np.abs(pairs).max() * np.abs(field)) * step / spacing
    share = step / spacing / np.maximum(2 * courant, 1)
    if drifting:
        moved = share * exchange_flux(below, above, pairs, field, conductance)
    else:
        moved = share * conductance * (below - above)
    shares[:, faces[0]] -= moved
    shares[:, faces[1]] += moved
