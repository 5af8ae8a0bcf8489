"""The flows on which accuracy is judged, each with its true curve."""

import tomllib
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr
from common import DATA, HERE, LAB

import grainflow as gf

SPHERES = tomllib.loads((HERE / "spheres" / "cases.toml").read_text(encoding="utf-8"))
TUNED = [n for n, c in SPHERES["collapse"].items() if "tuned" in SPHERES["material"][c["material"]]]
UNSEEN = [name for name in SPHERES["collapse"] if name not in TUNED]
BEADS = gf.MuI(0.38, 0.64, 0.279)
JUDGED = 0.03, 0.3
"""The range of I in which real grains follow one curve in every apparatus."""


def spheres(name):
    """A particle collapse, and the same spheres' plane shear."""
    if name in SPHERES["collapse"]:
        shear = HERE / "spheres" / f"{SPHERES['collapse'][name]['material']}.csv"
        return xr.load_dataset(HERE / "spheres" / f"{name}.nc"), pd.read_csv(shear)
    shear = pd.read_csv(DATA / "spheres" / "shear.csv")
    if name != "dump":
        return xr.load_dataset(DATA / "spheres" / name / "observed.nc"), shear
    dump = DATA / "spheres" / "periodic" / "run.dump.gz"
    return gf.prepare(dump, vertical="y", grain_density=2500), shear


def basilisk(name):
    folder = DATA / name if name == "silo" else DATA / "collapse" / name
    truth = xr.load_dataset(folder / "truth.nc")
    return xr.load_dataset(folder / "observed.nc"), gf.MuI(truth.mu_s, truth.mu_2, truth.I0)


@cache
def _lab_frames():
    return gf.read(DATA / "lab" / "frames.zip")


def lab(**conditions):
    return gf.prepare(_lab_frames(), **LAB | conditions), BEADS


def simulated(law=BEADS, width=0.8, slope="0deg", diameter=0.02, **walls):
    """A collapse from grainflow's forward solver."""
    column = gf.Collapse(height=1, width=width, length=width + 6, slope=slope)
    settings = {"grain_diameter": diameter, "gravity": 1, "until": 4, "interval": 0.05}
    return gf.simulate(column, law, output_cells=180, **settings | walls).observed, law


def drawn(number):
    """A simulated collapse with a random law, shape, side walls and flaws."""
    random = np.random.default_rng([2027, number])
    mu_s = random.uniform(0.28, 0.6)
    law = gf.MuI(mu_s, mu_s + random.uniform(0.15, 0.35), random.uniform(0.15, 0.5))
    walls = {"wall_gap": random.uniform(0.5, 3), "wall_friction": random.uniform(0.1, 0.3)}
    flow, _ = simulated(
        law,
        width=random.uniform(0.6, 1.6),
        slope=f"{random.choice([0, 0, 5])}deg",
        diameter=1 / random.uniform(25, 100),
        **walls if number % 3 == 0 else {},
    )
    if number % 2:
        flow = flow.drop_dims("surface_point")
    noise, every = (0, 0.02, 0.05, 0.1)[number // 2 % 4], random.choice([1, 2])
    return gf.degraded(flow, noise=noise, every=int(every), seed=number), law


def with_speeds(flow, factor):
    return flow.assign(u=flow.u * factor, v=flow.v * factor)


def without_walls(flow):
    kept = {name: value for name, value in flow.attrs.items() if not name.startswith("wall_")}
    return flow.drop_attrs(deep=False).assign_attrs(kept)
