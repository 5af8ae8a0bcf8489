"""Drums and steady layers: exact profiles, simulated spheres and one measured drum.

Usage: python benchmarks/apparatus.py [PART ...]
The parts are exact, layers, drums, creep, measured and speed.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import profiles
from accuracy import against_shear, fitted, holds, shown
from common import DATA, HERE, grainflow, python, table
from flows import SPHERES
from profiles import BEADS, GRAINS

import grainflow as gf
from grainflow.apparatus.drum import drum_of
from grainflow.report.style import FAINT, FIT, REFERENCE, panels

DRAWS = 40
REFERENCE_DRUM = DATA / "spheres" / "drum"
FILM = {"frame_rate": 1000, "pixel_scale": "0.21897mm", "grain_diameter": "1.5328mm"}
FILM |= {"grain_density": 2500, "packing": 0.576, "wall_gap": "15.33mm", "wall_friction": 0.2}
DIAMETER, DENSITY, GRAVITY = 0.0015, 2500, 9.81
"""Of the spheres in benchmarks/spheres."""


def exact():
    row = table("Profiles", "Noise", "Parameter", "Worst error", "Identified", "Intervals hold")
    for name, (noise, law, runs) in profiles.SERIES.items():
        speeds = [profiles.speed(**run) for run in runs]
        for kind in "each speed", "the largest":
            results = []
            for seed in range(DRAWS):
                random = np.random.default_rng(seed)
                sizes = (u if kind == "each speed" else u.max() for u in speeds)
                data = [
                    u + size * random.normal(0, noise, len(u))
                    for u, size in zip(speeds, sizes, strict=True)
                ]
                results.append(
                    fitted(list(map(profiles.as_run, data, runs, strict=True)), law, **GRAINS)
                )
            for parameter in law.unknowns:
                true, found = getattr(BEADS, parameter), [r.parameters[parameter] for r in results]
                row(
                    name,
                    f"{noise:.0%} of {kind}",
                    parameter,
                    f"{max((one.value / true - 1 for one in found), key=abs):+.1%}",
                    sum(one.verdict == "identified" for one in found),
                    sum(holds(one, true) for one in found),
                )


def shear_of(material):
    return pd.read_csv(
        HERE / "spheres" / f"{material}.csv" if material else DATA / "spheres" / "shear.csv"
    )


def layer_run(name):
    case, path = SPHERES["layer"][name], HERE / "spheres" / f"{name}.csv"
    run = {"data": path, "packing": path.read_text().split()[2], "slope": f"{case['slope']}deg"}
    if case["pressure"]:
        unit = DENSITY * GRAVITY * DIAMETER
        run |= {"lid_pressure": unit * case["pressure"], "lid_stress": unit * case["stress"]}
    if case["glass"] > 0:
        run |= {"wall_gap": DIAMETER * case["gap"], "wall_friction": case["glass"]}
    return run


def judge(row, name, material, result, *more):
    found = against_shear(result, shear_of(material))
    tuned = not material or "tuned" in SPHERES["material"][material]
    held = found["failed"] or ("yes" if found["held"].all() else "no")
    row(
        name,
        "yes" if tuned else "no",
        f"{found['error']:+.1%}",
        f"{found['width']:.1%}",
        held,
        *more,
    )


def layers():
    row = table("Spheres", "Set constants", "Curve", "Half-width", "Band holds", "A")
    kinds = {"three inclines": "2", "two cells": "cell", "a heap": "heap", "all six": ""}
    for material in dict.fromkeys(case["material"] for case in SPHERES["layer"].values()):
        for kind, start in kinds.items():
            runs = [layer_run(n) for n in SPHERES["layer"] if n.startswith(f"{material}-{start}")]
            result = fitted(runs, grain_diameter=DIAMETER, grain_density=DENSITY, wall_gap="none")
            amplitude = str(result.runs[0].record.estimated.get("A", "")).replace("+-", "±")
            judge(row, f"{material}, {kind}", material, result, amplitude)


def every_drum():
    """Name, material and mean flow."""
    if REFERENCE_DRUM.is_dir():
        yield "drum", None, gf.prepare(REFERENCE_DRUM / "observed.nc", drum=True)
    for name, case in SPHERES["drum"].items():
        yield name, case["material"], gf.prepare(HERE / "spheres" / f"{name}.nc", drum=True)


def drums():
    row = table(
        "Spheres", "Set constants", "Curve", "Half-width", "Band holds", "Rate", "Radius, d"
    )
    cases = list(every_drum())
    if REFERENCE_DRUM.is_dir():
        cases.insert(
            1, ("drum, film", None, gf.prepare(REFERENCE_DRUM / "film.mp4", drum=True, **FILM))
        )
    for name, material, flow in cases:
        case, drum = SPHERES["drum"].get(name, {"omega": 0.02, "radius": 32}), drum_of(flow.attrs)
        rate = abs(drum.rate) / case["omega"] / (GRAVITY / flow.grain_diameter) ** 0.5 - 1
        radius = drum.radius / flow.grain_diameter - case["radius"]
        judge(row, name, material, fitted(flow), f"{rate:+.1%}", f"{radius:+.1f}")
    if REFERENCE_DRUM.is_dir():
        collapses = [DATA / "spheres" / name / "observed.nc" for name in ("narrow", "wide")]
        judge(row, "drum + narrow + wide", None, fitted([cases[0][2], *collapses]), "", "")


def across_the_middle(flow):
    """The slope of the surface, and the speed over the drum's in a strip through the axis."""
    drum, d = drum_of(flow.attrs), flow.grain_diameter
    x, y = flow.surface_x.values - drum.x, flow.surface_y.values - drum.y
    for _ in range(2):  # the second line is through the middle half only
        rise, level = np.polyfit(x, y, 1)
        x, y = np.array([x, y])[:, np.abs(x + rise * y) < np.hypot(1, rise) * drum.radius / 2]
    along = np.array([1, rise]) / np.hypot(1, rise)
    cells = flow[["u", "v"]].to_dataframe().dropna().reset_index()
    place = cells[["x", "y"]].values.T
    sliding = along @ (cells[["u", "v"]].values.T - drum.velocity(place))
    place = place - [[drum.x], [drum.y]]
    depth = (level + rise * place[0] - place[1]) * along[0]
    strip = pd.DataFrame({"depth": depth, "u": np.abs(sliding)})[np.abs(along @ place) < 3 * d]
    return np.degrees(np.arctan(abs(rise))), strip.groupby(strip.depth // d).mean()


def creep():
    """The middle of a drum as a heap, with the local law from plane shear."""
    row = table("Spheres", "Creep decays over, d", "A, creeping zone", "A, whole depth", "Drag")
    for name, material, flow in every_drum():
        shear, (slope, strip) = shear_of(material), across_the_middle(flow)
        law = gf.Fluidity(**gf.fit_points(shear.I, shear.mu).values)
        given = {
            key: flow.attrs[key]
            for key in ("grain_diameter", "packing", "wall_gap", "wall_friction")
        }
        given |= {"grain_density": flow.density, "slope": f"{slope}deg"}
        creeping = strip[strip.u < 0.1 * strip.u.max()].iloc[:10]
        decay = -1 / np.polyfit(creeping.depth[:6], np.log(creeping.u[:6]), 1)[0]
        fits = (fitted(gf.profile(one.depth, one.u), law, **given) for one in (creeping, strip))
        part, whole = fits
        found = [shown(one.parameters["A"]) if one.sound else "no verdict" for one in (part, whole)]
        drag = whole.runs[0].record.estimated["wall_friction"].value / flow.wall_friction
        row(name, f"{decay / flow.grain_diameter:.1f}", *found, f"{drag:.1f}")


def measured():
    """Alizadeh et al. (2013): a long drum, whose layer must carry down what the bed brings up."""
    radius, rate, diameter, slope, top, packing = 0.12, 1.2147, 0.003, 27, 0.03, 0.6
    u, y = np.loadtxt(DATA / "measured" / "alizadeh2013_drum_profile.txt", skiprows=1).T
    depth, sliding, mu = -y - top, -rate * y - u, np.tan(np.radians(slope))
    inertial = BEADS.I0 * (mu - BEADS.mu_s) / (BEADS.mu_2 - mu)
    scale = inertial * np.sqrt(packing * GRAVITY * np.cos(np.radians(slope))) / diameter
    layer = (rate * (radius**2 - top**2) / 2 / (2 / 5 * scale)) ** (2 / 5)

    def predicted(z):
        return rate * (z + top) - 2 / 3 * scale * np.maximum(layer**1.5 - np.abs(z) ** 1.5, 0)

    grains = {"grain_diameter": diameter, "grain_density": 2500, "packing": packing}
    upper = depth < np.interp(-0.1 * sliding.max(), -np.sort(sliding)[::-1], np.sort(depth))
    point = gf.fit(
        gf.profile(depth[upper], sliding[upper]), slope=f"{slope}deg", wall_gap="none", **grains
    )
    row = table("", "Surface speed, m/s", "Depth at which u = 0, mm", "I at μ = tan 27°")
    z, order = np.linspace(0, radius - top, 400), np.argsort(u)
    row(
        "Measured",
        f"{-u.min():.2f}",
        f"{1000 * np.interp(0, u[order], depth[order]):.0f}",
        f"{point.points.I.item():.2f}",
    )
    row(
        "Glass beads' law",
        f"{-predicted(0):.2f}",
        f"{1000 * np.interp(0, predicted(z), z):.0f}",
        f"{inertial:.2f}",
    )
    print(f"RMS difference: {np.sqrt(np.mean((predicted(depth) - u) ** 2)):.3f} m/s")
    figure, (axis,) = panels(1, 1, (5.4, 3.4))
    axis.plot(u, 1000 * depth, "o", ms=3, color=REFERENCE, label="Alizadeh et al. (2013)")
    axis.plot(predicted(z), 1000 * z, color=FIT, label="μ(I) of glass beads")
    axis.plot(rate * (z + top), 1000 * z, ":", color=FAINT, label="rigid rotation")
    axis.set(xlabel="velocity up the surface [m/s]", ylabel="depth [mm]", ylim=(90, -3))
    axis.legend(frameon=False)
    figure.savefig(HERE.parent / "docs" / "images" / "drum-profile.png", dpi=100)


def speed():
    row = table("Job", "Command", "Python call, once loaded")
    libraries = python("import xarray, netCDF4, scipy.optimize, matplotlib.figure")
    with tempfile.TemporaryDirectory() as folder:
        for name, (noise, law, runs) in profiles.SERIES.items():
            case = profiles.write_case(Path(folder), noise, law, runs)
            costs = [
                grainflow("fit", "--case", case, "--out", case.parent / "out", "--overwrite")
                for _ in range(3)
            ]
            data = [profiles.as_run(profiles.speed(**run), run) for run in runs]
            gf.fit(data, law, **GRAINS)
            started = time.perf_counter()
            gf.fit(data, law, **GRAINS)
            row(name, sorted(costs)[1], f"{time.perf_counter() - started:.2f} s")
        drum = HERE / "spheres" / "matt-drum.nc"
        row("A drum", grainflow("fit", drum, "--drum", "--out", Path(folder) / "drum"), "")
    row("Importing xarray, netCDF4, SciPy and Matplotlib alone", libraries, "")


if __name__ == "__main__":
    os.environ.setdefault("PJRT_NPROC", "1")
    parts = {part.__name__: part for part in (exact, layers, drums, creep, measured, speed)}
    for name in sys.argv[1:] or parts:
        if name == "measured" and not DATA.is_dir():
            print(f"\n{name} needs the reference data: set GRAINFLOW_DATA to their folder")
        else:
            parts[name]()
