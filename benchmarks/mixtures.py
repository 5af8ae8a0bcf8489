"""Segregation against particles: chutes, heaps and a drum.

Usage: python benchmarks/mixtures.py [chutes] [models] [heaps] [drum]
"""

import contextlib
import itertools
import sys
import tomllib

import numpy as np
import pandas as pd
import xarray as xr
from common import DATA, HERE, table

import grainflow as gf

SPHERES = HERE / "spheres"
MODELS = "percolation", "force", "linear", "trewhela"
HEAP = {"d_large": 0.003, "height": 0.015, "feed_rate": 15e-4, "heap_length": 0.43}
D_SMALL, D_SMALL_OF_REFERENCES = 0.0015, 0.0015328
EARLIER_TURNS = 0.15
"""For which the drum flowed before its record began: 1.4 radians, less the angle of repose."""


def list_chutes():
    """The name, whether it set coefficients, the particles' profiles, and the settings."""
    for ratio in 2, 3:
        if (path := DATA / "spheres" / "chute" / f"ratio-{ratio}.csv").exists():
            case = {"ratio": ratio, "large": 0.5, "slope": 25}
            yield path.stem, True, *_chute(path, case, D_SMALL_OF_REFERENCES)
    for name, case in tomllib.loads((SPHERES / "cases.toml").read_text())["chute"].items():
        yield name, "tuned" in case, *_chute(SPHERES / f"{name}.csv", case, D_SMALL)


def _chute(path, case, small):
    rows = pd.read_csv(path, comment="#")
    return rows.pivot(index="t", columns="z_low", values="c_large"), {
        "d_small": small,
        "d_large": small * case["ratio"],
        "mean_large": case["large"],
        "slope": f"{case['slope']}deg",
        "height": rows.z_high.max(),
        "until": rows.t.max(),
    }


def in_bins(line, count):
    values = np.asarray(line)
    return (
        ((values[..., 1:] + values[..., :-1]) / 2).reshape(*values.shape[:-1], count, -1).mean(-1)
    )


def degree(c, mean):
    return c.var() / (mean * (1 - mean))


def judge(particles, settings, **changes):
    """RMS error over all times and bins, both final degrees, and what the band holds."""
    result, bins = gf.segregate(**settings | changes), particles.shape[1]
    predicted, last = in_bins(result.c.interp(t=particles.index.values), bins), particles.values[-1]
    low, high = in_bins(result.band.low, bins), in_bins(result.band.high, bins)
    measured = degree(last, last.mean())
    return {
        "rms": np.sqrt(np.mean((predicted - particles.values) ** 2)),
        "degree": result.degree,
        "measured": measured,
        "points": np.mean((low <= last) & (last <= high)),
        "holds": result.band.degree[0] <= measured <= result.band.degree[1],
        "band": result.band.degree,
    }


def chutes():
    heads = "Chute", "Set constants", "R", "Large", "Slope", "RMS in c", "Degree", "Particles"
    row = table(*heads, "Error")
    for name, tuned, particles, settings in list_chutes():
        found = judge(particles, settings)
        row(
            name,
            "yes" if tuned else "no",
            f"{settings['d_large'] / settings['d_small']:g}",
            settings["mean_large"],
            settings["slope"].replace("deg", "°"),
            f"{found['rms']:.3f}",
            "{:.2f} ({:.2f} to {:.2f})".format(found["degree"], *found["band"]),
            f"{found['measured']:.2f}",
            f"{found['degree'] / found['measured'] - 1:+.0%}",
        )


def models():
    heads = "Model", "Chutes", "Refused", "RMS in c", "Band holds the degree", "And c, by bin"
    row = table(*heads)
    for model, tuned in itertools.product(MODELS, (True, False)):
        cases, answers = [chute for _, kind, *chute in list_chutes() if kind == tuned], []
        for chute in cases:
            with contextlib.suppress(gf.InputError):
                answers.append(judge(*chute, model=model))
        found = pd.DataFrame(answers)
        row(
            f"`{model}`",
            "that set constants" if tuned else "that set none",
            len(cases) - len(found),
            f"{found.rms.mean():.2f}",
            f"{found.holds.sum()} of {len(found)}",
            f"{found.points.mean():.0%}",
        )


def heaps():
    path = DATA / "segregation" / "published" / "duan2021_fig13_heap_dem.csv"
    deposits = pd.read_csv(path, comment="#").groupby(["R_d", "R_rho", "c_feed"])
    row = table("Twelve deposits, fed with", "Mean RMS in c", "Worst", "Band holds, by bin")
    for own in False, True:
        errors, held = [], []
        for (size, density, feed), rows in deposits:
            mixture = {"d_small": HEAP["d_large"] / size, "density_ratio": density}
            result = gf.segregate(
                **HEAP, **mixture, mean_large=rows.c_large.mean() if own else feed
            )
            bins = (20 * rows.x_over_L).astype(int)
            low, c, high = (
                line.coarsen(x=line.size // 20).mean().values[bins]
                for line in (result.band.low, result.deposit, result.band.high)
            )
            errors.append(np.sqrt(np.mean((c - rows.c_large) ** 2)))
            held += list((low <= rows.c_large) & (rows.c_large <= high))
        row(
            "each deposit's own mean" if own else "the nominal feed",
            f"{np.mean(errors):.3f}",
            f"{max(errors):.3f}",
            f"{np.mean(held):.0%}",
        )


def drum():
    """The drum is fitted from its wall, and the pattern predicted from that fit."""
    case = tomllib.loads((SPHERES / "cases.toml").read_text())["blend"]["mixed-drum"]
    particles, small = pd.read_csv(SPHERES / "mixed-drum.csv"), 2 * D_SMALL / (1 + case["ratio"])
    particles = particles[particles.turns == particles.turns.max()]
    side, middle = np.diff(np.unique(particles.x)).min(), particles.turns.max() + EARLIER_TURNS
    measured = particles.groupby([particles.x // side, particles.y // side]).c_large.mean()
    settings = {"d_small": small, "d_large": small * case["ratio"], "mean_large": 0.5}
    settings |= {"flow": gf.fit(SPHERES / "mixed-drum.nc", drum=True), "turns": middle + 1 / 8}
    row = table(f"After {middle:.1f} turns", "RMS in c", "Correlation", "Degree", "Particles")
    for model in "percolation", "linear":
        result = gf.segregate(**settings, model=model)
        cells = xr.Dataset({"large": result.c * result.volume, "volume": result.volume})
        cells = cells.to_dataframe().reset_index().dropna().query(f"turns > {middle - 1 / 8}")
        sums = cells.groupby([cells.x // side, cells.y // side]).sum()
        c = (sums.large / sums.volume).reindex(measured.index)
        band = degree(c, 0.5) * np.array([result.degree, *result.band.degree]) / result.degree
        row(
            f"`{model}`",
            f"{np.sqrt(np.mean((c - measured) ** 2)):.2f}",
            f"{c.corr(measured):.2f}",
            "{:.2f} ({:.2f} to {:.2f})".format(*band),
            f"{degree(measured, 0.5):.2f}",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (chutes, models, heaps, drum)}
    for part in sys.argv[1:] or parts:
        parts[part]()
