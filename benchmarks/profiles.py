"""Exact profiles of glass beads, from SciPy's quadrature and its boundary-value solver."""

import numpy as np
import tomli_w
from scipy.integrate import quad, solve_bvp

import grainflow as gf

BEADS = gf.Fluidity(0.382, 0.643, 0.279, 0.48)
DIAMETER, DENSITY, PACKING, HEIGHT = 0.001, 2500, 0.6, 0.025
GRAINS = {
    "grain_diameter": DIAMETER,
    "grain_density": DENSITY,
    "packing": PACKING,
    "wall_gap": "none",
}
DEPTH = (np.arange(50) + 0.5) / 50 * HEIGHT
HEAP = {"slope": 28, "wall_gap": 0.025, "wall_friction": 0.2}
LOCAL_GIVEN = gf.Fluidity(BEADS.mu_s, BEADS.mu_2, BEADS.I0)
SERIES = {
    "Five inclines": (0.01, gf.MuI(), [{"slope": slope} for slope in range(22, 31, 2)]),
    "One heap": (0.01, gf.MuI(I0=BEADS.I0), [HEAP]),
    "Two loads of a cell": (
        0.01,
        gf.MuI(I0=BEADS.I0),
        [{"lid_pressure": 600, "lid_stress": 310}, {"lid_pressure": 1500, "lid_stress": 680}],
    ),
    "A non-local cell": (
        0.02,
        LOCAL_GIVEN,
        [{"lid_pressure": 600, "lid_stress": 260, "amplitude": BEADS.A}],
    ),
    "A non-local heap": (0.02, LOCAL_GIVEN, [HEAP | {"slope": 25, "amplitude": BEADS.A}]),
}
"""The noise, the law to fit, and each run's conditions."""


def speed(slope=0, lid_pressure=0, lid_stress=0, wall_gap=np.inf, wall_friction=0, amplitude=0):
    mu_s, mu_2, I0, _ = BEADS.parameters.values()
    weight, angle = DENSITY * PACKING * 9.81, np.radians(slope)

    def load(z):
        """mu, and d sqrt(rho / p)."""
        pressure = lid_pressure + weight * z * np.cos(angle)
        mu = (lid_stress + weight * z * np.sin(angle)) / pressure - wall_friction * z / wall_gap
        return mu, DIAMETER * np.sqrt(DENSITY / pressure)

    def local_rate(z):
        mu, time = load(z)
        return I0 * max(mu - mu_s, 0) / (mu_2 - mu) / time

    def slopes(grains, state):
        (mu, time), (g, gradient, _) = load(grains * DIAMETER), state
        source = (mu_2 - mu_s) * g * ((mu_s - mu) / (mu_2 - mu) + mu * g * time / I0)
        return np.array([gradient, source / amplitude**2, -mu * g * DIAMETER])

    if not amplitude:
        return np.array([quad(local_rate, z, HEIGHT)[0] for z in DEPTH])
    grains = np.linspace(1e-4, HEIGHT / DIAMETER, 200)
    start = np.outer([100, 0, 0], np.ones(200))
    solved = solve_bvp(slopes, lambda a, b: [a[1], b[1], b[2]], grains, start, max_nodes=10**4)
    assert solved.success
    return solved.sol(DEPTH / DIAMETER)[2]


def conditions_of(run):
    stated = {name: value for name, value in run.items() if name != "amplitude"}
    return stated | ({"slope": f"{run['slope']}deg"} if "slope" in run else {})


def as_run(speeds, run):
    return {"data": gf.profile(DEPTH, speeds)} | conditions_of(run)


def write_case(folder, noise, law, runs):
    random, listed = np.random.default_rng(0), []
    for number, run in enumerate(runs):
        noisy = speed(**run) * random.normal(1, noise, len(DEPTH))
        gf.profile(DEPTH, noisy).to_dataframe().to_csv(folder / f"{number}.csv")
        listed.append({"data": f"{number}.csv"} | conditions_of(run))
    fixed = {name: value for name, value in law.parameters.items() if name not in law.unknowns}
    case = GRAINS | {"law": law.NAME, "fix": fixed, "run": listed}
    (folder / "series.toml").write_text(tomli_w.dumps(case), encoding="utf-8")
    return folder / "series.toml"
