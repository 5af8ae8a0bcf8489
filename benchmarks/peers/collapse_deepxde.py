"""The collapse in DeepXDE on PyTorch: Adam on minibatches, then L-BFGS on a fixed sample.

Usage: python collapse_deepxde.py POINTS.npz ADAM_STEPS LBFGS_STEPS RATE
"""

import os
import sys

os.environ["DDE_BACKEND"] = "pytorch"

import deepxde as dde
import mixed_form as form
import numpy as np
import torch

stored = dict(np.load(sys.argv[1]))
adam_steps, lbfgs_steps, rate = int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4])
dde.config.set_random_seed(0)
torch.set_flush_denormal(True)
points, surface = np.float32(stored["points"]), np.float32(stored["surface"])
mu_s, rise = map(dde.Variable, form.START)
log = form.Log()


def equations(x, y):
    constants = float(stored["diameter"]), float(stored["I0"])
    fields = y.split(1, dim=1)
    return form.residuals(
        fields, lambda i, j: dde.grad.jacobian(y, x, i=i, j=j), mu_s, rise, *constants
    )


def problem(batch):
    inside = dde.icbc.PointSetBC(points, np.float32(stored["velocity"]), [0, 1], batch_size=batch)
    free = dde.icbc.PointSetBC(
        surface, np.zeros((len(surface), 3), "f4"), [2, 3, 4], batch_size=batch // 8
    )
    box = dde.geometry.Hypercube(points.min(0), points.max(0))
    return dde.data.PDE(box, equations, [inside, free], anchors=points[:batch])


class Watch(dde.callbacks.Callback):
    """Draws new collocation points for each Adam step, and logs the estimates."""

    def __init__(self, redraw):
        super().__init__()
        self.redraw = redraw

    def on_epoch_end(self):
        if self.redraw:
            data = self.model.data
            data.train_x_bc = None
            data.replace_with_anchors(
                points[np.random.randint(len(points), size=len(data.anchors))]
            )
        if not self.redraw or self.model.train_state.step % 100 == 0:
            log.add(mu_s.item(), mu_s.item() + rise.item())


network = dde.nn.FNN([3, *[form.WIDTH] * form.DEPTH, 5], "swish", "Glorot normal")
centre, spread = torch.tensor(points.mean(0)), torch.tensor(points.std(0))
network.apply_feature_transform(lambda x: (x - centre) / spread)
options = {
    "external_trainable_variables": [mu_s, rise],
    "loss_weights": [1] * 5 + [2 * form.VELOCITY_WEIGHT, 3 * form.SURFACE_WEIGHT],
    "verbose": 0,
}
model = dde.Model(problem(form.BATCH), network)
model.compile("adam", lr=rate, decay=("cosine", adam_steps, 1e-5), **options)
model.train(iterations=adam_steps, callbacks=[Watch(True)], display_every=10**9, verbose=0)
if lbfgs_steps:
    sample = problem(8 * form.BATCH)
    sample.train_x_bc = None
    sample.replace_with_anchors(points[np.random.randint(len(points), size=8 * form.BATCH)])
    dde.optimizers.set_LBFGS_options(maxiter=lbfgs_steps, gtol=0)
    dde.optimizers.LBFGS_options.update(iter_per_step=100, fun_per_step=125)
    model = dde.Model(sample, network)
    model.compile("L-BFGS", **options)
    model.train(callbacks=[Watch(False)], verbose=0)
log.show()
