"""The main job on every reference collapse: accuracy, force balance, time and memory.

Usage: python benchmarks/collapse.py [SEEDS]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
from common import COLLAPSES, REFERENCE, grainflow, peer, table, truth_of, write_points
from matplotlib.path import Path as Polygon

import grainflow as gf

EPOCHS, BATCH = 2000, 512


def bed_imbalance(observed, result):
    """In each frame, the bed's normal force over the weight plus the momentum's rate, less one.

    The grains are those inside the observed outline, from the lowest vectors up, and their
    acceleration is a finite difference of the fitted velocities. Gravity and density are one.
    """
    step, tick, imbalance = float(observed.x[1] - observed.x[0]) / 5, 0.005, []
    x, y = np.meshgrid(*(step * (0.5 + np.arange(5 * observed.sizes[axis])) for axis in "xy"))
    for time in observed.t.values:
        on = np.isclose(observed.surface_t, time)
        edge = np.column_stack([observed.surface_x[on], observed.surface_y[on]])
        outline = Polygon([(0, 0), (0, edge[0, 1]), *edge, (edge[-1, 0], 0)])
        measured = np.isfinite(observed.u.sel(t=time))
        base = observed.y[measured.argmax("y")].where(measured.any("y")).dropna("x")
        floor = base.sel(x=x[0], method="nearest").values
        inside = outline.contains_points(np.column_stack([x.flat, y.flat])).reshape(x.shape)
        share = inside * np.clip((y - floor) / step + 0.5, 0, 1)
        at = x[share > 0], y[share > 0]
        now = result.evaluate(*at, time)
        before, after = (
            result.evaluate(at[0] + s * now["u"], at[1] + s * now["v"], time + s)
            for s in (-tick, tick)
        )
        needed = step**2 * share[share > 0] @ (1 + (after["v"] - before["v"]) / (2 * tick))
        under = share.any(0)
        bed = result.evaluate(x[0, under], floor[under], time)
        # Where the base steps up over the air film, the riser carries shear.
        force = step * (bed["p"] + bed["tau_xx"]).sum() + bed["tau_xy"][1:] @ np.diff(floor[under])
        imbalance.append(force / needed - 1)
    return np.array(imbalance)


def in_si_units(flow, height=0.1, density=1500.0, gravity=9.81):
    time = (height / gravity) ** 0.5
    scaled = flow.assign_coords(x=flow.x * height, y=flow.y * height, t=flow.t * time)
    factors = {"u": height / time, "v": height / time, "surface_p": density * gravity * height}
    factors |= {"surface_x": height, "surface_y": height, "surface_t": time}
    scaled = scaled.assign({name: scaled[name] * factor for name, factor in factors.items()})
    return scaled.assign_attrs(
        grain_diameter=flow.grain_diameter * height, density=density, gravity=gravity
    )


def main(seeds, work):
    row = table(
        "Case",
        "μs",
        "μ2",
        "p, flowing",
        "p, everywhere",
        "Bed force",
        "Time",
        "Memory",
        "Paper's recipe",
        "Ratio",
    )
    for case in COLLAPSES:
        observed = xr.load_dataset(case / "observed.nc")
        steps = EPOCHS * -(-write_points(observed, work / "points.npz") // BATCH)
        paper = steps * peer("baldoni_torch.py", work / "points.npz")[1]["step_seconds"]
        errors, costs = [], []
        for seed in range(seeds):
            out = work / f"{case.name}-{seed}"
            options = (
                "--fix",
                f"I0={truth_of(case).I0}",
                "--seed",
                seed,
                "--truth",
                case / "truth.nc",
            )
            costs.append(grainflow("fit", case / "observed.nc", *options, "--out", out))
            scored = json.loads((out / "result.json").read_text())["errors"]
            imbalance = bed_imbalance(observed, gf.load(out))
            errors.append([*scored.values(), max(imbalance, key=abs)])
        mu_s, mu_2, flowing, everywhere, bed = (
            max(column, key=abs) for column in np.transpose(errors)
        )
        seconds, megabytes = max(c.seconds for c in costs), max(c.megabytes for c in costs)
        row(
            case.name,
            f"{mu_s:+.2%}",
            f"{mu_2:+.2%}",
            f"{flowing:.2%}",
            f"{everywhere:.1%}",
            f"{bed:+.1%}",
            f"{seconds:.1f} s",
            f"{megabytes:.0f} MB",
            f"{paper / 3600:.1f} h",
            f"{paper / seconds:.0f}",
        )

    in_si_units(xr.load_dataset(REFERENCE / "observed.nc")).to_netcdf(work / "si.nc")
    grainflow("fit", work / "si.nc", "--fix", "I0=0.3", "--out", work / "si")
    si, own = (
        json.loads((work / name / "result.json").read_text())["parameters"]
        for name in ("si", "mus030-mu054-0")
    )
    print(
        "\nIn SI units:",
        *(f"{n} {si[n]['value'] / own[n]['value'] - 1:+.3%}" for n in ("mu_s", "mu_2")),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 3, Path(folder))
