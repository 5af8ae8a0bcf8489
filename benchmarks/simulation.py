"""The forward solver against exact solutions, reference flows, particles and Basilisk.

    python benchmarks/simulation.py [PART ...]
    python benchmarks/simulation.py speed --basilisk BINARY [--finest FOLDER]

`BINARY CELLS` must simulate the (0.30, 0.54) collapse in a box 5 long, and write frame-1.txt to
frame-5.txt, for t = 1 to 5, with columns x, y, fill, u and v. FOLDER holds them for 512 cells.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
from common import COLLAPSES, DATA, HERE, table, timed, truth_of
from matplotlib.path import Path as Polygon
from scipy import ndimage

import grainflow as gf
from grainflow.report.style import FIT, REFERENCE, panels
from grainflow.simulation.outlines import front_of
from grainflow.simulation.verification import verify

SQUARE = gf.Collapse(1, 1, 5)
LAW = gf.MuI(0.3, 0.54, 0.3)
TIMES = (1, 2, 3, 4)
FINEST = 512


def percent(values, digits=1):
    return ", ".join(f"{100 * value:.{digits}f}" for value in np.atleast_1d(values))


def like(case, **options):
    """A reference flow, and our simulation of it."""
    flow, truth = xr.load_dataset(case / "observed.nc"), truth_of(case)
    column = gf.Collapse(truth.column_width, truth.column_height, 5)
    law = gf.MuI(truth.mu_s, truth.mu_2, truth.I0)
    settings = {"gravity": 1, "until": 5, "interval": 0.05} | options
    return flow, gf.simulate(column, law, grain_diameter=flow.grain_diameter, **settings)


def surface_at(flow, time):
    now = np.isclose(flow.surface_t, time)
    return flow.surface_x.values[now], flow.surface_y.values[now]


def outline_difference(ours, theirs):
    """The area under one outline and not the other, over the area under the second."""
    right, top = np.hstack([ours, theirs]).max(1)
    x, y = np.meshgrid((np.arange(1200) + 0.5) / 1200 * right, (np.arange(400) + 0.5) / 400 * top)
    first, second = (
        Polygon(np.c_[np.r_[0, 0, xs, xs[-1]], np.r_[0, ys[0], ys, 0]]).contains_points(
            np.c_[x.ravel(), y.ravel()]
        )
        for xs, ys in (ours, theirs)
    )
    return (first ^ second).sum() / second.sum()


def outline_differences(ours, theirs):
    return [outline_difference(surface_at(ours, t), surface_at(theirs, t)) for t in TIMES]


def velocity_difference(ours, theirs):
    """Relative L2 where both have vectors, and the share of their points at which we have one."""
    ours, theirs = ours[["u", "v"]], theirs[["u", "v"]]
    if ours.sizes["x"] == theirs.sizes["x"]:
        ours = ours.reindex_like(theirs, method="nearest", tolerance=1e-6)
    else:
        ours = ours.sel(t=theirs.t, method="nearest").interp(x=theirs.x, y=theirs.y)
    first, second = ours.to_dataarray().values, theirs.to_dataarray().values
    both = np.isfinite(first + second)
    error = np.linalg.norm((first - second)[both]) / np.linalg.norm(second[both])
    return error, both.sum() / np.isfinite(second).sum()


def bagnold():
    row = table("Cells", "L2 error, %", "Largest error, % of the surface speed", "Order")
    law, slope, diameter, before = gf.MuI(0.38, 0.64, 0.279), np.radians(26), 0.04, None
    inertial = law.I0 * (np.tan(slope) - law.mu_s) / (law.mu_2 - np.tan(slope))
    for cells in (8, 16, 32, 64, 128):
        settings = {"gravity": 1, "until": 800, "interval": 800, "cells": cells}
        flow = gf.simulate(
            gf.Incline(1, "26deg"), law, grain_diameter=diameter, **settings
        ).observed
        u = flow.u[-1, :cells, 0]
        exact = 2 / 3 * inertial / diameter * np.cos(slope) ** 0.5 * (1 - (1 - u.y) ** 1.5)
        error = np.linalg.norm(u - exact) / np.linalg.norm(exact)
        order = f"{np.log2(before / error):.2f}" if before else ""
        row(cells, percent(error, 3), percent(abs(u - exact).max() / exact.max(), 3), order)
        before = error


def reference():
    row = table("Case", "Outlines at t = 1, 2, 3, 4, %", "Velocity, %", "Points covered, %")
    for case in COLLAPSES:
        flow, ours = like(case)
        error, covered = velocity_difference(ours.observed, flow)
        outlines = outline_differences(ours.observed, flow)
        row(case.name, percent(outlines), percent(error), percent(covered))


def extended(field):
    """Cells less than half full have no vector, yet hold momentum. They take their neighbour's."""
    nearest = ndimage.distance_transform_edt(field.isnull(), (1e3, 1, 1), False, True)
    return field.copy(data=field.values[tuple(nearest)])


