"""The points of each training step."""

from typing import NamedTuple

import numpy as np

from grainflow.apparatus.constraints import Constraints
from grainflow.arrays import Array, single
from grainflow.data.noise import GAUSS_OFFSET
from grainflow.data.observations import Observations
from grainflow.physics.fields import length
from grainflow.tuning import TUNING

_TUNING = TUNING.network


class Batch(NamedTuple):
    collocation: Array
    """(3, n): where the equations are tested."""

    collocation_weight: Array
    """(n,)"""

    quadrature: Array
    """(3, k, m): for each of m vectors, the k points whose mean velocity it measured."""

    velocity: Array
    """(2, m)"""

    deviation: Array
    vector_weight: Array
    """These two are (m,)."""

    constraints: Constraints
    learns_law: Array


class Batches:
    """Importance sampling. The errors are where grains move, so a point's chance of being drawn is

        q = 1 + focus min(|u| / U, 1)

    Its residuals are weighted by sqrt(mean q / q), which leaves the expected loss as it was.
    """

    def __init__(self, observations: Observations, kept: np.ndarray) -> None:
        """Only the vectors with the indices `kept` are drawn."""
        self._observations, self._kept = observations, kept
        speed = length(observations.velocity[:, kept]) / observations.speed
        chance = 1 + _TUNING.focus * np.minimum(speed, 1)
        self._cumulative = np.cumsum(chance, dtype=float)
        self._weight = single(np.sqrt(chance.mean() / chance))

    def __call__(self, random: np.random.Generator, steps: np.ndarray) -> Batch:
        """One for each of the `steps`, stacked on a new first axis."""

        def draw(count: int) -> tuple[np.ndarray, np.ndarray]:
            # One from each of `count` equal shares, so that every batch spans the whole record.
            shares = (np.arange(count) + random.random((len(steps), count))) / count
            drawn = np.searchsorted(self._cumulative, shares * self._cumulative[-1])
            return self._kept[drawn], self._weight[drawn]

        def by_step(array: np.ndarray) -> np.ndarray:
            return single(np.moveaxis(array, -2, 0))

        flow, constraints = self._observations, self._observations.constraints
        vectors, vector_weight = draw(_TUNING.vectors // 2 if flow.window else _TUNING.vectors)
        quadrature = flow.points[:, None, vectors]
        if flow.window:
            # Two Gauss points on a random diagonal have the window's mean, to second order.
            in_space = np.reshape([1, 1, 0], (3, 1, 1, 1))
            corner = random.choice([-1, 1], quadrature.shape) * in_space
            quadrature = quadrature + flow.window * GAUSS_OFFSET * np.hstack([corner, -corner])
        tested, collocation_weight = draw(_TUNING.collocation)
        bounds = random.integers(len(constraints.target), size=(len(steps), _TUNING.constraints))
        return Batch(
            collocation=by_step(flow.points[:, tested]),
            collocation_weight=collocation_weight,
            quadrature=by_step(quadrature),
            velocity=by_step(flow.velocity[:, vectors]),
            deviation=flow.deviation[vectors],
            vector_weight=vector_weight,
            constraints=Constraints(*map(by_step, constraints.take(bounds))),
            learns_law=(steps >= _TUNING.law_from_step) & (steps < _TUNING.stage_steps[0]),
        )
