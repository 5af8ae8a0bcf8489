"""Every command and its Python call, on small and large inputs, and the training step.

Usage: python benchmarks/commands.py [commands] [step] [workers]
"""

import os
import sys
import tempfile
import timeit
import zipfile
from pathlib import Path

import numpy as np
from common import DATA, LAB, REFERENCE, grainflow, table, timed

COLLAPSE = (
    "collapse --mu-s 0.3 --mu-2 0.54 --I0 0.3 --grain-diameter 0.03333 --width 1 --height 1 "
    "--gravity 1 --length 5 --until 5 --interval 0.05"
)
SIMULATE = (
    "gf.simulate(gf.Collapse(1, 1, 5), gf.MuI(0.3, 0.54, 0.3), grain_diameter=0.03333, "
    "gravity=1, until=5, interval=0.05)"
)


def commands(work):
    zipfile.ZipFile(DATA / "lab" / "frames.zip").extractall(work)
    fit, fine, frame = "--fix I0=0.3 --out", DATA / "collapse-fine", "frames/PIVlab_30.txt"
    conditions = " ".join(LAB[:-2])
    runs = {
        "`--help`": ("--help", None),
        "An error in the arguments": ("fit --colour red", None),
        "`inspect`, one frame": (f"inspect {frame}", f"gf.inspect('{frame}')"),
        "`inspect`, 100 frames": ("inspect frames", "gf.inspect('frames')"),
        "`convert`, 100 frames": (f"convert frames {conditions} --out a.nc", None),
        "`demo`": ("demo", None),
        "`fit`, 61,000 vectors": (
            f"fit {REFERENCE} {fit} a",
            f"gf.fit('{REFERENCE}', gf.MuI(I0=0.3))",
        ),
        "`fit`, another collapse, code cached": (
            f"fit {REFERENCE.with_name('mus040-mu064')} {fit} b",
            None,
        ),
        "`fit`, 988,000 vectors": (f"fit {fine} {fit} c --truth {fine}/truth.nc", None),
        "`fit`, laboratory frames": (f"fit frames {' '.join(LAB)} --out d", None),
        "Load a result and evaluate it": (None, "gf.load('a').evaluate(1, 0.2, 2)"),
        "`simulate collapse`": (f"simulate {COLLAPSE} --out e", SIMULATE),
    }
    row = table("Run", "Command", "Python call")
    for name, (command, call) in runs.items():
        cache = work / "cache" if "61,000" in name or "cached" in name else None
        costs = [
            command
            and grainflow(
                *command.split(), folder=work, cache=cache, allowed=(2 * ("error" in name),)
            ),
            call and timed(sys.executable, "-c", f"import grainflow as gf; {call}", folder=work),
        ]
        row(name, *(f"{c.seconds:.2f} s, {c.megabytes:.0f} MB" if c else "" for c in costs))
        if "--truth" in (command or ""):
            scored = costs[0].output.splitlines()[-2]
    print("\nAt full resolution:", scored)


def step(_):
    os.environ.setdefault("PJRT_NPROC", "1")
    import time

    import jax

    import grainflow as gf
    from grainflow.inverse import fast

    square, multiply = jax.numpy.ones((2048, 2048)), jax.jit(lambda a: a @ a)
    peak = (
        2
        * 2048**3
        / min(timeit.repeat(lambda: multiply(square).block_until_ready(), number=1, repeat=8))
    )
    ticks = []
    gf.fit(REFERENCE, gf.MuI(I0=0.3), watch=lambda _: ticks.append(time.perf_counter()))
    seconds, hidden = np.median(np.diff(ticks)) / fast.ROUND, (fast.DEPTH - 1) * fast.WIDTH**2
    # Three products for each column of values or derivatives, and SOAP's six for each layer.
    columns = 4 * fast.COLLOCATION + fast.VECTORS + fast.CONSTRAINTS
    rate = (6 * columns * (hidden + 8 * fast.WIDTH) + 12 * hidden * fast.WIDTH) / seconds
    print(
        f"\nA step takes {1e3 * seconds:.2f} ms: {rate / 1e9:.0f} GFLOP/s, "
        f"{rate / peak:.0%} of one core's {peak / 1e9:.0f}."
    )


def workers(work):
    study = work / "study.toml"
    study.write_text(
        f"[fit]\ndata = '{REFERENCE}'\nfix = {{ I0 = 0.3 }}\nseed = [0, 1, 2, 3, 4, 5, 6, 7]"
    )
    command = sys.executable, "-m", "grainflow", "study", study, "--out"
    one = timed("taskset", "-c", 0, *command, work / "one", "--workers", 1).seconds
    two = timed(*command, work / "two", "--workers", 2).seconds
    print(f"\nEight fits: {one:.0f} s on one core, {two:.0f} s on two; {one / two:.2f} times.")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["commands", "workers", "step"]:
        with tempfile.TemporaryDirectory() as folder:
            {"commands": commands, "step": step, "workers": workers}[part](Path(folder))
