"""Accuracy and speed of the segregation solvers.

Usage: python benchmarks/segregation.py [accuracy] [speed]
"""

import itertools
import os
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, flags, grainflow, peer, table

import grainflow as gf

COLUMN = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5}
COLUMN |= {"shear_rate": 100, "grain_density": 1000, "packing": 0.55, "overburden": 53.955}
COLUMN |= {"model": "force"}
HEAP = {
    "d_large": 0.003,
    "height": 0.015,
    "feed_rate": 15e-4,
    "heap_length": 0.43,
    "model": "size-density",
}
SOURCE_STEPS = 5000


def solve(**changes):
    return gf.segregate(**COLUMN | changes)


def stored(name):
    return pd.read_csv(DATA / "segregation" / name, comment="#")


def gap(**changes):
    return solve(solver="pinn", **changes).checks[0].value


def accuracy():
    row = table("Largest error in c", "Measured")
    for model, solver in itertools.product(("force", "linear"), ("classical", "pinn")):
        error = np.abs(
            solve(model=model, solver=solver).c.values - stored(f"steady/{model}_model.csv").c_large
        )
        row(f"Steady {model} model, {solver}, against the reference", f"{error.max():.0e}")
    corners = itertools.product((0.0024, 0.006), (0.1, 0.9), (5, 200), ("force", "linear"))
    worst = max(gap(d_large=d, mean_large=c, shear_rate=rate, model=m) for d, c, rate, m in corners)
    row("Steady PINN against classical, 16 corners of the range", f"{worst:.0e}")
    row("Transient force model, PINN against classical", f"{gap(until=60):.0e}")
    row("Transient linear model, PINN against classical", f"{gap(until=5, model='linear'):.0e}")
    heap = gf.segregate(**HEAP, d_small=0.0015, mean_large=0.5, solver="pinn")
    row("Heap, PINN against classical", f"{heap.checks[0].value:.0e}")

    true, errors = {"segregation": 1.3, "diffusion": 0.06}, []
    clean = solve(until=60, fix=true).c[5::5, 10::20]
    for seed in range(5):
        noisy = clean + np.random.default_rng(seed).normal(0, 0.02, clean.shape)
        found = gf.fit_segregation(noisy.to_dataframe().reset_index(), **COLUMN).values
        errors += [abs(found[name] / true[name] - 1) for name in true]
    row(
        "Inverse, 20 profiles of 50 points, noise 0.02: worst coefficient of 5 seeds",
        f"{max(errors):.1%}",
    )


def speed():
    row = table("Run", "Time", "Memory", "Times faster than the source")
    cost, step = peer("duan_torch.py")
    source = SOURCE_STEPS * step["step_seconds"]
    row("The source's 5,000 steps in PyTorch", f"{source:.0f} s", f"{cost.megabytes:.0f} MB", 1)
    for options in "--solver pinn", "--solver classical", "--solver pinn --until 60", "--until 60":
        with tempfile.TemporaryDirectory() as folder:
            cost = grainflow(
                "segregate", *flags(COLUMN).split(), *options.split(), "--out", Path(folder)
            )
        ratio = "" if "until" in options else f"{source / cost.seconds:.0f}"
        row(f"`segregate {options}`", f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB", ratio)
    row(
        "`gf.segregate`, steady and warm",
        f"{1e3 * np.median(timeit.repeat(solve, number=1, repeat=50)):.1f} ms",
        "",
        "",
    )


if __name__ == "__main__":
    os.environ.setdefault("PJRT_NPROC", "1")
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[part]()
