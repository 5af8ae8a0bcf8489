"""Every command and its Python call, on small and large inputs.

Usage: python benchmarks/commands.py [commands] [fine] [workers]
Only `fine` and the laboratory's frames need GRAINFLOW_DATA.
"""

import json
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, HERE, LAB, REFERENCE, flags, grainflow, python, table, timed

import grainflow as gf

LAW = {"mu_s": 0.36, "mu_2": 0.62, "I0": 0.3}
COLUMN = {"d_large": 0.003, "d_small": 0.002, "height": 0.05, "mean_large": 0.4, "shear_rate": 30}
DEEP = COLUMN | {"d_large": 6e-4, "d_small": 3e-4, "height": 0.3, "until": 3000}
BLEND = {"sizes": "1mm,1.5mm,2mm", "fractions": "0.3,0.4,0.3"}
FEED = {"feed_rate": 0.002, "heap_length": 0.5}
SEARCH = {"vary": "feed_rate=1e-4:1e-1", "rsd_limit": 0.3, "sample_size": "20mL"}
DRUM, FILM = HERE / "spheres" / "polished-drum.nc", REFERENCE / "film" / "film.mp4"
CAMERA = tomllib.loads(FILM.with_name("case.toml").read_text())
del CAMERA["data"]
PROFILE = HERE.parent / "examples" / "layers" / "heap.csv"
HEAP = {"grain_diameter": "1mm", "grain_density": 2500, "packing": 0.6, "slope": "28deg"}
HEAP |= {"wall_gap": "25mm", "wall_friction": 0.2}


