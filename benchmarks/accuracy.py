"""Is the curve right, and does its band hold the truth? On particles, slips and unseen flows.

Usage: python benchmarks/accuracy.py [PART ...]
The parts are particles, tuned, continuum, slips, slips_of_spheres and coverage.
"""

import multiprocessing
import os
import sys
from functools import partial

import flows
import numpy as np
import pandas as pd
import xarray as xr
from common import COLLAPSES, DATA, table
from flows import BEADS, JUDGED, TUNED, UNSEEN, basilisk, lab, simulated, spheres

import grainflow as gf

WORKERS = 2


def fitted(flow, law=None, **settings):
    try:
        return gf.fit(flow, law, **settings)
    except gf.ConvergenceError as error:
        return error.partial


def judged(result, inertial, mu):
    """The curve and its band against true values."""
    curve = result.curve.interp(I=inertial)
    errors, failed = (curve.mu / mu - 1).values, [c.name for c in result.checks if not c.passed]
    return {
        "error": max(errors, key=abs),
        "width": float(((curve.high - curve.low) / 2 / curve.mu).max()),
        "held": ((curve.low <= mu) & (mu <= curve.high)).values,
        "failed": ", ".join(failed),
        "mu_s": result.parameters["mu_s"],
        "corrected": " ".join(line for line in result.assumptions if "Corrected" in line),
    }


def against_shear(result, shear):
    """At the measured points within the judged range, and at its ends."""
    inertial = np.union1d(JUDGED, shear.I[shear.I.between(*JUDGED)])
    inertial = inertial[inertial >= shear.I.min()]
    found = judged(result, inertial, np.interp(inertial, shear.I, shear.mu))
    return found | {"true": gf.fit_points(shear.I, shear.mu).values["mu_s"]}


def against_law(result, law):
    inertial = np.geomspace(*np.clip(JUDGED, *result.visited), 6)
    free = {name: found for name, found in result.parameters.items() if found.verdict != "fixed"}
    free.pop("wall_friction", None)
    return judged(result, inertial, law(inertial)) | {"free": free, "law": law}


def holds(found, true):
    return found.interval[0] <= true <= found.interval[1]


def shown(found):
    return f"{found.value:.3f} ({found.interval[0]:.3f} to {found.interval[1]:.3f})"


def of_spheres(job):
    names, settings = job
    runs = [spheres(name) for name in names]
    noise, seed = settings.get("noise", 0), settings.get("seed", 0)
    data = [gf.degraded(flow, noise=noise, seed=seed) for flow, _ in runs]
    result = fitted(data, **{k: v for k, v in settings.items() if k != "noise"})
    row = against_shear(result, runs[0][1])
    return row | ({"pressure": pressure_by_depth(result)} if names == ["periodic"] else {})


def pressure_by_depth(result):
    """The worst error of the flowing grains' mean pressure, in layers 3 to 16 diameters down."""
    truth, given = xr.load_dataset(DATA / "spheres" / "periodic" / "truth.nc"), result.settings
    solid = truth.solid_fraction.fillna(0).values * float(truth.y[1] - truth.y[0])
    above = np.cumsum(solid[:, ::-1], axis=1)[:, ::-1] - solid / 2
    depth = above / given["packing"] / given["grain_diameter"]
    ours, theirs = result.fields.p.values, truth.p.values
    flowing = (result.fields.flowing.values == 1) & np.isfinite(ours + theirs)
    layers = [flowing & (depth >= top) & (depth < top + 1) for top in range(3, 16)]
    return max((ours[layer].mean() / theirs[layer].mean() - 1 for layer in layers), key=abs)


def particles(run):
    reference = ["periodic", "dump", "narrow", "wide"] * (DATA / "spheres").is_dir()
    table_of_spheres(run, (reference, "yes"), (UNSEEN, "no"))


def tuned(run):
    table_of_spheres(run, (TUNED, "yes"))


