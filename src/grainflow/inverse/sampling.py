"""Baldoni et al.'s subsets of the data, drawn where the shear is strongest."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from grainflow.data.observations import Observations
from grainflow.errors import InputError
from grainflow.physics.flow import FlowPoint, length


def drawn_by_shear(seen: Observations, count: int, seed: int) -> Observations:
    if count > seen.points.shape[1]:
        raise InputError(f"--points is {count}, and the data hold {seen.points.shape[1]} vectors.")
    weight = measured_shear_rate(seen) + 1e-9
    used = np.random.default_rng([seed, 3]).choice(len(weight), count, False, weight / weight.sum())
    return replace(seen, points=seen.points[:, used], velocity=seen.velocity[:, used])


def measured_shear_rate(seen: Observations) -> np.ndarray:
    """At each vector, from a plane through its neighbours in the same frame."""
    placed = (seen.points * [[1], [1], [1e4]]).T
    near = KDTree(placed).query(placed, 7)[1]
    offsets = (seen.points[:2, near] - seen.points[:2, :, None]).transpose(1, 0, 2)
    changes = (seen.velocity[:, near] - seen.velocity[..., None]).transpose(1, 2, 0)
    dx, dy = np.linalg.solve(offsets @ offsets.mT + 1e-10 * np.eye(2), offsets @ changes).transpose(
        1, 2, 0
    )
    return length(FlowPoint(None, dx, dy, None).strain_rate).astype(float)
