"""Do the intervals hold the truth? Fits every reference flow over seeds and noise.

Usage: python benchmarks/coverage.py [WORKERS]
"""

import itertools
import multiprocessing
import os
import sys

import numpy as np
import pandas as pd
import xarray as xr
from common import COLLAPSES, DATA, table, truth_of

import grainflow as gf
from grainflow.data.degrading import degraded

NOISES, SEEDS = (0.0, 0.02, 0.05, 0.1), range(3)


def one_fit(job):
    case, noise, seed, free = job
    truth = truth_of(case)
    flow = degraded(xr.load_dataset(case / "observed.nc"), noise=noise, seed=seed)
    result = gf.fit(flow, gf.MuI() if free else gf.MuI(I0=truth.I0), seed=seed)
    row = {"case": case.name, "noise": noise, "free": free} | gf.score(result, truth)
    for name, found in result.parameters.items():
        low, high = found.interval
        row |= {f"{name} held": low <= truth.attrs[name] <= high, f"{name} verdict": found.verdict}
        row[f"{name} width"] = (high - low) / 2 / found.value
    seen = result.fields.I.values[result.fields.flowing.values == 1]
    inertial = np.linspace(*np.percentile(seen, [10, 90]), 30)
    true = gf.MuI(truth.mu_s, truth.mu_2, truth.I0)(inertial)
    return row | {"curve": np.abs(result.law(inertial) / true - 1).max()}


def main(workers):
    cases = [*COLLAPSES, DATA / "silo"]
    jobs = [(case, 0.0, 0, True) for case in cases]
    jobs += [
        (case, noise, seed + 3 * NOISES.index(noise), False)
        for seed, noise, case in itertools.product(SEEDS, NOISES, cases)
    ]
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        rows = []
        for row in pool.imap(one_fit, jobs):
            print(row, file=sys.stderr, flush=True)
            rows.append(row)
    fits = pd.DataFrame(rows)

    row = table(
        "Flow",
        "Noise",
        "Fits",
        "Intervals that hold",
        "Worst μs",
        "Worst μ2",
        "Worst p, flowing",
        "Widest μs",
        "Widest μ2",
    )
    given = fits[~fits.free]
    for (flow, noise), group in given.groupby(
        [np.where(given.case == "silo", "silo", "collapses"), "noise"]
    ):
        held = group[["mu_s held", "mu_2 held"]].to_numpy()
        worst = group[["mu_s", "mu_2", "p_flowing", "mu_s width", "mu_2 width"]].abs().max()
        row(
            flow,
            f"{noise:.0%}",
            len(group),
            f"{held.sum()} of {held.size}",
            *(f"{v:.1%}" for v in worst),
        )
    print(
        f"\nCoverage: {given[['mu_s held', 'mu_2 held']].to_numpy().mean():.1%} of {2 * len(given)}"
    )

    row = table("I0 free", "Curve", "μs", "μ2", "I0", "Intervals that hold")
    for _, fit in fits[fits.free].iterrows():
        names = "mu_s", "mu_2", "I0"
        held = sum(fit[f"{name} held"] for name in names)
        row(
            fit.case,
            f"{fit.curve:.2%}",
            *(fit[f"{name} verdict"] for name in names),
            f"{held} of 3",
        )


if __name__ == "__main__":
    os.environ.setdefault("PJRT_NPROC", "1")
    main(int(sys.argv[1]) if sys.argv[1:] else 2)
