"""The collapse in DeepXDE on PyTorch, with Adam, SOAP, L-BFGS or NNCG.

Usage: python collapse_deepxde.py POINTS.npz PLAN
"""

import os
import sys

os.environ["DDE_BACKEND"] = "pytorch"

import deepxde as dde
import mixed_form as form
import numpy as np
import torch

stored, plan = dict(np.load(sys.argv[1])), form.Plan.parse(sys.argv[2])
dde.config.set_random_seed(0)
torch.set_flush_denormal(True)
points, surface = np.float32(stored["points"]), np.float32(stored["surface"])
mu_s, rise = map(dde.Variable, form.START)
log = form.Log()


def equations(x, y):
    constants = float(stored["diameter"]), float(stored["I0"]), plan.law_weight
    fields = y.split(1, dim=1)
    return form.residuals(
        fields, lambda i, j: dde.grad.jacobian(y, x, i=i, j=j), mu_s, rise, *constants
    )


def redraw(data):
    data.train_x_bc = None
    data.replace_with_anchors(points[np.random.randint(len(points), size=len(data.anchors))])


def problem(batch):
    inside = dde.icbc.PointSetBC(points, np.float32(stored["velocity"]), [0, 1], batch_size=batch)
    free = dde.icbc.PointSetBC(
        surface, np.zeros((len(surface), 3), "f4"), [2, 3, 4], batch_size=batch // 8
    )
    box = dde.geometry.Hypercube(points.min(0), points.max(0))
    data = dde.data.PDE(box, equations, [inside, free], anchors=points[:batch])
    redraw(data)
    return data


class Watch(dde.callbacks.Callback):
    """Draws new points for each stochastic step, and logs the estimates."""

    def __init__(self, stochastic):
        super().__init__()
        self.stochastic = stochastic

    def on_epoch_end(self):
        if self.stochastic:
            redraw(self.model.data)
        if not self.stochastic or self.model.train_state.step % 50 == 0:
            log.add(mu_s.item(), mu_s.item() + rise.item())


network = dde.nn.FNN([3, *[plan.width] * plan.depth, 5], "swish", "Glorot normal")
centre, spread = torch.tensor(points.mean(0)), torch.tensor(points.std(0))
network.apply_feature_transform(lambda x: (x - centre) / spread)
weights = [1] * 5 + [2 * form.VELOCITY_WEIGHT, 3 * form.SURFACE_WEIGHT]
everything = [*network.parameters(), mu_s, rise]

for stage in plan.stages:
    model = dde.Model(problem(stage.batch), network)
    options = {"external_trainable_variables": [mu_s, rise], "loss_weights": weights, "verbose": 0}
    stochastic = stage.optimiser in ("Adam", "SOAP")
    if stage.optimiser == "Adam":
        model.compile("adam", lr=stage.rate, decay=("cosine", stage.steps, 1e-5), **options)
    elif stage.optimiser == "SOAP":
        from pytorch_optimizer import SOAP

        soap = SOAP(everything, stage.rate, weight_decay=0, precondition_frequency=20)
        model.compile(soap, decay=("cosine", stage.steps, 1e-5), **options)
    elif stage.optimiser == "L-BFGS":
        dde.optimizers.set_LBFGS_options(maxiter=stage.steps, gtol=0)
        dde.optimizers.LBFGS_options.update(iter_per_step=20, fun_per_step=25)
        model.compile("L-BFGS", **options)
    else:
        # NNCG takes one group of parameters, so the friction joins the network's.
        network.friction = torch.nn.ParameterList([mu_s, rise])
        mu_s, rise = network.friction
        dde.optimizers.set_NNCG_options(rank=20, mu=stage.rate, cgmaxiter=30)
        model.compile("NNCG", loss_weights=weights, verbose=0)
    model.train(
        iterations=stage.steps, callbacks=[Watch(stochastic)], display_every=10**9, verbose=0
    )
log.show(model.predict(points)[:, 2])
