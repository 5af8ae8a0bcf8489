"""How far a network misses the measured velocities."""

import numpy as np

from grainflow.data.noise import spread
from grainflow.data.observations import Observations
from grainflow.data.region import evenly
from grainflow.fields.mlp import MLP
from grainflow.inverse.model import Scaling, evaluate
from grainflow.physics.flow import length

_SAMPLE = 2000
_NOISE_MARGIN = 1.3
_GAUSS = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [0, 0, 0, 0]]) / 12**0.5
"""Points in a window of unit width whose mean is the window's, to second order."""


def unexplained_velocity(
    seen: Observations, network: MLP, scaling: Scaling, chosen: np.ndarray | None = None
) -> float:
    """The error beyond the noise, over the typical speed, on the `chosen` vectors or a sample."""
    chosen = evenly(seen.points.shape[1], _SAMPLE) if chosen is None else chosen
    measured = seen.velocity[:, chosen]
    taps = seen.points[:, None, chosen] + seen.window * _GAUSS[..., None]
    fitted = evaluate(network, scaling, taps.reshape(3, -1)).velocity.reshape(2, 4, -1).mean(1)
    # Resting grains are easy to fit, and would hide errors in the rest.
    moving = length(fitted) + length(measured) > 0.5 * seen.speed
    error = spread((fitted - measured)[:, moving if moving.sum() > 20 else slice(None)])
    return max(error**2 - (_NOISE_MARGIN * seen.noise) ** 2, 0) ** 0.5 / seen.speed
