"""The collapse in jinns, with Optax's Adam or Muon.

Usage: python collapse_jinns.py POINTS.npz adam|muon STEPS RATE
"""

import sys
import time
from itertools import pairwise

import equinox as eqx
import jax
import jax.numpy as jnp
import jinns
import mixed_form as form
import numpy as np
import optax

stored = dict(np.load(sys.argv[1]))
method, steps, rate = sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
points, surface = jnp.asarray(stored["points"]), jnp.asarray(stored["surface"])
centre, spread = points.mean(0), points.std(0)
keys = jax.random.split(jax.random.PRNGKey(0), 3)
log = form.Log()

sizes = [3, *[form.WIDTH] * form.DEPTH]
layers = [part for a, b in pairwise(sizes) for part in ((eqx.nn.Linear, a, b), (jax.nn.swish,))]
network, weights = jinns.nn.PINN_MLP.create(
    key=keys[0],
    eqx_list=(*layers, (eqx.nn.Linear, form.WIDTH, 5)),
    eq_type="PDEStatio",
    input_transform=lambda x, _: 2 * (x - centre) / spread,
)
start = jinns.parameters.Params(nn_params=weights, eq_params={"friction": jnp.array(form.START)})


class Collapse(jinns.loss.PDEStatio):
    """Time is a third coordinate, since the grains fill no fixed box."""

    def equation(self, x, u, params):
        slopes = jax.jacfwd(lambda x: u(x, params))(x)
        constants = *params.eq_params.friction, stored["diameter"], stored["I0"]
        return jnp.stack(form.residuals(u(x, params), lambda i, j: slopes[i, j], *constants))


box = jinns.data.CubicMeshPDEStatio(
    key=keys[1],
    n=len(points),
    omega_batch_size=form.BATCH,
    dim=3,
    min_pts=(0, 0, 0),
    max_pts=(1, 1, 1),
)
observed = jinns.data.DataGeneratorObservations(
    key=keys[2],
    obs_batch_size=(form.BATCH, form.BATCH // 8),
    observed_pinn_in=(points, surface),
    observed_values=(jnp.asarray(stored["velocity"]), jnp.zeros((len(surface), 3))),
)
loss = jinns.loss.LossPDEStatio(
    u=network,
    dynamic_loss=Collapse(),
    loss_weights=jinns.loss.LossWeightsPDEStatio(
        dyn_loss=1.0, observations=(form.VELOCITY_WEIGHT, form.SURFACE_WEIGHT)
    ),
    derivative_keys=jinns.parameters.DerivativeKeysPDEStatio.from_str(start, dyn_loss="both"),
    obs_slice=(jnp.s_[:2], jnp.s_[2:]),
)
schedule = optax.cosine_decay_schedule(rate, steps)
log.add(form.START[0], sum(form.START))
began = time.time()
solution = jinns.solve(
    n_iter=steps,
    init_params=start,
    data=eqx.tree_at(lambda data: data.omega, box, points),
    obs_data=observed,
    loss=loss,
    optimizer=optax.adam(schedule) if method == "adam" else optax.contrib.muon(schedule),
    tracked_params=jinns.parameters.Params(nn_params=None, eq_params={"friction": True}),
    verbose=False,
)
track, first = np.asarray(solution[6].eq_params.friction), log.rows[0][0]
# jinns runs one compiled loop, so its steps are spread evenly over the solve, in its favour.
seconds = np.linspace(first, first + time.time() - began, steps)
log.rows += np.column_stack([seconds, track[:, 0], track.sum(1)])[99::100].tolist()
log.show()
