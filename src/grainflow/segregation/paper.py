"""The published PINN of Duan's steady column, on the corrected equation."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from grainflow.arrays import Array, single
from grainflow.pinn.optimisers.adam import Adam
from grainflow.pinn.optimisers.base import Terms, Tree
from grainflow.pinn.plan import Review, TrainingPlan
from grainflow.segregation.classical import HEIGHTS
from grainflow.segregation.problem import SegregationProblem

SIZES = (1, 100, 100, 100, 100, 100, 1)
NORMALISED = 4
POINTS, STEPS, RATE, ENOUGH, FLUX_WEIGHT = 10_001, 5000, 0.002, 1e-6, 100


def _concentration(model: Tree, z: Array) -> Array:
    """Sigmoid layers on the height in metres, the first four followed by a layer norm."""
    layers, norms = model
    values = z[:, None]
    for index, (weights, bias) in enumerate(layers[:-1]):
        values = jax.nn.sigmoid(values @ weights + bias)
        if index < NORMALISED:
            values = jax.nn.standardize(values, epsilon=1e-5) * norms[index, 0] + norms[index, 1]
    return (values @ layers[-1][0] + layers[-1][1])[:, 0]


def plan_published(problem: SegregationProblem, seed: int, steps: int | None) -> TrainingPlan:
    layer, closure, random = problem.layer, problem.closure, np.random.default_rng([seed, 1])
    even = np.linspace(0, layer.height, POINTS)

    def drawn(fan_in: int, *shape: int) -> np.ndarray:
        return random.uniform(-1, 1, shape).astype(np.float32) / single(fan_in**0.5)  # as PyTorch

    def residuals(model: Tree, _: None, z: Array) -> Terms:
        c, slope = jax.jvp(lambda z: _concentration(model, z), (z,), (jnp.ones_like(z),))
        at = layer.local(c, z)
        flux = closure.velocity(at) * c - closure.diffusivity(at) * slope
        mean = _concentration(model, even).mean()
        return {"flux": FLUX_WEIGHT * flux / POINTS**0.5, "mean": mean - layer.mixture.mean_large}

    layers = [(drawn(a, a, b), drawn(a, b)) for a, b in pairwise(SIZES)]
    norms = np.tile(single([[1], [0]]), (NORMALISED, 1, SIZES[1]))
    return TrainingPlan(
        model=(layers, norms),
        residuals=residuals,
        context=None,
        sample=lambda random, _: single(random.uniform(0, layer.height, (1, POINTS))),
        optimiser=Adam(),
        stages=[np.full((steps or STEPS, 1), RATE)],
        review=lambda model, *_: Review(model, True, _concentration(model, HEIGHTS * layer.height)),
        enough=ENOUGH,
    )
