"""Makes the sphere data in this folder with LAMMPS: collapses and drums as a camera sees them,
profiles of steady layers, and the same spheres in plane shear. Each takes 1 to 25 minutes.

Usage: python benchmarks/spheres/simulate.py [NAME ...], with `lmp` on the PATH
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import grainflow as gf
from grainflow.data.particles import coarse_grain
from grainflow.store.netcdf import write_netcdf

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "cases.toml").read_text(encoding="utf-8"))
DIAMETER, DENSITY, GRAVITY = 0.0015, 2500.0, 9.81
"""The decks are in units of these."""

TIME_STEP, STEADY_STEP, LAYER_LENGTH = 5e-4, 1e-3, 8.4
SHEARED_AT = (0.015, 0.035, 0.07, 0.13, 0.22, 0.36)
"""The inertial numbers aimed at, under about ten grains' weight."""

PRESSURE, DILATANCY = 8.0, 0.16
RIM, LARGE, CELL = 2, 3, 3
"""A drum's types of particle, and the side of the cells in which two sizes are counted."""


def lammps(deck, work, **variables):
    options = [word for pair in variables.items() for word in ("-var", *map(str, pair))]
    subprocess.run(["lmp", "-in", deck, "-screen", "none", *options], cwd=work, check=True)


def collapse(name, work, material, **variables):
    lammps("collapse.lmp", work, name=name, friction=friction_of(material), until=4, **variables)
    dump = gf.read(work / f"{name}.dump")
    write_netcdf(
        filmed(dump.isel(particle=dump.type.values == 1), **variables), HERE / f"{name}.nc"
    )


def drum(name, work, material, **variables):
    lammps("drum.lmp", work, name=name, friction=friction_of(material), **variables)
    keep_drum(name, gf.read(work / f"{name}.dump"), **variables)


def blend(name, work, **variables):
    lammps("drum.lmp", work, name=name, **variables)
    keep_drum(name, dump := gf.read(work / f"{name}.dump"), **variables)
    keep_pattern(name, dump, **variables)


