"""The answer to a segregation problem."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import xarray as xr

from grainflow.errors import InputError
from grainflow.physics.flow import Flow
from grainflow.segregation.measures import SIZE
from grainflow.uncertainty.result import Result


class Band(NamedTuple):
    """How far such predictions have missed particle simulations."""

    low: xr.DataArray
    high: xr.DataArray
    """Of the result's `outcome`."""

    degree: tuple[float, float]
    rsd: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True, repr=False)
class SegregationResult(Result):
    KIND: ClassVar[str] = "segregation"

    c: xr.DataArray
    """The share of large grains: on z, on (t, z), on (x, z) for a heap or a chute, or on (t, y, x)
    for a plane flow. Sizes that were listed each have their share, along a first dimension."""

    degree: float
    """Of the last profile or field, of a heap's deposit, or of a silo's discharge."""

    rsd: float | None = None
    """The largest relative standard deviation of a size's share between samples of that."""

    degrees: xr.DataArray | None = None
    """Against time, or along a chute."""

    volume: xr.DataArray | None = None
    """For a plane flow: the area of the grains to which each value of `c` belongs."""

    discharge: xr.DataArray | None = None
    """For a plane flow: the shares in what leaves it, against time, with its `volume`."""

    notes: list[str] = field(default_factory=list)
    """Where the closure left its tested range."""

    flow: Flow | None = None
    """That in which the mixture segregates. It is not stored."""

    measured: xr.Dataset | None = None
    timer: Callable[[], float | None] = lambda: None
    spanner: Callable[[], Band | None] = lambda: None

    @cached_property
    def band(self) -> Band | None:
        """It costs three coarser solves. A fit, and a user's own closure, have none."""
        return self.spanner()

    @cached_property
    def time(self) -> float | None:
        """Seconds in which a column does 90% of its segregating. It costs a transient solve."""
        return self.timer()

    @property
    def in_plane(self) -> bool:
        return "z" not in self.c.dims

    @property
    def profile(self) -> xr.DataArray:
        """The steady or last profile; for a heap, the flowing layer halfway down the slope."""
        if self.in_plane:
            raise InputError("A plane flow has no one profile. Take its field from `c`.")
        heap = self.deposit is not None
        later = {name: size // 2 if heap else -1 for name, size in self.c.sizes.items()}
        return self.c.isel({name: later[name] for name in later.keys() & {"t", "x"}})

    @property
    def deposit(self) -> xr.DataArray | None:
        return self.c.isel(z=0, drop=True) if self.settings.get("flow") == "Heap" else None

    @property
    def outcome(self) -> xr.DataArray:
        """What one would measure: the deposit, the discharge or the profile, or else `degrees`."""
        if self.in_plane:
            return self.discharge if self.discharge is not None else self.degrees  # pyright: ignore[reportReturnType]
        return self.profile if self.deposit is None else self.deposit

    def headline(self) -> str:
        if self.parameters or not self.converged:
            return super().headline()
        line, (first, last) = self.outcome, ("at the base", "at the top")
        if self.in_plane and self.discharge is None:
            turns = self.c.coords.get("turns")
            when = (
                f"at t = {line['t'].values[-1]:.3g}"
                if turns is None
                else f"after {turns.values[-1]:.3g} turns"
            )
            return f"The degree goes from {line.values[0]:.3f} to {self.degree:.3f} {when}."
        if self.in_plane:
            first, last = "of the first discharge", "of the last"
        elif self.deposit is not None:
            first, last = "at the feed", "at the far end"
        grains, line = ("The largest", line[-1]) if SIZE in line.dims else ("Large", line)
        start, end = line.values[[0, -1]]
        return f"{grains} grains make up {start:.1%} {first} and {end:.1%} {last}."

    def remarks(self) -> list[str]:
        if not (self.converged and self.sound):
            return self.notes
        remarks = [
            f"Degree of segregation: {self.degree:.3f} (0 is an even mixture, 1 is pure layers)."
        ]
        if self.rsd is not None:
            remarks.append(f"Between samples, a size's share has an RSD of up to {self.rsd:.1%}.")
        if band := self.band:
            spans = [f"a degree of {band.degree[0]:.2f} to {band.degree[1]:.2f}"]
            spans += [f"an RSD of {band.rsd[0]:.1%} to {band.rsd[1]:.1%}"] if band.rsd else []
            remarks.append(f"As far as this model misses particles, expect {', and '.join(spans)}.")
        if self.time is not None:
            remarks.append(f"90% of the change to the steady state takes {self.time:.3g} s.")
        if self.in_plane:
            remarks.append("The flow does not feel the composition: it is the one that was given.")
        return remarks + self.notes
