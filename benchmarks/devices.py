"""The jobs that train a network, on whichever device JAX finds: first cold, and then again.

Usage: python benchmarks/devices.py [JOB ...]; set JAX_PLATFORMS=cpu for the figures beside them.
The published recipe, `paper`, runs only if it is named, since it takes hours without a GPU.
"""

import subprocess
import sys
import time
from pathlib import Path

STARTED = time.perf_counter()

import grainflow as gf  # noqa: E402

DEMO = Path(gf.__file__).parent / "demo"
COLUMN = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5, "shear_rate": 100}


def collapse(**settings):
    try:
        result = gf.fit(DEMO / "observed.nc", gf.MuI(I0=0.3), **settings)
    except gf.ConvergenceError as error:
        result = error.partial
    errors = (f"{k} {error:+.2%}" for k, error in gf.score(result, DEMO / "truth.nc").items())
    return ", ".join([*errors, *(f"fails {c.name}" for c in result.checks if not c.passed)])


def drum():
    result = gf.fit(Path(__file__).parent / "spheres" / "matt-drum.nc", drum=True)
    return f"mu(0.1) {float(result.law(0.1)):.4f}"


def column(**settings):
    result = gf.segregate(**COLUMN, model="force", solver="pinn", **settings)
    return f"c within {result.checks[0].value:.0e}"


JOBS = {
    "collapse": collapse,
    "drum": drum,
    "steady": column,
    "transient": lambda: column(until=60),
    "paper": lambda: collapse(recipe="paper"),
}

if __name__ == "__main__":
    names = sys.argv[1:] or [name for name in JOBS if name != "paper"]
    if names[1:]:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True)
    else:
        answer, times = JOBS[names[0]](), [time.perf_counter() - STARTED]
        if names != ["paper"]:
            JOBS[names[0]]()
            times.append(time.perf_counter() - STARTED - times[0])
        device = sys.modules["jax"].devices()[0].device_kind
        print("", *names, device, answer, *(f"{one:.1f} s" for one in times), "", sep=" | ")
