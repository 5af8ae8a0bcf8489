"""The answer to a segregation problem."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import xarray as xr

from grainflow.physics.flow import Flow
from grainflow.uncertainty.result import Result


def degree_of(c: np.ndarray, mean: float) -> np.ndarray:
    """Danckwerts's intensity of segregation along the last axis: 0 if even, 1 if in pure layers."""
    variance = np.trapezoid((c - mean) ** 2, axis=-1) / (c.shape[-1] - 1)
    return variance / (mean * (1 - mean)) if 0 < mean < 1 else 0 * variance


@dataclass(frozen=True, kw_only=True, repr=False)
class SegregationResult(Result):
    KIND: ClassVar[str] = "segregation"

    c: xr.DataArray
    """The share of large grains: on z, on (t, z), or on (x, z) for a heap."""

    degree: float
    """Of the last profile, or of a heap's deposit."""

    notes: list[str] = field(default_factory=list)
    """Where the closure left its tested range."""

    flow: Flow | None = None
    """That in which the mixture segregates. It is not stored."""

    measured: xr.Dataset | None = None
    timer: Callable[[], float | None] = lambda: None

    @cached_property
    def time(self) -> float | None:
        """Seconds in which a column does 90% of its segregating. It costs a transient solve."""
        return self.timer()

    @property
    def profile(self) -> xr.DataArray:
        """The steady or last profile; for a heap, the flowing layer halfway down the slope."""
        return (
            self.c if self.c.ndim == 1 else self.c[-1 if "t" in self.c.dims else len(self.c) // 2]
        )

    @property
    def deposit(self) -> xr.DataArray | None:
        return self.c.isel(z=0, drop=True) if "x" in self.c.dims else None

    def headline(self) -> str:
        if self.parameters or not self.converged:
            return super().headline()
        line, first, last = self.profile, "base", "top"
        if self.deposit is not None:
            line, first, last = self.deposit, "feed", "far end"
        start, end = line.values[[0, -1]]
        return f"Large grains make up {start:.1%} at the {first} and {end:.1%} at the {last}."

    def remarks(self) -> list[str]:
        if not (self.converged and self.sound):
            return self.notes
        remarks = [
            f"Degree of segregation: {self.degree:.3f} (0 is an even mixture, 1 is pure layers)."
        ]
        if self.time is not None:
            remarks.append(f"90% of the change to the steady state takes {self.time:.3g} s.")
        return remarks + self.notes
