"""How far a network misses the measured velocities."""

import numpy as np

from grainflow.data.noise import GAUSS_OFFSET, robust_deviation
from grainflow.data.observations import Observations
from grainflow.data.region import evenly
from grainflow.physics.fields import length
from grainflow.pinn.mlp import MLP
from grainflow.rheology.network.model import Scaling, evaluate
from grainflow.tuning import TUNING

_CORNERS = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [0, 0, 0, 0]])
_SAMPLE, _FEWEST_MOVING = 2000, 20


def unexplained_velocity(
    observations: Observations, network: MLP, scaling: Scaling, chosen: np.ndarray | None = None
) -> float:
    """sqrt(error^2 - (noise_margin noise)^2) / U, on the `chosen` vectors or on a sample."""
    chosen = evenly(observations.points.shape[1], _SAMPLE) if chosen is None else chosen
    measured, speed = observations.velocity[:, chosen], observations.speed
    offsets = observations.window * GAUSS_OFFSET * _CORNERS[..., None]
    quadrature = (observations.points[:, None, chosen] + offsets).reshape(3, -1)
    fitted = evaluate(network, scaling, quadrature).velocity.reshape(2, 4, -1).mean(1)
    # Resting grains are easy to fit, and would hide errors in the rest.
    moving = length(fitted) + length(measured) > speed / 2
    counted = moving if moving.sum() > _FEWEST_MOVING else slice(None)
    error = robust_deviation((fitted - measured)[:, counted])
    return (
        max(error**2 - (TUNING.observing.noise_margin * observations.noise) ** 2, 0) ** 0.5 / speed
    )
