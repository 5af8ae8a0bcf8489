"""Data reduced to what they say about the friction curve, whatever its formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag

from grainflow.arrays import Array
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.laws import Law
from grainflow.physics.parameters import Parameter
from grainflow.uncertainty.estimate import Estimate, best_fit, estimate


@dataclass(frozen=True)
class Evidence:
    """Residuals = offset + on_curve . mu(inertial) + the sum of column * value over `extras`."""

    inertial: np.ndarray
    on_curve: Array
    offset: np.ndarray
    blocks: np.ndarray | None = None
    extras: Mapping[str, tuple[Parameter, np.ndarray]] = field(default_factory=dict)
    systematic: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The change in the residuals from one standard deviation of each named error."""

    def residuals(self, law: Law, values: Mapping[str, float]) -> np.ndarray:
        beside = sum(values[name] * column for name, (_, column) in self.extras.items())
        return self.offset + self.on_curve @ np.asarray(law.at(values)(self.inertial)) + beside

    def coordinates(self, law: Law) -> Coordinates:
        return Coordinates.of(law, **{name: given for name, (given, _) in self.extras.items()})

    def best_fit(self, law: Law, near: Mapping[str, float] | None = None) -> dict[str, float]:
        return best_fit(lambda values: self.residuals(law, values), self.coordinates(law), near)

    def estimate(self, law: Law, near: Mapping[str, float] | None = None) -> Estimate:
        return estimate(
            lambda values: self.residuals(law, values),
            self.coordinates(law),
            near,
            self.blocks,
            lambda _: list(self.systematic.values()),
        )


def pooled(runs: Sequence[Evidence], private: str) -> Evidence:
    """The evidence of several runs. Each keeps its own copy of the extra named `private`."""
    first = runs[0]
    own = np.asarray(block_diag(*(run.extras[private][1] for run in runs)))
    extras = {
        name: (given, np.concatenate([run.extras[name][1] for run in runs]))
        for name, (given, _) in first.extras.items()
    }
    for index, column in enumerate(own):
        extras[f"{private}_{index}" if index else private] = first.extras[private][0], column
    labels = [np.asarray(run.blocks) * len(runs) + index for index, run in enumerate(runs)]
    return Evidence(
        first.inertial,
        np.vstack([run.on_curve for run in runs]),
        np.concatenate([run.offset for run in runs]),
        np.concatenate(labels),
        extras,
        {name: np.concatenate([run.systematic[name] for run in runs]) for name in first.systematic},
    )
