"""The PINN of a column in time and of a heap: one network for the logit of c over (z, s)."""

import jax
import jax.numpy as jnp
import numpy as np

from grainflow.arrays import Array, namespace, single
from grainflow.pinn.mlp import MLP, random_mlp
from grainflow.pinn.optimisers.base import Terms
from grainflow.pinn.optimisers.soap import Soap
from grainflow.pinn.plan import Review, TrainingPlan, warmed_decay
from grainflow.segregation.classical import HEIGHTS, stops_of, time_scales
from grainflow.segregation.mean import shift_for_mean
from grainflow.segregation.problem import SegregationProblem
from grainflow.solvers.steady_column import fraction, peclet
from grainflow.tuning import TUNING

_TUNING = TUNING.segregation_networks


def plan_marching(
    problem: SegregationProblem, seed: int, width: int, steps: int, rate: float
) -> TrainingPlan:
    layer, closure, stops = problem.layer, problem.closure, stops_of(problem)
    mean, end = layer.mixture.mean_large, stops[-1]
    thinness = max(peclet(layer, closure), 3.0)
    crossing = min(*time_scales(problem), end)
    early = min(crossing / thinness, end / 10)  # the layers at the walls form in this time
    count = int(np.clip(1.5 * thinness, 128, 400))
    # Points crowd toward both walls. Sums over them are exact to second order.
    angle = np.linspace(0, 1, count)
    heights = single(angle - 0.7 * np.sin(2 * np.pi * angle) / (2 * np.pi))
    fine = np.linspace(0, 1, 4001)
    running_start = np.interp(heights, fine, _integrate(problem.start(fine), fine))

    def logit_of(network: MLP, height: Array, s: Array) -> Array:
        age = jnp.log1p(jnp.sqrt(s / early)) / np.log1p(np.sqrt(end / early))
        walls = [jnp.log1p(thinness * gap) / np.log1p(thinness) for gap in (height, 1 - height)]
        features = jnp.stack([height, walls[0] - walls[1], age, s / (s + crossing)])
        return _TUNING.amplitude * network(
            (2 * features - single([1, 0, 1, 1])[:, None, None]).reshape(4, -1)
        ).reshape(s.shape)

    def profiles(network: MLP, height: np.ndarray, s: Array) -> tuple[Array, Array, Array]:
        """c and its derivatives along the height and s, with one row for each s."""
        grid = jnp.broadcast_arrays(height, s[:, None])
        logit, along = jax.linearize(lambda *at: logit_of(network, *at), *grid)
        one, none = jnp.ones_like(logit), jnp.zeros_like(logit)
        up, on = along(one, none), along(none, one)
        weights = np.gradient(np.pad(height, 1, mode="edge"))[1:-1]
        c = fraction(
            logit
            + (shift_for_mean(logit, weights, mean) if layer.CLOSED else np.log(mean / (1 - mean)))
        )
        gain = c * (1 - c)
        if layer.CLOSED:
            on -= (gain * on * weights).sum(-1, keepdims=True) / (gain * weights).sum(
                -1, keepdims=True
            )
        return c, gain * up, gain * on

    def residuals(network: MLP, _: None, s: Array) -> Terms:
        c, up, on = profiles(network, heights, s)
        z = jnp.asarray(heights * layer.height)
        at = layer.local(c, z, s[:, None])
        diffusivity = closure.diffusivity(at)
        flux = (
            closure.drift(at._replace(c=jnp.clip(c, 1e-4, 1 - 1e-4))) * c * (1 - c)
            - diffusivity * up / layer.height
        )
        # The balance of all that lies below each height needs first derivatives only.
        gained = _integrate(layer.capacity(z) * on * layer.height + layer.sinking(z) * up, heights)
        speed = layer.height * layer.capacity(z).mean() / crossing
        scale = 1 / jnp.hypot(speed, closure.drift(at._replace(c=0.5 + 0 * c)) / 3)
        scale = scale * jnp.sqrt(s / (s + early))[:, None]
        of_top, of_start = _TUNING.weights
        return {
            "balance": (scale * (gained + flux))[1:] / np.sqrt(c.size),
            "top": of_top * (scale * gained)[1:, -1] / np.sqrt(len(s)),
            "start": of_start
            * (_integrate(c[0], heights) - running_start)
            * np.sqrt(thinness / count),
        }

    def sample(random: np.random.Generator, steps: np.ndarray) -> np.ndarray:
        strata = (
            np.arange(_TUNING.profiles) + random.random((len(steps), _TUNING.profiles))
        ) / _TUNING.profiles
        scale = 0.5 * crossing
        s = scale * np.expm1(strata**1.5 * np.log1p(end / scale))
        return single(np.pad(s, ((0, 0), (1, 0))) + 1e-8 * early)

    def review(network: MLP, *_: object) -> Review:
        later = jax.jit(lambda network: profiles(network, HEIGHTS, jnp.asarray(stops[1:]))[0])
        return Review(network, True, np.vstack([problem.start(HEIGHTS), later(network)]))

    random = np.random.default_rng([seed, 1])
    return TrainingPlan(
        model=random_mlp(random, (4, 1), width, _TUNING.depth, _TUNING.gains, spread=1.0),
        residuals=residuals,
        context=None,
        sample=sample,
        optimiser=Soap(),
        stages=[warmed_decay(steps, rate)],
        review=review,
    )


def _integrate(values: Array, heights: np.ndarray) -> Array:
    """The integral from the base up to each height."""
    xp = namespace(values)
    panels = (values[..., 1:] + values[..., :-1]) * np.diff(heights) / 2
    return xp.concatenate([0 * values[..., :1], xp.cumsum(panels, axis=-1)], axis=-1)
