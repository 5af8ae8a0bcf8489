"""The training loop, apart from any flow."""

import jax.numpy as jnp
import numpy as np
import pytest

import grainflow as gf
from grainflow.pinn.loop import train
from grainflow.pinn.optimisers.soap import Soap
from grainflow.pinn.plan import Review, TrainingPlan


def test_a_gradient_that_fails_in_the_last_step_of_a_round_is_a_divergence():
    """The root of zero is finite and its slope is not, so no loss of that round shows it."""
    recipe = TrainingPlan(
        model=np.ones((4, 4), np.float32),
        residuals=lambda model, _, batch: {"root": jnp.sqrt(batch * model)},
        context=None,
        sample=lambda _, steps: np.float32(steps != 2),
        optimiser=Soap(),
        stages=[np.full((2, 3), 1e-3)],
        review=lambda model, *_: Review(model, True),
    )
    with pytest.raises(gf.ConvergenceError, match="diverged"):
        train(recipe, seed=0)
