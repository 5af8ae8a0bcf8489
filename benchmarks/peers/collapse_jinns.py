"""The collapse in jinns, with Adam, Muon, SOAP, SSBroyden or the natural gradient.

Usage: python collapse_jinns.py POINTS.npz PLAN
"""

import os
import sys
from functools import partial
from itertools import pairwise

os.environ.setdefault("PJRT_NPROC", "1")  # as grainflow's command does

import equinox as eqx
import jax
import jax.numpy as jnp
import jinns
import mixed_form as form
import numpy as np
import optax
from jinns.solver import GetJinnsVariableName
from soap_jax import soap

stored, plan = dict(np.load(sys.argv[1])), form.Plan.parse(sys.argv[2])
points, surface = jnp.asarray(stored["points"]), jnp.asarray(stored["surface"])
velocity = jnp.asarray(stored["velocity"])
centre, spread = points.mean(0), points.std(0)
keys = jax.random.split(jax.random.PRNGKey(0), 3)
log = form.Log()

sizes = [3, *[plan.width] * plan.depth]
layers = [part for a, b in pairwise(sizes) for part in ((eqx.nn.Linear, a, b), (jax.nn.swish,))]
network, weights = jinns.nn.PINN_MLP.create(
    key=keys[0],
    eqx_list=(*layers, (eqx.nn.Linear, plan.width, 5)),
    eq_type="PDEStatio",
    input_transform=lambda x, _: 2 * (x - centre) / spread,
)
params = jinns.parameters.Params(nn_params=weights, eq_params={"friction": jnp.array(form.START)})


class Collapse(jinns.loss.PDEStatio):
    """Time is a third coordinate, since the grains fill no fixed box."""

    def equation(self, x, u, params):
        # One plain pass for each axis: with jacfwd, XLA multiplies in slow batches.
        value, along = jax.linearize(lambda x: u(x, params), x)
        slopes = [along(axis) for axis in jnp.eye(3)]
        constants = *params.eq_params.friction, stored["diameter"], stored["I0"], plan.law_weight
        return jnp.stack(form.residuals(value, lambda i, j: slopes[j][i], *constants))


loss = jinns.loss.LossPDEStatio(
    u=network,
    dynamic_loss=Collapse(),
    loss_weights=jinns.loss.LossWeightsPDEStatio(
        dyn_loss=1.0, observations=(form.VELOCITY_WEIGHT, form.SURFACE_WEIGHT)
    ),
    derivative_keys=jinns.parameters.DerivativeKeysPDEStatio.from_str(params, dyn_loss="both"),
    obs_slice=(jnp.s_[:2], jnp.s_[2:]),
)


def generators(batch, fixed):
    random = np.random.default_rng(0)
    inner, outer = (
        random.permutation(len(among))[: count if fixed else None]
        for among, count in ((points, batch), (surface, batch // 8))
    )
    box = jinns.data.CubicMeshPDEStatio(
        key=keys[1],
        n=len(inner),
        omega_batch_size=None if fixed else batch,
        dim=3,
        min_pts=(0, 0, 0),
        max_pts=(1, 1, 1),
    )
    observed = jinns.data.DataGeneratorObservations(
        key=keys[2],
        obs_batch_size=None if fixed else (batch, batch // 8),
        observed_pinn_in=(points[inner], surface[outer]),
        observed_values=(velocity[inner], jnp.zeros((len(outer), 3))),
    )
    return {"data": eqx.tree_at(lambda data: data.omega, box, points[inner]), "obs_data": observed}


def callback_value_fn(params, batch, loss):
    return loss.evaluate(params, batch)[0]


def callback_grad_fn(params, batch, loss):
    return jax.grad(callback_value_fn)(params, batch, loss)


def optimiser(stage):
    schedule = optax.warmup_cosine_decay_schedule(0, stage.rate, stage.steps // 20, stage.steps)
    if stage.optimiser == "SSBroyden":
        names = {"value": "train_loss_value", "grad_pt": "grads", "batch": "batch", "loss": "loss"}
        extras = {key: GetJinnsVariableName(name) for key, name in names.items()}
        return {
            "optimizer": jinns.optimizers.scale_by_SSBroyden_family(),
            "extra_optax_args_and_kwargs": extras
            | {"value_fn": callback_value_fn, "grad_fn": callback_grad_fn},
        }
    if stage.optimiser == "natural gradient":
        natural = jinns.optimizers.vanilla_ngd(
            gram_reg=stage.rate,
            linesearch=optax.scale_by_backtracking_linesearch(15),
            eq_params_tx={"friction": optax.adam(optax.cosine_decay_schedule(1e-2, stage.steps))},
        )
        return {"optimizer": natural}
    # With its default epsilon, this SOAP diverges in the first steps.
    first_order = {"Adam": optax.adam, "Muon": optax.contrib.muon, "SOAP": partial(soap, eps=1e-5)}
    return {"optimizer": first_order[stage.optimiser](schedule)}


for stage in plan.stages:
    began = log.now()
    solution = jinns.solve(
        n_iter=stage.steps,
        init_params=params,
        loss=loss,
        tracked_params=jinns.parameters.Params(nn_params=None, eq_params={"friction": True}),
        verbose=False,
        **generators(stage.batch, fixed=stage.optimiser == "SSBroyden"),
        **optimiser(stage),
    )
    params, track = solution[0], np.asarray(solution[6].eq_params.friction)
    # jinns runs one compiled loop, so its steps are spread evenly over the solve, in its favour.
    seconds = np.linspace(began, log.now(), stage.steps)
    rows = np.column_stack([seconds, track[:, 0], track.sum(1)])
    log.rows += rows[:: -max(1, stage.steps // 100)][::-1].tolist()
log.show(jax.vmap(lambda x: network(x, params)[2])(points))
