"""Times and memory beside those of an earlier commit, cold and one after the other.

Usage: python benchmarks/earlier.py COMMIT [JOB ...]. It needs only the repository and its history.
"""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from common import HERE, REFERENCE, flags, grainflow, python, table

import grainflow as gf

COLLAPSE = REFERENCE / "observed.nc"
COLUMN = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5, "shear_rate": 100}
COLUMN |= {"grain_density": 1000, "overburden": 53.955, "model": "force", "until": 60}
RUNS, FRAMES, SIDE = 5, 2000, 128
FIELDS = """
import dataclasses, pathlib, xarray
from grainflow.store.netcdf import write_netcdf
result = gf.load('fit')
run = dataclasses.replace(result.runs[0], grains=xarray.load_dataarray('../grains.nc'))
write_netcdf(dataclasses.replace(result, runs=[run]).fields, pathlib.Path('fields.nc'))
"""
JOBS = {
    "fit": f"fit {COLLAPSE} --fix I0=0.3",
    "joint": "fit " + "".join(f"../{run}.nc " for run in range(RUNS)) + "--fix I0=0.3",
    "transient": f"segregate {flags(COLUMN)} --solver pinn",
    "points": "fit-points ../points.csv",
    "fields": None,
}


def write_inputs(work):
    random, flow = np.random.default_rng(0), xr.load_dataset(COLLAPSE)
    inertial = 10 ** random.uniform(-3, 0, 10**6)
    mu = gf.MuI(0.38, 0.64, 0.279)(inertial) + random.normal(0, 0.01, len(inertial))
    pd.DataFrame({"I": inertial, "mu": mu}).to_csv(work / "points.csv", index=False)
    for run in range(RUNS):
        gf.degraded(flow, noise=0.01, seed=run).to_netcdf(work / f"{run}.nc")
    counts = {"t": FRAMES, "y": SIDE, "x": SIDE}
    axes = {k: np.linspace(*flow[k].values[[0, -1]], count) for k, count in counts.items()}
    flow.u.notnull().sel(axes, method="nearest").assign_coords(axes).to_netcdf(work / "grains.nc")


def cost_of(job, tree):
    """`fields` writes those of the `fit` job, which must come before it."""
    os.environ["PYTHONPATH"] = str(tree / "src")
    if JOBS[job] is None:
        return python("pass" + FIELDS, folder=tree)
    return grainflow(*JOBS[job].split(), "--out", job, folder=tree)


def main(work, commit, *jobs):
    write_inputs(work)
    for name, revision in ("then", commit), ("now", "HEAD"):
        archive = ["git", "archive", f"--prefix={name}/", revision, "src"]
        files = subprocess.check_output(archive, cwd=HERE.parent)
        subprocess.run(["tar", "x"], input=files, cwd=work, check=True)
    compileall.compile_dir(work, quiet=1)  # as pip does
    row, costs = table("Job", commit, "Now", "Times faster"), {}
    for job in jobs or JOBS:
        then, costs[job] = (cost_of(job, work / name) for name in ("then", "now"))
        row(job, then, costs[job], f"{then.seconds / costs[job].seconds:.1f}")
    if {"fit", "joint"} <= costs.keys():
        print(
            f"\n{RUNS} runs jointly: {costs['joint'].seconds / costs['fit'].seconds:.1f} times one"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
