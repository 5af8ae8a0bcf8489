"""Baldoni et al.'s subsets of the data, drawn where the shear is strongest."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from grainflow.data.observations import Observations
from grainflow.errors import InputError
from grainflow.physics.fields import Fields, Jet, length


def draw_by_shear(observations: Observations, count: int, seed: int) -> Observations:
    if count > observations.points.shape[1]:
        raise InputError(
            f"--points is {count}, and the data hold {observations.points.shape[1]} vectors."
        )
    weight = measured_shear_rate(observations) + 1e-9
    used = np.random.default_rng([seed, 3]).choice(len(weight), count, False, weight / weight.sum())
    return replace(
        observations,
        points=observations.points[:, used],
        velocity=observations.velocity[:, used],
        deviation=observations.deviation[used],
    )


def measured_shear_rate(observations: Observations) -> np.ndarray:
    """At each vector, from a plane through its neighbours in the same frame."""
    placed = (observations.points * [[1], [1], [1e4]]).T
    near = KDTree(placed).query(placed, 7)[1]
    offsets = (observations.points[:2, near] - observations.points[:2, :, None]).transpose(1, 0, 2)
    changes = (observations.velocity[:, near] - observations.velocity[..., None]).transpose(1, 2, 0)
    dx, dy = np.linalg.solve(offsets @ offsets.mT + 1e-10 * np.eye(2), offsets @ changes).transpose(
        1, 2, 0
    )
    return length(Jet(Fields(0), Fields(dx), Fields(dy), Fields(0)).strain_rate).astype(float)