def table_of_spheres(run, *groups):
    def jobs_of(names):
        pairs = [[n, n.replace("narrow", "wide")] for n in names if n.endswith("narrow")]
        joint = [(pair, {"wall_friction": "fit"}) for pair in pairs if pair[1] in names]
        return [([name], {}) for name in names] + joint

    pressure = None
    row = table(
        "Spheres", "Set constants", "Curve", "Half-width", "Band holds", "μs", "Plane shear"
    )
    for names, set_constants in groups:
        for (together, _), fit in zip(jobs_of(names), run(of_spheres, jobs_of(names)), strict=True):
            row(
                " + ".join(together),
                set_constants,
                f"{fit['error']:+.1%}",
                f"{fit['width']:.1%}",
                fit["failed"] or ("yes" if fit["held"].all() else "no"),
                f"{shown(fit['mu_s'])}, {fit['mu_s'].verdict}",
                f"{fit['true']:.3f}",
            )
            if "pressure" in fit:
                pressure = fit["pressure"]
    if pressure is not None:
        print(f"\nFlowing pressure in periodic, 3 to 16 diameters down: at worst {pressure:+.1%}")


def of_continuum(name):
    flow, law = lab() if name == "lab" else basilisk(name)
    return against_law(fitted(flow, gf.MuI(I0=law.I0)), law)


def continuum(run):
    names = [*(case.name for case in COLLAPSES), "silo", "lab"]
    row = table("Flow, I0 given", "μs", "Half-width", "μ2", "Half-width", "Intervals hold")
    for name, fit in zip(names, run(of_continuum, names), strict=True):
        true, cells = fit["law"].parameters, []
        for key, found in fit["free"].items():
            cells += (
                f"{found.value / true[key] - 1:+.1%}",
                f"{np.ptp(found.interval) / 2 / found.value:.1%}",
            )
        held = all(holds(found, true[key]) for key, found in fit["free"].items())
        row(name, *cells, fit["failed"] or ("yes" if held else "no"))


def undeclared_walls(gap):
    return [flows.without_walls(simulated(wall_gap=gap, wall_friction=0.2)[0])], [BEADS]


def lab_with(speeds=1.0, **conditions):
    return [flows.with_speeds(lab(**conditions)[0], speeds)], [BEADS]


def tilted(degrees):
    return [basilisk("glass-beads")[0].assign_attrs(slope=degrees)], [BEADS]


def two_materials(*statics):
    return zip(*(simulated(gf.MuI(mu_s, mu_s + 0.24, 0.279)) for mu_s in statics), strict=True)


SLIPS = {
    **{
        f"Walls {gap} H apart, not declared": partial(undeclared_walls, gap) for gap in (0.3, 3, 15)
    },
    "Lab, without its walls": partial(lab_with, wall_gap="none", wall_friction=None),
    **{
        f"Lab, frame interval {slip:.0%} too long": partial(
            lab_with, frame_interval=flows.LAB["frame_interval"] * (1 + slip)
        )
        for slip in (0.15, 0.05)
    },
    **{f"Camera tilted by {angle}°": partial(tilted, angle) for angle in (1, 0.3, -0.15)},
    **{f"Lab, velocities {slip:.0%} low": partial(lab_with, 1 - slip) for slip in (0.1, 0.04)},
    **{
        f"Materials of μs {a} and {b}": partial(two_materials, a, b)
        for a, b in ((0.3, 0.4), (0.38, 0.39))
    },
}


def of_slip(name):
    data, laws = SLIPS[name]()
    result = fitted(list(data), gf.MuI(I0=BEADS.I0))
    fit = against_law(result, laws[0])
    held = all(holds(found, getattr(law, k)) for law in laws for k, found in fit["free"].items())
    return fit | {"held": held}


