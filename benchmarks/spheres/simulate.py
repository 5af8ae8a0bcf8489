"""Makes the sphere data in this folder with LAMMPS: collapses as a camera sees them, and the same
spheres in plane shear. A collapse takes 2 to 9 minutes, and a material's shear cells take 4.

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

TIME_STEP = 5e-4
SHEARED_AT = (0.015, 0.035, 0.07, 0.13, 0.22, 0.36)
"""The inertial numbers aimed at, under about ten grains' weight."""

PRESSURE, DILATANCY = 8.0, 0.16


def lammps(deck, work, **variables):
    options = [word for pair in variables.items() for word in ("-var", *map(str, pair))]
    subprocess.run(["lmp", "-in", deck, "-screen", "none", *options], cwd=work, check=True)


def collapse(name, work, material, **variables):
    friction = CASES["material"][material]["friction"]
    lammps("collapse.lmp", work, name=name, friction=friction, until=4, **variables)
    dump = gf.read(work / f"{name}.dump")
    write_netcdf(
        filmed(dump.isel(particle=dump.type.values == 1), **variables), HERE / f"{name}.nc"
    )


def filmed(dump, gap, glass, **_):
    """The velocity of the grains at the front wall, or of all where there is none, in SI."""
    seconds = (DIAMETER / GRAVITY) ** 0.5
    volume = 4 / 3 * np.pi * dump.radius.values**3
    seen = (dump.z.values > gap - 1) | (glass < 0)
    flow = coarse_grain(
        dump.timestep.values * TIME_STEP * seconds,
        DIAMETER * np.array([dump.x, dump.y]),
        DIAMETER / seconds * np.array([dump.vx, dump.vy]),
        volume * (seen + 1e-6),
        volume / gap * DIAMETER**2,
        2 * DIAMETER,
    )
    facts = {"grain_diameter": DIAMETER, "density": DENSITY, "gravity": GRAVITY}
    facts |= {"packing": round(flow.packing, 3), "window": flow.window_steps * 2 * DIAMETER}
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
    for name in sys.argv[1:] or [*CASES["material"], *CASES["collapse"]]:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(shutil.copytree(HERE / "decks", Path(folder) / "decks"))
            if name in CASES["material"]:
                shear(name, work, **CASES["material"][name])
            else:
                collapse(name, work, **CASES["collapse"][name])
