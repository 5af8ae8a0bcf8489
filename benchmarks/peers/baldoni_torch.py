"""Seconds per step of Baldoni et al.'s recipe in plain PyTorch. Prints one JSON object.

Usage: python baldoni_torch.py POINTS.npz
"""

import json
import resource
import sys
import time

import numpy as np
import torch
from torch import nn

BATCH, WARM_UP, TIMED = 512, 20, 200

stored = {
    name: torch.tensor(array, dtype=torch.float32) for name, array in np.load(sys.argv[1]).items()
}
network = nn.Sequential(
    nn.Linear(3, 250), nn.SiLU(), nn.Linear(250, 250), nn.SiLU(),
    nn.Linear(250, 250), nn.SiLU(), nn.Linear(250, 3),
)  # fmt: skip
friction = nn.Parameter(torch.tensor([0.4, 0.7]))
optimiser = torch.optim.Adam([*network.parameters(), friction], lr=5e-4)


def gradient(field, points):
    return torch.autograd.grad(field.sum(), points, create_graph=True)[0].unbind(1)


def loss():
    rows = torch.randint(len(stored["points"]), (BATCH,))
    points = stored["points"][rows].requires_grad_()
    output = network(points)
    u, v, p = output.unbind(1)
    (ux, uy, ut), (vx, vy, vt), (px, py, _) = (gradient(field, points) for field in (u, v, p))
    shear_rate = torch.sqrt(2 * ux**2 + 2 * vy**2 + (uy + vx) ** 2 + 1e-8)
    inertial = stored["diameter"] * shear_rate / torch.sqrt(p.abs() + 1e-8)
    mu = friction[0] + (friction[1] - friction[0]) / (stored["I0"] / inertial + 1)
    viscosity = mu * p / shear_rate
    xx, xy, yy = (gradient(viscosity * rate, points) for rate in (2 * ux, uy + vx, 2 * vy))
    along_x = ut + u * ux + v * uy + px - xx[0] - xy[1]
    along_y = vt + u * vx + v * vy + py - xy[0] - yy[1] + 1
    on_surface = torch.randint(
        len(stored["surface"]), (BATCH * len(stored["surface"]) // len(stored["points"]),)
    )
    surface_error = (
        network(stored["surface"][on_surface])[:, 2] - stored["surface_pressure"][on_surface]
    )
    velocity_error = ((output[:, :2] - stored["velocity"][rows]) ** 2).sum(1)
    return (
        (along_x**2 + along_y**2 + (ux + vy) ** 2 + velocity_error).mean()
        + (surface_error**2).mean()
    ) / 2


for step in range(WARM_UP + TIMED):
    if step == WARM_UP:
        started = time.perf_counter()
    optimiser.zero_grad()
    loss().backward()
    optimiser.step()
seconds = (time.perf_counter() - started) / TIMED
print(
    json.dumps(
        {
            "step_seconds": seconds,
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        }
    )
)