def conservation():
    row = table("Case", "Area lost, %", "Bed force, %", "From p on the grid, %")
    for case in COLLAPSES:
        cells = like(case, until=0.05)[1].truth.solver_cells
        ours = like(case, output_cells=cells)[1]
        truth, cell = ours.truth, float(ours.truth.x[1] - ours.truth.x[0])
        pressure, weight = truth.p.fillna(0), truth.column_width * truth.column_height
        beds = truth.bed_pressure, 1.5 * pressure[:, 0] - 0.5 * pressure[:, 1]
        momentum = (extended(ours.observed.v) * truth.fill).sum(("x", "y")) * cell**2
        needed = weight + momentum.differentiate("t", edge_order=2)
        gaps = (abs(bed.sum("x") * cell / needed - 1) for bed in beds)
        figures = (f"{percent(gap.max(), 2)} at worst, {percent(gap[-1], 2)} last" for gap in gaps)
        lost = float(abs(truth.area / weight - 1).max())
        row(case.name, f"{100 * lost:.0e}", *figures)


def grid():
    row = table("Case", "Cells", "Outlines at t = 1, 2, 3, 4, %", "Velocity, %", "Front at t = 4")
    for name in ("mus030-mu054", "mus060-mu084"):
        case, options = DATA / "collapse" / name, {"until": 4, "interval": 0.25}
        finest = like(case, cells=FINEST, output_cells=FINEST, **options)[1]
        for cells in (64, 128, 200, 256):
            ours = like(case, cells=cells, **options)[1]
            outlines = outline_differences(ours.observed, finest.observed)
            error = velocity_difference(finest.observed, ours.observed)[0]
            row(name, cells, percent(outlines), percent(error), f"{ours.truth.front[-1]:.2f}")
        row(name, FINEST, "", "", f"{finest.truth.front[-1]:.2f}")


def particles():
    row = table("Aspect ratio", "Outlines at t = 1, 2, 3, 4, %", "Front at t = 4", "Particles'")
    figure, axes = panels(3, 1, (7.5, 5.6))
    for axis, (aspect, height) in zip(
        axes, {0.5: 0.149, 1.42: 0.324, 6.26: 0.67}.items(), strict=True
    ):
        text, diameter = (DATA / "outlines" / f"aspect-{aspect}.dat").read_text(), 0.005 / height
        blocks = [np.loadtxt(part.splitlines()) for part in re.split(r"\n\s*\n", text.strip())]
        column, law = gf.Collapse(1 / aspect, 1, 1 / aspect + 3.5), gf.MuI(0.32, 0.6, 0.4)
        ours = gf.simulate(column, law, grain_diameter=diameter, gravity=1, until=4, interval=1)
        differences = []
        for time in TIMES:
            x, y = blocks[time].T * diameter
            along = np.linspace(0, abs(x).max(), 300)
            halves = [np.interp(side * along, x, y, left=0, right=0) for side in (1, -1)]
            theirs = along, np.mean(halves, axis=0)
            differences.append(outline_difference(surface_at(ours.observed, time), theirs))
            axis.plot(*theirs, color=REFERENCE, linewidth=0.8, linestyle="--")
            axis.plot(*surface_at(ours.observed, time), color=FIT, linewidth=1.2)
        front = along[1] * front_of(theirs[1][:, None], diameter)
        row(aspect, percent(differences), f"{ours.truth.front[-1]:.2f}", f"{front:.2f}")
        axis.set(ylabel="y/H", xlim=(0, None), ylim=(0, None))
        axis.text(0.5, 0.88, f"aspect ratio {aspect}", transform=axis.transAxes)
    axes[0].legend(["particles", "grainflow"], frameon=False)
    axes[-1].set_xlabel("x/H")
    figure.savefig(HERE.parent / "docs" / "images" / "simulate-particles.png", dpi=90)


