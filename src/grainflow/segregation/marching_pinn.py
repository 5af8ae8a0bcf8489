"""The PINN of a column in time and of a heap: the logit of c over the height z and the course s.

    logit = amplitude sum_k (-1)^k swish(f_k(z) + g_k(s))

So the network runs once for each z and once for each s, and not for each pair, and a sum f + g
can still carry a moving front.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import block_diag

from grainflow.arrays import Array, namespace, single
from grainflow.pinn.mlp import MLP, random_mlp, swish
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
    under_top = np.minimum(heights, heights[-2:].mean())  # where a free surface has no pressure
    fine = np.linspace(0, 1, 4001)
    running_start = np.interp(heights, fine, _integrate(problem.start(fine), fine))

    def age_at(s: Array) -> Array:
        return jnp.log1p(jnp.sqrt(s / early)) / np.log1p(np.sqrt(end / early))

    def factors(network: MLP, height: Array, s: Array) -> tuple[Array, Array]:
        """f and g. One network gives both, and the inputs of each are zero for the other."""
        walls = [jnp.log1p(thinness * gap) / np.log1p(thinness) for gap in (height, 1 - height)]
        of_height = jnp.stack([2 * height - 1, 2 * (walls[0] - walls[1]), jnp.ones_like(height)])
        of_s = jnp.stack([2 * age_at(s) - 1, 2 * s / (s + crossing) - 1, jnp.ones_like(s)])
        both = network(block_diag(of_height, of_s))
        return both[:, : len(height)], both[:, len(height) :]

    def profiles(network: MLP, height: np.ndarray, s: Array) -> tuple[Array, Array, Array]:
        """c and its derivatives along the height and s, with one row for each s."""
        at = jnp.asarray(height), s
        (f, g), (df, dg) = jax.jvp(partial(factors, network), at, tuple(map(jnp.ones_like, at)))
        signs = _TUNING.amplitude * single(np.resize([1, -1], len(f)))[:, None, None]
        units, slopes = (signs * part for part in swish(f[:, None] + g[..., None]))
        logit, up, on = (
            terms.sum(0) for terms in (units, slopes * df[:, None], slopes * dg[..., None])
        )
        if not layer.CLOSED:  # a heap starts from its feed by construction
            age, ageing = jax.jvp(age_at, (s[:, None],), (jnp.ones_like(s[:, None]),))
            c = fraction(age * logit + np.log(mean / (1 - mean)))
            gain = c * (1 - c)
            return c, gain * age * up, gain * (age * on + ageing * logit)
        weights = np.gradient(np.pad(height, 1, mode="edge"))[1:-1]
        c = fraction(logit + shift_for_mean(logit, weights, mean))
        gain = c * (1 - c)
        share = gain * weights
        on -= (share * on).sum(-1, keepdims=True) / share.sum(-1, keepdims=True)
        return c, gain * up, gain * on

    def residuals(network: MLP, _: None, s: Array) -> Terms:
        c, up, on = profiles(network, heights, s)
        z = jnp.asarray(under_top * layer.height)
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
        terms = {
            "balance": (scale * (gained + flux))[1:] / np.sqrt(c.size),
            "top": of_top * (scale * gained)[1:, -1] / np.sqrt(len(s)),
        }
        if layer.CLOSED:
            missed = _integrate(c[0], heights) - running_start
            terms["start"] = of_start * missed * np.sqrt(thinness / count)
        return terms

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
        model=random_mlp(
            random, (6, _TUNING.units), width, _TUNING.depth, _TUNING.gains, spread=1.0
        ),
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
