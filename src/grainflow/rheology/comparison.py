"""Where fitted friction curves differ by more than their errors."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import xarray as xr

from grainflow.rheology.result.curve import CURVE
from grainflow.rheology.result.result import RheologyResult

_POINTS = 200


@dataclass(frozen=True)
class Difference:
    """Between two curves, over the I that both sets of data reach."""

    first: str
    second: str
    gap: xr.Dataset
    """On I, which is empty if they share none: `mu` of the second less that of the `first`, and
    its 95% `half_width`."""

    same_data: bool

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """Those of I in which the gap passes its half-width."""
        mu, inertial = self.gap["mu"].values, self.gap["I"].values
        side = np.sign(mu) * (np.abs(mu) > self.gap["half_width"].values)
        spans = np.split(np.arange(len(side)), np.flatnonzero(np.diff(side)) + 1)
        return [(*inertial[span[[0, -1]]].tolist(),) for span in spans if side[span].any()]

    def __str__(self) -> str:
        pair, inertial = f"{self.first} and {self.second}", self.gap["I"].values
        if not len(inertial):
            return f"{pair} share no range of I, so they cannot be compared."
        shared = f"I = {inertial[0]:.2g} to {inertial[-1]:.2g}"
        if self.ranges:
            parts = " and ".join(self._describe(*span) for span in self.ranges)
            found = f"{pair} differ: {self.second} is {parts}. Both are measured for {shared}."
        else:
            hidden = float(np.median(self.gap["half_width"] / self.gap["first"]))
            found = (
                f"{pair} agree within their errors for {shared}, where both are measured. "
                f"A gap of about {hidden:.1%} would show."
            )
        return found + " They are of the same data, so their errors are shared." * self.same_data

    def _describe(self, low: float, high: float) -> str:
        share = (self.gap["mu"] / self.gap["first"]).sel(I=slice(low, high)).values
        side = "higher" if share[0] > 0 else "lower"
        return f"up to {np.abs(share).max():.1%} {side} for I = {low:.2g} to {high:.2g}"


@dataclass(frozen=True, repr=False)
class Comparison:
    results: dict[str, RheologyResult]
    """By their labels."""

    @property
    def differences(self) -> list[Difference]:
        """One for each pair."""
        return [self._subtract(*pair) for pair in combinations(self.results, 2)]

    def _subtract(self, *labels: str) -> Difference:
        """The errors are taken as independent: half-width^2 = first's^2 + second's^2."""
        first, second = both = [self.results[label] for label in labels]
        low = max(first.visited[0], second.visited[0], CURVE[1])
        high = min(first.visited[1], second.visited[1], CURVE[-1])
        inertial = np.geomspace(low, high, _POINTS) if low < high else np.empty(0)
        (mu, top), (other, other_top) = (
            [np.interp(inertial, one.curve["I"], one.curve[name]) for name in ("mu", "high")]
            for one in both
        )
        columns = {"first": mu, "mu": other - mu}
        columns["half_width"] = np.hypot(top - mu, other_top - other)
        gap = xr.Dataset({name: ("I", values) for name, values in columns.items()}, {"I": inertial})
        same_data = first.input_hash is not None and first.input_hash == second.input_hash
        return Difference(labels[0], labels[1], gap, same_data)

    def __repr__(self) -> str:
        return "\n".join(map(str, self.differences))