def silo():
    row = table("Grains", "Outlet widths", "Flow rates", "Exponent")
    outlets, law = np.array([8, 12, 16, 20, 24]) / 96, gf.MuI(0.4, 0.68, 0.4)
    for name, diameters in (("1/64", 0 * outlets + 1 / 64), ("1/16 of the outlet", outlets / 16)):
        rates = []
        for outlet, diameter in zip(outlets, diameters, strict=True):
            settings = {"gravity": 1, "until": 2, "interval": 1, "cells": 96}
            run = gf.simulate(gf.Silo(1, 1.2, outlet), law, grain_diameter=diameter, **settings)
            rates.append(float(run.truth.area[0] - run.truth.area[1]))
        exponent = np.polyfit(np.log(outlets), np.log(rates), 1)[0]
        listed = (", ".join(f"{value:.3f}" for value in values) for values in (outlets, rates))
        row(name, *listed, f"{exponent:.2f}")

    flow = xr.load_dataset(DATA / "silo" / "observed.nc")
    settings = {"gravity": 1, "until": 2, "interval": 0.05, "cells": 64}
    ours = gf.simulate(gf.Silo(1, 0.9, 0.25), law, grain_diameter=1 / 64, **settings).observed
    rates = (-float(each.v[19:, 8].sum("x").mean()) / 64 for each in (ours, flow))
    row = table("Flow rate", "Reference silo's", "Velocity, %")
    row(*(f"{rate:.4f}" for rate in rates), percent(velocity_difference(ours, flow)[0]))


def janssen():
    """The pressure down a silo whose grains slide as a plug, above the funnel at its outlet."""
    row = table("Wall gap, mm", "Side walls", "Left and right", "Depth over λ", "Error in p, %")
    silo, law = gf.Silo(0.1, 0.5, 0.025), gf.MuI(0.38, 0.64, 0.279)
    grains = {"grain_diameter": 0.001, "packing": 0.6, "until": 0.2, "interval": 0.2, "cells": 32}
    for gap, side, upright in ((0.1, 0.2, 0), (0.02, 0.2, 0), (0.01, 0.4, 0), (None, None, 0.2)):
        walls = {"wall_gap": gap, "wall_friction": side, "left_right_friction": upright}
        last = gf.simulate(silo, law, **grains, **walls).truth.isel(t=-1)
        pressure = last.p.mean("x", skipna=False).sel(y=slice(2 * silo.width, None)).dropna("y")
        reach = gap / (2 * side) if gap else silo.width / (2 * upright)
        depth = last.area / silo.width - pressure.y
        exact = 0.6 * 2500 * 9.81 * reach * (1 - np.exp(-depth / reach))
        error = np.linalg.norm(pressure - exact) / np.linalg.norm(exact)
        sides = (f"{1000 * gap:g}", side) if gap else ("", "")
        row(*sides, upright, f"{depth.max() / reach:.1f}", percent(error))


def round_trip(cells=None):
    row = table("Case", "μs, %", "μ2, %", "p flowing, %", "p at rest, %")
    for case in COLLAPSES:
        ours = like(case, cells=cells)[1]
        result = gf.fit(ours.observed, gf.MuI(I0=ours.truth.I0))
        errors = gf.score(result, ours.truth)
        resting = gf.score(result, ours.truth.assign(flowing=1 - ours.truth.flowing))["p_flowing"]
        signed = (f"{100 * errors[name]:+.1f}" for name in ("mu_s", "mu_2"))
        row(case.name, *signed, percent(errors["p_flowing"]), percent(resting))


def verification():
    row = table("Case", "Last outlines, %", "Predicted run-out", "Observed run-out")
    for case in COLLAPSES:
        truth = truth_of(case)
        last = verify(gf.prepare(case / "observed.nc"), gf.MuI(truth.mu_s, truth.mu_2, truth.I0))
        last = last.isel(t=-1)
        lengths = (f"{last[f'{name}_run_out']:.2f}" for name in ("predicted", "observed"))
        row(case.name, percent(last.mismatch), *lengths)