def slips(run):
    row = table("Slip", "μs", "μ2", "Intervals hold", "What the fit says")
    for name, fit in zip(SLIPS, run(of_slip, SLIPS), strict=True):
        if fit["failed"]:
            row(name, "", "", "no verdict", f"Failed check: {fit['failed']}")
        else:
            row(
                name,
                *map(shown, fit["free"].values()),
                "yes" if fit["held"] else "no",
                fit["corrected"],
            )


SLIPS_OF_SPHERES = {
    "wide, without its walls": ("wide", flows.without_walls),
    "periodic, frame interval 15% too long": ("periodic", lambda f: f.assign_coords(t=1.15 * f.t)),
    "periodic, velocities 10% low": ("periodic", partial(flows.with_speeds, factor=0.9)),
    **{
        f"periodic, tilted by {angle}°": ("periodic", partial(xr.Dataset.assign_attrs, slope=angle))
        for angle in (1, -1, -2)
    },
}


def of_slip_of_spheres(name):
    which, spoil = SLIPS_OF_SPHERES[name]
    flow, shear = spheres(which)
    return against_shear(fitted(spoil(flow)), shear)


def slips_of_spheres(run):
    row = table("Slip", "Curve", "Half-width", "Band holds", "What the fit says")
    for name, fit in zip(SLIPS_OF_SPHERES, run(of_slip_of_spheres, SLIPS_OF_SPHERES), strict=True):
        if fit["failed"]:
            row(name, "", "", "no verdict", f"Failed check: {fit['failed']}")
        else:
            held = "yes" if fit["held"].all() else "no"
            row(name, f"{fit['error']:+.1%}", f"{fit['width']:.1%}", held, fit["corrected"])


def of_drawn(number):
    flow, law = flows.drawn(number)
    return against_law(fitted(flow, gf.MuI(I0=law.I0) if number < 24 else None, seed=number), law)


def coverage(run):
    flaws = {"seed": 1}, {"seed": 2, "noise": 0.03}, {"seed": 3, "noise": 0.08}
    jobs = [([name], settings) for name in UNSEEN for settings in flaws]
    jobs += [([name], {"wall_friction": "fit"}) for name in UNSEEN if "periodic" not in name]
    groups = {
        "Forward solver": pd.DataFrame(run(of_drawn, range(40))),
        "Particle collapses": pd.DataFrame(run(of_spheres, jobs)),
    }
    groups["All"] = pd.concat(groups.values())
    row = table(
        "Flows that set no constant",
        "Fits",
        "With a verdict",
        "Band holds, by point",
        "Band holds throughout",
        "Intervals that hold",
        "Median error",
        "Median half-width",
    )
    for name, every in groups.items():
        fits = every[every.failed == ""]
        intervals = []
        for _, fit in fits.iterrows():
            if isinstance(fit.get("free"), dict):
                intervals += [holds(found, getattr(fit.law, k)) for k, found in fit.free.items()]
            else:
                intervals.append(holds(fit.mu_s, fit.true))
        row(
            name,
            len(every),
            len(fits),
            f"{np.concatenate(fits.held.tolist()).mean():.0%}",
            f"{fits.held.map(all).sum()} of {len(fits)}",
            f"{sum(intervals)} of {len(intervals)}",
            f"{fits.error.abs().median():.1%}",
            f"{fits.width.median():.1%}",
        )


def logged(work, job):
    fit = work(job)
    print(job, fit, file=sys.stderr, flush=True)
    return fit


if __name__ == "__main__":
    os.environ.setdefault("PJRT_NPROC", "1")
    parts = {
        part.__name__: part
        for part in (particles, tuned, continuum, slips, slips_of_spheres, coverage)
    }
    with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
        for name in sys.argv[1:] or parts:
            if name not in ("particles", "tuned", "coverage") and not COLLAPSES:
                print(f"\n{name} needs the reference data: set GRAINFLOW_DATA to their folder")
            else:
                parts[name](lambda work, jobs: pool.map(partial(logged, work), list(jobs), 1))
