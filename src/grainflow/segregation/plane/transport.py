"""Carries a mixture through a plane flow, and keeps a few frames of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grainflow.data.lattice import Lattice
from grainflow.errors import InputError
from grainflow.physics.closures import Closure
from grainflow.physics.mixture import (
    Blend,
    Local,
    Mixture,
    even_shares,
    mean_diameter,
)
from grainflow.progress import Progress, Watcher
from grainflow.segregation.measures import degree_of
from grainflow.segregation.plane.motion import Motion, Steady, Unsteady
from grainflow.segregation.plane.source import PlaneFlow
from grainflow.solvers.parcels import exchange, neighbours
from grainflow.tuning import TUNING

_TUNING = TUNING.parcels
MAX_STEPS = 200_000


class Carried(NamedTuple):
    times: np.ndarray
    lattice: Lattice
    amounts: np.ndarray
    """(sizes, t, y, x): the area that each size has at each point."""

    degrees: np.ndarray
    parcel_area: float
    discharged: np.ndarray
    """(sizes, n): the shares in each parcel that left, in their order."""

    left_at: np.ndarray


@dataclass(frozen=True)
class Transport:
    flow: PlaneFlow
    mixture: Mixture | Blend
    start: Callable[[np.ndarray], np.ndarray]
    """The shares, (sizes, n), at places, (2, n)."""

    duration: float

    def local(self, shares: np.ndarray, pressure: np.ndarray, shear_rate: np.ndarray) -> Local:
        """Grains sink along gravity, whose weight stands for the pressure's gradient."""
        weight = self.flow.weight
        pressure = np.maximum(pressure, _TUNING.least_load * weight * mean_diameter(self.mixture))
        shear_rate = np.maximum(shear_rate, np.finfo(np.float32).tiny)
        return Local(self.mixture, self.mixture.c_of(shares), shear_rate, pressure, 0.0, -weight)

    def evenly_mixed(self) -> Local:
        """Wherever the grains flow, at any time."""
        pressure, rate = self.flow.values[self.flow.inside][:, 2:].T
        flowing = np.flatnonzero(rate >= self._creeping)
        flowing = flowing[:: 1 + len(flowing) // _TUNING.parcels[1]]
        shares = even_shares(self.mixture, len(flowing))
        return self.local(shares, pressure[flowing], rate[flowing])

    def run(self, closure: Closure, coarseness: int = 1, watch: Watcher | None = None) -> Carried:
        flow, (fewest, most) = self.flow, _TUNING.parcels
        spacing = _TUNING.spacing * mean_diameter(self.mixture)
        closest, widest = ((flow.area(0) / count) ** 0.5 for count in (most, fewest))
        spacing = coarseness * min(max(spacing, closest), widest)
        motion: Motion = (Unsteady if len(flow.times) > 1 else Steady)(flow, spacing)
        per_frame = self._steps_per_frame(closure, spacing)
        step, times = self.duration / _TUNING.frames / per_frame, self._times()
        extent = np.diff(flow.lattice.edges).max()
        shown = flow.lattice.with_step(max(_TUNING.shown * spacing, extent / _TUNING.most_shown))
        places = motion.places
        shares, frames, degrees, gone = np.array(self.start(places), float), [], [], []
        for frame, time in enumerate(times):
            frames.append(shown.deposit(shares * spacing**2, places))
            degrees.append(degree_of(shares, np.ones(shares.shape[1])) if shares.size else 0.0)
            self._refuse_inflow(
                time, shares.shape[1] * spacing**2, motion.places.shape[1] * spacing**2
            )
            for number in range(per_frame * (frame < _TUNING.frames) * bool(shares.size)):
                now = time + number * step
                self._exchange(
                    closure,
                    shares,
                    places,
                    motion.state(places, now),
                    spacing,
                    step,
                    frame * per_frame + number,
                )
                places, left = motion.move(places, now, step)
                if left.any():
                    gone.append(np.vstack([shares[:, left], np.full(left.sum(), now + step)]))
                    places, shares = places[:, ~left], shares[:, ~left]
                if not shares.size:
                    break
            if watch:
                watch(Progress(frame, _TUNING.frames, {"degree": degrees[-1]}))
        out = np.hstack([np.zeros((len(shares) + 1, 0)), *gone])
        return Carried(
            times, shown, np.stack(frames, 1), np.array(degrees), spacing**2, out[:-1], out[-1]
        )

    def _times(self) -> np.ndarray:
        return self.flow.times[0] + np.linspace(0, self.duration, _TUNING.frames + 1)

    def _exchange(
        self,
        closure: Closure,
        shares: np.ndarray,
        places: np.ndarray,
        state: np.ndarray,
        spacing: float,
        step: float,
        number: int,
    ) -> None:
        """Along gravity, and then across it."""

        def rates(
            between: np.ndarray, faces: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            at = self.local(between, *state[:, faces].mean(1))
            return *closure.drifts(at), closure.diffusivity(at)

        x, y = self.flow.up
        up, across = np.array([[x, y], [y, -x]]) @ places
        for drifting, axes in (True, (up, across)), (False, (across, up)):
            faces = neighbours(*axes, spacing, number)
            slow = (state[1] < self._creeping)[faces].all(0)
            steps = step * np.where(slow, _TUNING.seldom * (number % _TUNING.seldom == 0), 1)
            exchange(shares, faces[:, steps > 0], rates, spacing, steps[steps > 0], drifting)

    @cached_property
    def _creeping(self) -> float:
        """The shear rate below which grains hardly flow."""
        rate = self.flow.values[self.flow.inside][:, 3]
        return _TUNING.flowing * float(np.quantile(rate, _TUNING.fast))

    def _steps_per_frame(self, closure: Closure, spacing: float) -> int:
        """Short enough for the exchange between parcels, and for their turning and stretching."""
        at, lattice = self.evenly_mixed(), self.flow.lattice
        pairs, field = closure.drifts(at)
        speed = closure.diffusivity(at) / spacing + np.abs(pairs).max() * np.abs(field)
        velocity = self.flow.values[..., :2]
        turning = np.linalg.norm(
            np.gradient(velocity, lattice.y, lattice.x, axis=(1, 2)), axis=(0, -1)
        )
        rates = 2 * speed / spacing, turning[self.flow.inside] / _TUNING.turn
        steps = self.duration * max(np.quantile(rate, _TUNING.fast) for rate in rates)
        if not steps <= MAX_STEPS:
            raise InputError(
                f"That takes {steps:.3g} steps, and the limit is {MAX_STEPS:,}. Lower --until or "
                "--turns, and check the units of the sizes."
            )
        return int(steps // _TUNING.frames) + 1

    def _refuse_inflow(self, time: float, followed: float, at_first: float) -> None:
        flow = self.flow
        filled = flow.area(int(np.abs(flow.times - time).argmin()))
        if len(flow.times) > 1 and filled - followed > _TUNING.inflow * at_first:
            raise InputError(
                f"By t = {time:.3g} the grains of --flow fill far more than those of its first "
                "frame, so others enter it. Lower --until, or use a flow that starts in view."
            )