def keep_pattern(name, dump, omega, **_):
    """Means over cells at rest, and over each quarter of a turn since the record began."""
    grains = dump.isel(particle=dump.type.values != RIM)
    turns = (
        omega * STEADY_STEP * (grains.timestep.values - grains.timestep.min().item()) / np.pi / 2
    )
    table = pd.DataFrame({"turns": (4 * turns // 1 + 0.5) / 4})
    for axis in "xy":
        table[axis] = (grains[axis].values // CELL + 0.5) * CELL * DIAMETER
    volume = grains.radius.values**3
    table = table.assign(volume=volume, c_large=volume * (grains.type.values == LARGE))
    sums = table.groupby(["turns", "x", "y"]).sum()
    full = sums[sums.volume > sums.volume.median() / 2]
    (full.c_large / full.volume).rename("c_large").to_csv(HERE / f"{name}.csv", float_format="%.4g")


def keep_drum(name, dump, **variables):
    """In ten parts of the record, each a mean over its frames."""
    dump = dump.isel(particle=dump.type.values != RIM)
    part = (dump.timestep - dump.timestep.min()) // (0.1001 * np.ptp(dump.timestep.values))
    steps = dump.timestep.groupby(part).mean().values[part.values.astype(int)]
    frames = np.bincount(part.values.astype(int)) / np.sum(dump.timestep == dump.timestep[0]).item()
    pooled = dump.assign_coords(timestep=("particle", steps * STEADY_STEP / TIME_STEP))
    flow = filmed(pooled, **variables, cell=1, share=1 / frames[part.values.astype(int)])
    write_netcdf(flow, HERE / f"{name}.nc")


def layer(name, work, material, **variables):
    lammps("layer.lmp", work, name=name, friction=friction_of(material), **variables)
    keep_layer(name, gf.read(work / f"{name}.dump"), **variables)


def keep_layer(name, dump, gap, glass, **_):
    """Means in layers one grain thick, below the height that the packed grains would reach."""
    grains = dump.isel(particle=dump.type.values == 1)
    volume, frames = 4 / 3 * np.pi * grains.radius.values**3, len(np.unique(dump.timestep))
    y, area = grains.y.values, LAYER_LENGTH * gap * frames
    low, high = np.quantile(y, [0.2, 0.8])
    packing = volume[(y > low) & (y < high)].sum() / (area * (high - low))
    top = high + volume[y >= high].sum() / (area * packing)
    edges = np.arange(0, top - 0.5)
    seen = volume * ((grains.z.values > gap - 1) | (glass < 0))
    flux, mass = (
        np.histogram(top - y, edges, weights=w)[0] for w in (seen * grains.vx.values, seen)
    )
    table = {
        "depth [m]": DIAMETER * (edges[:-1] + 0.5),
        "u [m/s]": (GRAVITY * DIAMETER) ** 0.5 * flux / mass,
    }
    text = pd.DataFrame(table).to_csv(index=False, float_format="%.5g")
    (HERE / f"{name}.csv").write_text(f"# packing {packing:.3f}\n{text}", encoding="utf-8")


def chute(name, work, tuned=False, **variables):
    lammps("chute.lmp", work, name=name, **variables)
    keep_chute(name, gf.read(work / f"{name}.dump"), **variables)


def keep_chute(name, dump, side, **_):
    """Means over ten layers and 50 sqrt(d / g), up to the height that the packed grains reach."""
    grains = dump.isel(particle=dump.type.values < 3)
    volume, z = 4 / 3 * np.pi * grains.radius.values**3, grains.z.values
    area, (low, high) = (
        side**2 * len(np.unique(dump.timestep)),
        np.quantile(z, [0.2, 0.8], weights=volume, method="inverted_cdf"),
    )
    packing = volume[(z > low) & (z < high)].sum() / (area * (high - low))
    height = volume.sum() / (area * packing)
    base = low - volume[z <= low].sum() / (area * packing)
    span = (np.maximum(grains.timestep.values - 1, 0) * STEADY_STEP // 50).astype(int)
    layer = np.clip((z - base) / height * 10, 0, 9).astype(int)
    columns = {
        "all": volume,
        "large": volume * (grains.type.values == 2),
        "flux": volume * grains.vx.values,
    }
    sums = pd.DataFrame(columns).groupby([span, layer]).sum()
    span, layer = (sums.index.get_level_values(level) for level in (0, 1))
    table = {
        "t": 50 * (span + 0.5) * (DIAMETER / GRAVITY) ** 0.5,
        "z_low": DIAMETER * height * layer / 10,
        "z_high": DIAMETER * height * (layer + 1) / 10,
        "c_large": (sums["large"] / sums["all"]).values,
        "u": (GRAVITY * DIAMETER) ** 0.5 * (sums["flux"] / sums["all"]).values,
    }
    text = pd.DataFrame(table).to_csv(index=False, float_format="%.4g")
    (HERE / f"{name}.csv").write_text(f"# packing {packing:.3f}\n{text}", encoding="utf-8")


def friction_of(material):
    return CASES["material"][material]["friction"]


def filmed(dump, gap, glass, cell=2, share=1, **_):
    """The velocity of the grains at the front wall, or of all where there is none, in SI."""
    seconds = (DIAMETER / GRAVITY) ** 0.5
    volume = share * 4 / 3 * np.pi * dump.radius.values**3
    seen = (dump.z.values > gap - 1) | (glass < 0)
    flow = coarse_grain(
        dump.timestep.values * TIME_STEP * seconds,
        DIAMETER * np.array([dump.x, dump.y]),
        DIAMETER / seconds * np.array([dump.vx, dump.vy]),
        volume * (seen + 1e-6),
        volume / gap * DIAMETER**2,
        cell * DIAMETER,
    )
    facts = {"grain_diameter": DIAMETER, "density": DENSITY, "gravity": GRAVITY}
    facts |= {"packing": round(flow.packing, 3), "window": flow.window_steps * cell * DIAMETER}
    facts |= {"wall_gap": gap * DIAMETER, "wall_friction": glass} if glass >= 0 else {}
    flow = flow[["u", "v"]].astype("float32").assign(grains=flow.grains)
    return flow.drop_attrs().assign_attrs(facts, y_axis="up", unit_system="SI")


def shear(name, work, friction, jamming, **_):
    rows = []
    for aim in SHEARED_AT:
        packing, rate = round(jamming - DILATANCY * aim, 4), round(aim * PRESSURE**0.5, 3)
        strain = 3 if aim < 0.05 else 8
        lammps(
            "shear.lmp", work, friction=friction, packing=packing, rate=rate, strain=strain, seed=1
        )
        _, xx, yy, zz, xy = np.loadtxt(work / f"shear-{friction}-{packing}-{rate}.txt").T
        pressure = (xx + yy) / 2
        mu, p = -xy / pressure, pressure.mean()
        error = mu.std(ddof=1) / len(mu) ** 0.5
        across = (yy - xx).mean() / 2 / p
        rows.append((rate / p**0.5, -xy.mean() / p, error, packing, zz.mean() / p, across, p))
    columns = "I", "mu", "error", "packing", "lateral_ratio", "across", "pressure"
    pd.DataFrame(rows, columns=columns).round(4).to_csv(HERE / f"{name}.csv", index=False)


if __name__ == "__main__":
    makers = {"material": shear, "collapse": collapse, "drum": drum, "layer": layer, "chute": chute}
    makers["blend"] = blend
    jobs = {
        name: (make, case) for kind, make in makers.items() for name, case in CASES[kind].items()
    }
    for name in sys.argv[1:] or jobs:
        with tempfile.TemporaryDirectory() as folder:
            make, case = jobs[name]
            make(name, Path(shutil.copytree(HERE / "decks", Path(folder) / "decks")), **case)