def basilisk_frames(folder):
    frames = []
    for time in TIMES:
        x, y, *fields = np.loadtxt(folder / f"frame-{time}.txt").T
        (xs, column), (ys, row) = (np.unique(axis, return_inverse=True) for axis in (x, y))
        gridded = np.zeros((3, len(ys), len(xs)))
        gridded[:, row, column] = fields
        named = zip(("fill", "u", "v"), gridded, strict=True)
        frames.append(xr.Dataset({k: (("y", "x"), a) for k, a in named}, {"x": xs, "y": ys}))
    frames = xr.concat(frames, "t").assign_coords(t=list(TIMES))
    return frames.assign(frames[["u", "v"]].where(frames.fill > 0.5))


def our_frames(observed, truth):
    return observed[["u", "v"]].assign(fill=truth.fill).sel(t=list(TIMES), method="nearest")


def errors_against(frames, finest):
    """The worst outline and the velocity, measured alike for both solvers."""
    fine = {"x": (np.arange(1024) + 0.5) * 5 / 1024, "y": (np.arange(256) + 0.5) * 5 / 1024}
    first, second = (
        each.fill.interp({k: at.clip(*each[k].values[[0, -1]]) for k, at in fine.items()}).values
        > 0.5
        for each in (frames, finest)
    )
    outlines = (first ^ second).sum((1, 2)) / second.sum((1, 2))
    return outlines.max(), velocity_difference(finest, frames)[0]


def speed(binary, finest_folder):
    command = (
        "simulate collapse --mu-s 0.3 --mu-2 0.54 --I0 0.3 --grain-diameter 0.03333 --width 1 "
        "--height 1 --gravity 1 --length 5 --until 5 --interval 0.05 --overwrite"
    ).split()
    ours = sys.executable, "-m", "grainflow"
    row = table("Solver", "Cells", "Seconds", "Peak MB", "Worst outline, %", "Velocity, %")
    with tempfile.TemporaryDirectory() as name:
        folder, runs = Path(name), {"Basilisk": [], "grainflow": []}
        for cells in (128, 256):
            cost = timed(binary, cells, folder=folder)
            runs["Basilisk"].append((cells, cost, basilisk_frames(folder)))
        for cells, flags in (("128", ["--cells", 128]), ("default", [])):
            costs = [timed(*ours, *command, *flags, "--out", folder) for _ in range(3)]
            files = (xr.load_dataset(folder / f"{name}.nc") for name in ("observed", "truth"))
            runs["grainflow"].append((cells, sorted(costs)[1], our_frames(*files)))
        if not finest_folder:
            timed(binary, FINEST, folder=folder)
        settings = {"gravity": 1, "until": 4, "interval": 1, "cells": FINEST}
        ours = gf.simulate(SQUARE, LAW, grain_diameter=0.03333, output_cells=FINEST, **settings)
        finest = {
            "Basilisk": basilisk_frames(finest_folder or folder),
            "grainflow": our_frames(ours.observed, ours.truth),
        }
    for solver, results in runs.items():
        for cells, cost, frames in results:
            errors = map(percent, errors_against(frames, finest[solver]))
            row(solver, cells, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", *errors)
    row = table("Basilisk's cells", f"Worst outline against grainflow on {FINEST}, %")
    for cells, _, frames in [*runs["Basilisk"], (FINEST, None, finest["Basilisk"])]:
        row(cells, percent(errors_against(frames, finest["grainflow"])[0]))


if __name__ == "__main__":
    accuracy = bagnold, reference, conservation, grid, particles, silo, janssen
    accuracy += round_trip, verification
    parts = {part.__name__.replace("_", "-"): part for part in accuracy}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"{', '.join(parts)} or speed")
    parser.add_argument("--basilisk", type=lambda text: Path(text).absolute())
    parser.add_argument("--finest", type=Path)
    parser.add_argument("--cells", type=int, help="for the round trip")
    given = parser.parse_args()
    parts["round-trip"] = lambda: round_trip(given.cells)
    if given.basilisk:
        parts["speed"] = lambda: speed(given.basilisk, given.finest)
    if unknown := set(given.parts) - set(parts):
        parser.error(f"cannot run {', '.join(unknown)}. The speed part needs --basilisk.")
    for name in given.parts or parts:
        parts[name]()
