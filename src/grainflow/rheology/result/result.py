"""The answer to a fit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from grainflow.errors import InputError
from grainflow.physics.flow import Flow
from grainflow.physics.laws import Law, known_laws
from grainflow.physics.laws.base import tabulate_law
from grainflow.rheology.budget.sources import ErrorPart
from grainflow.rheology.checks.rivals import Rival
from grainflow.rheology.result.reconstruction import FittedFlow
from grainflow.rheology.result.runs import FittedRun
from grainflow.uncertainty.result import Result


@dataclass(frozen=True, kw_only=True, repr=False)
class RheologyResult(Result):
    KIND: ClassVar[str] = "rheology"

    law_name: str
    curve: xr.Dataset
    visited: tuple[float, float]
    """The range of I that the data cover: for a flow, the 2nd to the 98th percentile."""

    rivals: list[Rival]
    ill_posed_share: float
    """Of the flowing grains, or of the points."""

    budget: list[ErrorPart]
    """The sources of error, largest first."""

    assumptions: list[str] = field(default_factory=list)
    runs: list[FittedRun] = field(default_factory=list)
    points: xr.Dataset | None = None
    """The (I, mu) that the fit was made to, or a flow's friction in bins of I, with its error."""

    fixed_I0: xr.Dataset | None = None
    """The other parameters with their intervals, had I0 been fixed at each of several values."""

    profiles: xr.Dataset | None = None
    """Some of the first run's measured velocities, beside the fitted ones."""

    @cached_property
    def law(self) -> Law:
        """The fitted law. One of the user's own is its tabulated curve."""
        if self.law_name in known_laws():
            return known_laws()[self.law_name]().at(self.values)
        return tabulate_law(self.curve["I"].values, self.curve["mu"].values)

    @cached_property
    def fields(self) -> xr.Dataset:
        """The first run's fields, on its own points and in its own units."""
        return self.fields_of(0)

    def fields_of(self, run: int) -> xr.Dataset:
        if run not in self._tables:
            found = self._run(run)
            self._tables.clear()
            self._tables[run] = found.reconstruction.tabulate(
                found.grains, self.law, found.unit_names
            )
        return self._tables[run]

    @cached_property
    def _tables(self) -> dict[int, xr.Dataset]:
        """The last run's that was asked for, since figures ask again."""
        return {}

    def evaluate(
        self, x: ArrayLike, y: ArrayLike, t: ArrayLike, run: int = 0
    ) -> dict[str, np.ndarray]:
        """The fields at any points, which broadcast. Outside the grains they are extrapolated."""
        found = FittedFlow(self._run(run).reconstruction, self.law).evaluate(x, y, t)
        return {name: values for name, values in found.items() if name != "grains"}

    @property
    def flow(self) -> Flow:
        """The first run's."""
        return self.flow_of(0)

    def flow_of(self, run: int) -> Flow:
        return FittedFlow(self._run(run).reconstruction, self.law)

    @property
    def first_field(self) -> int | None:
        """The first run that is no steady layer, which the maps and `profiles` show."""
        return next((index for index, run in enumerate(self.runs) if not run.is_layer), None)

    def _run(self, index: int) -> FittedRun:
        if index >= len(self.runs):
            raise InputError(
                f"This result holds {len(self.runs)} flows, so run {index} has no fields."
            )
        return self.runs[index]

    def remarks(self) -> list[str]:
        if not self.sound:
            return []
        alike = [rival.law for rival in self.rivals if rival.consistent]
        unlike = [rival.law for rival in self.rivals if not rival.consistent]
        remarks = [
            f"The curve is measured for I = {self.visited[0]:.2g} to {self.visited[1]:.2g}, "
            "and extrapolated beyond.",
            f"The fitted law is ill-posed in {self.ill_posed_share:.0%} of the "
            f"{'flow' if self.runs else 'points'}.",
        ]
        if len(alike) > 1:
            remarks.append(f"These data cannot tell apart the laws: {', '.join(alike)}.")
        if unlike:
            remarks.append(f"They rule out: {', '.join(unlike)}.")
        if self.runs and self.budget:
            parts = (f"{part.meaning} {part.curve:.1%}" for part in self.budget[:3])
            remarks.append(f"The curve's largest errors: {'; '.join(parts)}.")
        return remarks + self.assumptions
