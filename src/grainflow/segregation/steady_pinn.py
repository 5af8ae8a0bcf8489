"""The steady column's PINN: a shallow network for the logit of c, trained to second order."""

import jax
import jax.numpy as jnp
import numpy as np

from grainflow.arrays import Array
from grainflow.pinn.mlp import MLP, swish
from grainflow.pinn.optimisers.base import Terms
from grainflow.pinn.optimisers.levenberg import LevenbergMarquardt
from grainflow.pinn.plan import Review, TrainingPlan
from grainflow.segregation.classical import HEIGHTS
from grainflow.segregation.mean import shift_for_mean
from grainflow.segregation.problem import SegregationProblem
from grainflow.solvers.marching import centres
from grainflow.solvers.steady_column import fraction, peclet, steepness
from grainflow.tuning import TUNING


def plan_steady(problem: SegregationProblem, seed: int) -> TrainingPlan:
    layer, closure = problem.layer, problem.closure
    mean, scale = layer.mixture.mean_large, max(peclet(layer, closure), 1.0)
    heights, weights = _quadrature(max(40, int(scale / 3)))
    even = steepness(layer, closure, np.full(len(heights), mean), heights)
    # Near a free surface the slope has no bound, and must not drown the rest.
    emphasis = np.sqrt(weights) / np.hypot(1, even / scale)

    def logits(network: MLP, at: Array) -> tuple[Array, Array]:
        value, (slope,) = network.jet(at[None])
        logit = scale * value[0]
        return logit + shift_for_mean(logit[: len(heights)], weights, mean), scale * slope[0]

    def residuals(network: MLP, *_: None) -> Terms:
        logit, slope = logits(network, heights)
        balanced = steepness(layer, closure, fraction(logit), jnp.asarray(heights))
        return {"equation": emphasis * (slope - balanced)}

    def review(network: MLP, *_: object) -> Review:
        profile = jax.jit(lambda network: fraction(logits(network, np.append(heights, HEIGHTS))[0]))
        return Review(network, True, np.asarray(profile(network))[len(heights) :])

    return TrainingPlan(
        model=_kinked_network(
            np.random.default_rng(seed), mean, scale, heights, emphasis, even / scale
        ),
        residuals=residuals,
        context=None,
        sample=lambda *_: None,
        optimiser=LevenbergMarquardt(),
        stages=[np.ones(TUNING.segregation_networks.steady_rounds)],
        review=review,
        enough=TUNING.segregation_networks.steady_enough,
    )


def _quadrature(panels: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss points, on even panels but for ever finer ones toward the top."""
    edges = np.concatenate([np.arange(panels) / panels, 1 - 0.3 ** np.arange(1, 8) / panels, [1]])
    points, weights = np.polynomial.legendre.leggauss(4)
    widths = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + widths * (1 + points)).ravel(), (widths * weights).ravel()


def _kinked_network(
    random: np.random.Generator,
    mean: float,
    scale: float,
    heights: np.ndarray,
    emphasis: np.ndarray,
    slope: np.ndarray,
) -> MLP:
    """Each swish unit is a soft kink. They start all over the layer, where a front would lie, and
    toward the top, and their sum starts with the `slope` that an even mixture would have."""
    front = 1 - mean if slope.sum() > 0 else mean
    tops = 0.25 ** np.arange(1, 9)
    places = np.concatenate([centres(12), front + np.linspace(-4, 4, 8) / max(scale, 10), 1 - tops])
    sharpness = np.concatenate([np.full(12, 10.0), np.full(8, max(scale / 2, 5)), 2 / tops])
    sharpness *= random.uniform(0.9, 1.1, len(places)) * (-1) ** np.arange(len(places))
    first = np.column_stack([sharpness, -sharpness * places])
    slopes = swish(first @ [heights, np.ones(len(heights))])[1]
    basis = (slopes * np.sign(sharpness)[:, None] * emphasis).T
    heads = np.linalg.lstsq(basis, slope * emphasis, rcond=1e-4)[0] / np.abs(sharpness)
    return MLP(first, np.zeros((0, len(first), len(first) + 1)), np.append(heads, 0)[None])
