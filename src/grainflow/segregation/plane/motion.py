"""How parcels move: round closed streamlines in a steady flow, and frame by frame otherwise."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from grainflow.data.lattice import Lattice
from grainflow.errors import InputError
from grainflow.segregation.plane.source import PlaneFlow
from grainflow.solvers.parcels import runge_kutta
from grainflow.tuning import TUNING

_TUNING = TUNING.parcels


class Moved(NamedTuple):
    places: np.ndarray
    left: np.ndarray
    """Which parcels have left the flow."""


class Motion(Protocol):
    places: np.ndarray
    """(2, n): of the parcels at the start."""

    def state(self, places: np.ndarray, t: float) -> np.ndarray:
        """Rows of the pressure and the shear rate."""
        ...

    def move(self, places: np.ndarray, t: float, step: float) -> Moved: ...


class Unsteady:
    def __init__(self, flow: PlaneFlow, spacing: float) -> None:
        self.flow, every = flow, flow.lattice.seeds(spacing)
        self.places = every[:, flow.lattice.sample(1.0 * flow.inside[0, ..., None], every)[0] > 0.5]
        speeds = np.hypot(*flow.values[flow.inside][:, :2].T)
        self._leaving = _TUNING.leaving * np.quantile(speeds, TUNING.observing.speed_quantile)

    def _values(self, places: np.ndarray, t: float) -> np.ndarray:
        times, lattice = self.flow.times, self.flow.lattice
        at = float(np.interp(t, times, np.arange(len(times))))
        frame = min(int(at), len(times) - 2)
        before, after = (lattice.sample(self.flow.values[frame + k], places) for k in (0, 1))
        return before + (at - frame) * (after - before)

    def state(self, places: np.ndarray, t: float) -> np.ndarray:
        return self._values(places, t)[2:]

    def move(self, places: np.ndarray, t: float, step: float) -> Moved:
        """Those that only graze an edge of the grid have met a wall there."""
        shift = runge_kutta(lambda at, time: self._values(at, time)[:2], places, t, step)
        edges = self.flow.lattice.edges
        held = np.clip(places + shift, edges[:, :1], edges[:, 1:])
        outward = (np.abs(shift) * (held != places + shift)).max(0)
        least = np.maximum(_TUNING.grazing * np.hypot(*shift), self._leaving * step)
        return Moved(held, outward > least)


class Steady:
    """A measured flow is not quite closed, and in ten turns would lose its grains. So parcels keep
    to the level lines of the stream function that is nearest to it."""

    def __init__(self, flow: PlaneFlow, spacing: float) -> None:
        self.lattice, self._values, inside = flow.lattice, flow.values[0], flow.inside[0]
        stream = _stream_function(flow)
        beside = np.asarray(ndimage.binary_dilation(inside), bool) & ~inside
        beside[[0, -1]] |= inside[[0, -1]]
        beside[:, [0, -1]] |= inside[:, [0, -1]]
        sign = 1 if stream[inside].mean() > stream[beside].mean() else -1
        every = self.lattice.seeds(spacing)
        level, among = self.lattice.sample(np.dstack([stream, inside]), every)
        at_rest = not np.ptp(stream[inside])
        closed = (among > _TUNING.among) & (sign * level > (sign * stream[beside]).max())
        closed = among > 0.5 if at_rest else closed
        if closed.sum() < _TUNING.least_closed * (among > 0.5).sum():
            raise InputError(
                "--flow is a single field whose streamlines do not close, so grains enter it. For "
                "a chute give --slope and --length, and for a heap --feed-rate."
            )
        self.places, self._levels = every[:, closed], level[closed]
        dy, dx = np.gradient(stream, self.lattice.y, self.lattice.x, edge_order=2)
        self._velocity = np.dstack([dy, -dx])
        steepness = dx**2 + dy**2
        steepness += _TUNING.stagnant**2 * steepness[inside].mean() + np.finfo(float).tiny
        self._guide = np.dstack([stream, dx / steepness, dy / steepness])
        self._fine, self._shifts = self.lattice.with_step(self.lattice.steps.min() / 2), {}

    def state(self, places: np.ndarray, t: float) -> np.ndarray:
        return self.lattice.sample(self._values[..., 2:], places)

    def move(self, places: np.ndarray, t: float, step: float) -> Moved:
        """Every step is the same, so the displacements are found once, on a grid."""
        if step not in self._shifts:
            start = self._fine.places
            shift = runge_kutta(
                lambda at, _: self.lattice.sample(self._velocity, at), start, t, step
            )
            self._shifts[step] = shift.T.reshape(len(self._fine.y), -1, 2).copy()
        places = places + self._fine.sample(self._shifts[step], places)
        level, *back = self.lattice.sample(self._guide, places)
        return Moved(places + (self._levels - level) * np.array(back), np.zeros(len(level), bool))


def _stream_function(flow: PlaneFlow) -> np.ndarray:
    """The psi, (y, x), with the least squares of dpsi/dy - u and dpsi/dx + v among the grains."""
    lattice: Lattice = flow.lattice
    u, v = np.moveaxis(flow.values[0, ..., :2], -1, 0)
    weight, (rows, columns) = np.where(flow.inside[0], 1, _TUNING.beyond), u.shape
    dx, dy = lattice.steps.ravel()

    def differences(count: int) -> sparse.dia_array:
        return sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(count - 1, count))  # pyright: ignore[reportArgumentType]

    up = sparse.kron(differences(rows) / dy, sparse.eye_array(columns))
    along = sparse.kron(sparse.eye_array(rows), differences(columns) / dx)
    wanted = np.append((u[1:] + u[:-1]) / 2, -(v[:, 1:] + v[:, :-1]) / 2)
    weights = np.append(
        np.minimum(weight[1:], weight[:-1]), np.minimum(weight[:, 1:], weight[:, :-1])
    )
    slopes = sparse.csc_array(sparse.vstack([up, along]).multiply(weights[:, None]))[:, 1:]
    found = spsolve(sparse.csc_array(slopes.T @ slopes), slopes.T @ (weights * wanted))
    return np.append(0, np.asarray(found)).reshape(u.shape)
