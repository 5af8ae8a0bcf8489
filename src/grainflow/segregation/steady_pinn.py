"""The steady column's PINN: a shallow network for the logits of c, trained to second order."""

import jax
import jax.numpy as jnp
import numpy as np

from grainflow.arrays import Array
from grainflow.pinn.mlp import MLP
from grainflow.pinn.optimisers.base import Terms
from grainflow.pinn.optimisers.levenberg import LevenbergMarquardt
from grainflow.pinn.plan import Review, TrainingPlan
from grainflow.segregation.classical import HEIGHTS
from grainflow.segregation.mean import shifts_for_means
from grainflow.segregation.problem import SegregationProblem
from grainflow.solvers.marching import centres
from grainflow.solvers.steady_column import even_logits, peclet, shares_of, steepness
from grainflow.tuning import TUNING

_SHALLOWEST = 1e-6


def plan_steady(problem: SegregationProblem, seed: int) -> TrainingPlan:
    layer, closure = problem.layer, problem.closure
    means, scale = shares_of(even_logits(layer)), max(peclet(layer, closure), 1.0)
    heights, weights = _quadrature(max(40, int(scale / 3)))
    even = steepness(layer, closure, np.outer(means, heights**0), heights)
    # Near a free surface the slope has no bound, and must not drown the rest.
    topmost = np.outer(np.eye(len(means))[-1], heights**0)
    steepest = np.abs([even, steepness(layer, closure, topmost, heights)]).max((0, 1))
    emphasis = np.sqrt(weights) / np.hypot(1, steepest / scale)

    def shares(network: MLP, at: Array) -> tuple[Array, Array]:
        """With the logits' slopes."""
        value, slope = _along_height(network, at)
        logits = scale * value
        shifts = shifts_for_means(logits[:, : len(heights)], weights, means)
        return shares_of(logits + shifts), scale * slope

    def residuals(network: MLP, *_: None) -> Terms:
        c, slopes = shares(network, heights)
        balanced = steepness(layer, closure, c, jnp.asarray(heights))
        return {"equation": (emphasis * (slopes - balanced)).ravel()}

    def review(network: MLP, *_: object) -> Review:
        profile = jax.jit(lambda network: shares(network, np.append(heights, HEIGHTS))[0])
        return Review(
            network, True, layer.mixture.c_of(np.asarray(profile(network))[:, len(heights) :])
        )

    return TrainingPlan(
        model=_kinked_network(
            np.random.default_rng(seed), means, scale, heights, emphasis, even / scale
        ),
        residuals=residuals,
        context=None,
        sample=lambda *_: None,
        optimiser=LevenbergMarquardt(),
        stages=[np.ones(TUNING.segregation_networks.steady_rounds)],
        review=review,
        enough=TUNING.segregation_networks.steady_enough,
    )


def _along_height(network: MLP, heights: np.ndarray) -> tuple[Array, Array]:
    """Its outputs and their slopes. Below a free surface a logit goes as the logarithm of the
    depth, which is therefore a second input."""
    depth = 1 + _SHALLOWEST - heights
    value, (direct, through_depth) = network.jet(np.array([heights, -np.log(depth)]))
    return value, direct + through_depth / depth


def _quadrature(panels: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss points, on even panels but for ever finer ones toward the top."""
    edges = np.concatenate([np.arange(panels) / panels, 1 - 0.3 ** np.arange(1, 8) / panels, [1]])
    points, weights = np.polynomial.legendre.leggauss(4)
    widths = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + widths * (1 + points)).ravel(), (widths * weights).ravel()


def _kinked_network(
    random: np.random.Generator,
    means: np.ndarray,
    scale: float,
    heights: np.ndarray,
    emphasis: np.ndarray,
    slope: np.ndarray,
) -> MLP:
    """Each swish unit is a soft kink. They start all over the layer, where a front would lie, and
    toward the top, and their sum starts with the `slope` that an even mixture would have."""
    fronts = np.cumsum(means)[:-1] if slope.sum() > 0 else 1 - np.cumsum(means)[:-1]
    near = np.add.outer(
        fronts, np.linspace(-4, 4, max(8 // len(fronts), 4)) / max(scale, 10)
    ).ravel()
    places = np.concatenate([centres(12), near, np.arange(1, 12)])
    sharpness = np.repeat([10.0, max(scale / 2, 5), 2.0], [12, len(near), 11])
    sharpness *= random.uniform(0.9, 1.1, len(places)) * (-1) ** np.arange(len(places))
    of_depth = np.arange(len(places)) >= 12 + len(near)
    first = np.column_stack([sharpness * ~of_depth, sharpness * of_depth, -sharpness * places])
    hidden = np.zeros((0, len(first), len(first) + 1))
    each = np.pad(np.diag(1 / np.abs(sharpness)), ((0, 0), (0, 1)))
    basis = (_along_height(MLP(first, hidden, each), heights)[1] * emphasis).T
    return MLP(first, hidden, np.linalg.lstsq(basis, (slope * emphasis).T, rcond=1e-4)[0].T @ each)
