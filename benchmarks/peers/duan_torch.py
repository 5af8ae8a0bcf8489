"""Seconds per step of Duan's steady-column PINN in PyTorch. Prints one JSON object."""

import json
import math
import time

import torch
from torch import nn

POINTS, WARM_UP, TIMED = 10_001, 5, 60
HEIGHT, RATE, LARGE, SMALL, DENSITY, PACKING, UP, DOWN = (
    0.1,
    100,
    4e-3,
    2e-3,
    1000,
    0.55,
    0.289,
    0.628,
)

hidden = [(nn.Linear(size, 100), nn.Sigmoid(), nn.LayerNorm(100)) for size in (1, 100, 100, 100)]
network = nn.Sequential(*sum(hidden, ()), nn.Linear(100, 100), nn.Sigmoid(), nn.Linear(100, 1))
nn.init.constant_(network[-1].bias, 0.5)
optimiser = torch.optim.Adam(network.parameters(), lr=0.002)
even = torch.linspace(0, HEIGHT, POINTS)[:, None]

for step in range(WARM_UP + TIMED):
    if step == WARM_UP:
        started = time.perf_counter()
    z = (HEIGHT * torch.rand(POINTS, 1)).requires_grad_()
    c = network(z)
    (slope,) = torch.autograd.grad(c.sum(), z, create_graph=True)
    pressure, diameter = DENSITY * PACKING * 9.81 * (0.11 - z), SMALL + c * (LARGE - SMALL)
    inertial = RATE * diameter * torch.sqrt(DENSITY / pressure)
    viscosity = (0.364 + 0.408 * inertial / (inertial + 0.434)) * pressure / RATE
    drag = 2 - 7 * math.exp(-5.2) + 1.14 * inertial
    rise = (
        UP
        * torch.tanh(DOWN / UP * (1 - c) / c)
        * DENSITY
        * 9.81
        * LARGE**2
        / (6 * drag * viscosity)
    )
    flux = rise * c - 0.042 * RATE * diameter**2 * slope
    optimiser.zero_grad()
    ((100 * flux).square().mean() + (network(even).mean() - 0.5) ** 2).backward()
    optimiser.step()
print(json.dumps({"step_seconds": (time.perf_counter() - started) / TIMED}))