def write_dump(path, count, snapshots):
    """Two sizes in millimetres, of which the large are higher up."""
    random, side = np.random.default_rng(0), count**0.5 / 2
    large = np.arange(count) % 8 == 0
    box = f"ITEM: BOX BOUNDS pp pp ff\n0 {side}\n0 {side}\n0 8\nITEM: ATOMS id x y z radius\n"
    with path.open("w") as dump:
        for step in range(snapshots):
            x, y, z = random.random((3, count))
            rows = (
                np.arange(count),
                side * x,
                side * y,
                8 * z ** (1.2 - 0.4 * large),
                0.5 + large / 2,
            )
            dump.write(f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{count}\n{box}")
            np.savetxt(dump, np.transpose(rows), "%.5g")


def write_inputs(work):
    if (frames := DATA / "lab" / "frames.zip").exists():
        zipfile.ZipFile(frames).extractall(work)
    write_dump(work / "small.dump", 2000, 20)
    write_dump(work / "large.dump", 50_000, 100)
    random, c = np.random.default_rng(0), gf.segregate(**COLUMN, until=30).c
    for size, points, profiles, jobs in (
        ("small", 30, c[1::5, ::20], 2),
        ("large", 10**6, c[1:], 100),
    ):
        inertial = 10 ** random.uniform(-3, 0, points)
        mu = gf.MuI(**LAW)(inertial) + random.normal(0, 0.01, points)
        pd.DataFrame({"I": inertial, "mu": mu}).to_csv(work / f"{size}-points.csv", index=False)
        noisy = profiles + random.normal(0, 0.02, profiles.shape)
        noisy.to_dataframe().to_csv(work / f"{size}-profiles.csv")
        grid = COLUMN | {
            "d_large": [0.003, 0.005],
            "mean_large": np.linspace(0.1, 0.9, jobs).tolist(),
        }
        lines = (f"{name} = {value}" for name, value in grid.items())
        (work / f"{size}.toml").write_text("\n".join(["[segregate]", *lines]))


def simulating(scenario, out, sizes, **settings):
    settings = {"grain_diameter": 0.001, "packing": 0.6, "interval": 0.005} | settings
    return (
        f"simulate {scenario} {flags(LAW | sizes | settings)} --out {out}",
        f"gf.simulate(gf.{scenario.title()}(**{sizes}), gf.MuI(**{LAW}), **{settings})",
    )


def fitting(data, out, i0=0.3, **conditions):
    return (
        f"fit {data} {flags(conditions)} --fix I0={i0} --out {out}",
        f"gf.fit('{data}', gf.MuI(I0={i0}), **{conditions})",
    )


def segregating(out, **settings):
    return f"segregate {flags(settings)} --out {out}", f"gf.segregate(**{settings})"


def commands(work):
    """The simulated flows, the tables and the studies are new: no default was chosen on them."""
    write_inputs(work)
    frame, low = "frames/PIVlab_30.txt", {"width": 0.06, "height": 0.04, "length": 0.2}
    tall = {"width": 0.05, "height": 0.12, "length": 0.5}
    silo = {"width": 0.1, "height": 0.15, "outlet": 0.02}
    runs = {
        "`--help`": ("--help", None),
        "An error in the arguments": ("fit --colour red", None),
        "`demo`": ("demo", None),
        "`inspect`, one frame": (f"inspect {frame}", f"gf.inspect('{frame}')"),
        "`inspect`, 100 frames": ("inspect frames", "gf.inspect('frames')"),
        "`convert`, 100 frames": (
            f"convert frames {flags(LAB)} --out a.nc",
            f"gf.prepare('frames', **{LAB})",
        ),
        "`simulate`, a low column": simulating("collapse", "low", low, until=0.25),
        "`simulate`, a silo": simulating("silo", "silo", silo, until=0.5),
        "`simulate`, a tall column on 512 cells": simulating(
            "collapse", "tall", tall, until=0.5, cells=512, output_cells=512
        ),
        "`fit`, that low column": fitting("low", "a"),
        "`fit`, that tall column": fitting("tall", "b"),
        "`fit`, another collapse, code cached": (fitting(REFERENCE / "observed.nc", "c")[0], None),
        "`fit`, 100 laboratory frames": fitting("frames", "d", 0.279, **LAB),
        "Load the low column's fit, and evaluate it": (
            None,
            "gf.load('a').evaluate(0.05, 0.01, 0.1)",
        ),
        "Load the tall column's, and all its fields": (None, "gf.load('b').fields"),
        "`fit`, a drum": (
            f"fit {DRUM} --drum --out drum",
            f"gf.fit('{DRUM}', drum=True)",
        ),
        "`fit`, the demo's film": (
            f"fit {FILM} {flags(CAMERA)} --out film",
            f"gf.fit('{FILM}', **{CAMERA})",
        ),
        "`fit`, a heap's profile": fitting(PROFILE, "profile", 0.279, **HEAP),
        "`compare`, two fits": ("compare drum film --out both", "gf.compare('drum', 'film')"),
        "`segregate`, steady": segregating("e", **COLUMN),
        "`segregate`, steady, by the PINN": segregating("pinn", **COLUMN, solver="pinn"),
        "`segregate`, 1,000 grains deep, in time": segregating("f", **DEEP),
        "`segregate`, three sizes on a heap": segregating("heap", **BLEND, **FEED),
        "`segregate`, three sizes in that drum": segregating(
            "turned", **BLEND, flow="drum", turns=5
        ),
        "`segregate --vary`": segregating("search", **BLEND, heap_length=0.5, **SEARCH),
    }
    for size, rows in ("small", "40,000"), ("large", "5 million"):
        stated = {"vertical": "z", "length_unit": "mm", "time_step": 0.01}
        runs[f"`concentration`, {rows} rows of a dump"] = (
            f"concentration {size}.dump {flags(stated)} --out {size}-shares.csv",
            f"gf.concentration('{size}.dump', **{stated})",
        )
    for size, rows in ("small", "1,000"), ("large", "100,000"):
        runs[f"`segregate --measured`, {rows} points"] = (
            f"segregate {flags(COLUMN)} --measured {size}-profiles.csv --out g{size}",
            f"gf.fit_segregation('{size}-profiles.csv', **{COLUMN})",
        )
    for size, rows in ("small", "30"), ("large", "a million"):
        runs[f"`fit-points`, {rows}"] = (
            f"fit-points {size}-points.csv --out h{size}",
            f"import pandas; gf.fit_points(*pandas.read_csv('{size}-points.csv').values.T)",
        )
    for size, jobs in ("small", 4), ("large", 200):
        runs[f"`study`, {jobs} mixtures"] = (
            f"study {size}.toml --out i{size}",
            f"gf.run_study('{size}.toml', 'j{size}')",
        )
    row = table("Run", "Command", "Python call")
    for name, (command, call) in runs.items():
        if "frames" in (call or "") and not (work / "frames").exists():
            continue
        cache = work / "cache" if name.endswith(("that low column", "cached")) else None
        options = {"folder": work, "cache": cache, "allowed": (2 * ("error" in name),)}
        row(
            name,
            grainflow(*command.split(), **options) if command else "",
            python(call, folder=work) if call else "",
        )


def fine(work):
    """One flow at two resolutions. Each error is the mean of three seeds."""
    row = table("Vectors", "μs", "μ2", "p, flowing", "Command")
    for name, case in ("61,000", REFERENCE), ("988,000", DATA / "collapse-fine"):
        costs, errors = [], []
        for seed in range(3):
            options = f"--fix I0=0.3 --seed {seed} --overwrite --out".split()
            costs.append(
                grainflow("fit", case / "observed.nc", "--truth", case / "truth.nc", *options, work)
            )
            errors.append(json.loads((work / "result.json").read_text())["errors"])
        mean = pd.DataFrame(errors).mean()
        row(
            name,
            f"{mean.mu_s:+.2%}",
            f"{mean.mu_2:+.2%}",
            f"{mean.p_flowing:.2%}",
            sorted(costs)[1],
        )


def workers(work):
    study = work / "study.toml"
    study.write_text(
        f"[fit]\ndata = '{REFERENCE}/observed.nc'\nfix = {{ I0 = 0.3 }}\nseed = {[*range(8)]}"
    )
    command = sys.executable, "-m", "grainflow", "study", study, "--out"
    one = timed("taskset", "-c", 0, *command, work / "one", "--workers", 1).seconds
    two = timed(*command, work / "two", "--workers", 2).seconds
    print(f"\nEight fits: {one:.0f} s on one core, {two:.0f} s on two; {one / two:.2f} times.")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["commands", "fine", "workers"]:
        with tempfile.TemporaryDirectory() as folder:
            {"commands": commands, "fine": fine, "workers": workers}[part](Path(folder))
