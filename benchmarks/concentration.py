"""How often the intervals of a segregation fit hold the truth, and fits of published deposits.

Usage: python benchmarks/concentration.py [intervals] [deposits]
"""

import sys

import numpy as np
import pandas as pd
from common import DATA

import grainflow as gf

COLUMN = {"d_large": 0.003, "d_small": 0.002, "height": 0.03, "shear_rate": 20}
COLUMN |= {"mean_large": 0.5, "model": "linear"}
TRUE = {"segregation": 0.2, "diffusion": 0.05}
HEAP = {"d_large": 0.003, "height": 0.015, "feed_rate": 15e-4, "heap_length": 0.43}
BINS, NOISE, TIMES = 5, 0.01, [2, 5, 10, 20]


def binned(c):
    edges = np.linspace(0, COLUMN["height"], BINS + 1)
    below = c.cumulative_integrate("z").interp(z=edges)
    means = below.diff("z").assign_coords(z=(edges[1:] + edges[:-1]) / 2) / edges[1]
    return means.rename("c_large").to_dataframe().reset_index()


def intervals():
    truth = TRUE | {"segregation/diffusion": TRUE["segregation"] / TRUE["diffusion"]}
    steady = gf.segregate(**COLUMN, fix=TRUE).c
    transient = gf.segregate(**COLUMN, fix=TRUE, until=TIMES[-1]).c.interp(t=TIMES)
    for table, draws in (binned(steady), 200), (binned(transient), 40):
        rows = []
        for seed in range(draws):
            noise = np.random.default_rng(seed).normal(0, NOISE, len(table))
            result = gf.fit_segregation(table.assign(c_large=table.c_large + noise), **COLUMN)
            for name, found in result.parameters.items():
                (low, high), true = found.interval, truth[name]
                rows.append((name, low < true < high, (high - low) / 2 / true))
        for name, found in pd.DataFrame(rows, columns=["name", "held", "half"]).groupby("name"):
            print(
                f"{name}: {found.held.head(20).sum()} of 20 and {found.held.sum()} of {draws} hold "
                f"the truth. Median half-width {found.half.median():.1%}."
            )


def deposits():
    path = DATA / "segregation" / "published" / "duan2021_fig13_heap_dem.csv"
    cases = pd.read_csv(path, comment="#").groupby(["R_d", "R_rho", "c_feed"])
    for (size, density, feed), rows in cases:
        result = gf.fit_segregation(
            {"x": rows.x_over_L * HEAP["heap_length"], "c_large": rows.c_large},
            **HEAP,
            d_small=HEAP["d_large"] / size,
            density_ratio=density,
            mean_large=feed,
            model="size-density",
        )
        print(f"Size ratio {size}, density ratio {density}, feed {feed}:", result, "", sep="\n")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["intervals", "deposits"]:
        {"intervals": intervals, "deposits": deposits}[part]()
