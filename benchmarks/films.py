"""From films to velocities and to curves: how well, how fast, and in how much memory.

Usage: python benchmarks/films.py [PART ...]
The parts are curves, spoilt, photographs, openpiv, command and large. `photographs` and `openpiv`
need OpenPIV and PyAV in PEER_PYTHON. `curves` also takes the folder GRAINFLOW_FILMS, which
spheres/render.py fills.
"""

import multiprocessing
import os
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import spoilt
import xarray as xr
from accuracy import WORKERS, against_shear, fitted
from common import DATA, HERE, flags, grainflow, peer, table

import grainflow as gf
from grainflow.data.surface import with_surface_from_mask

OURS = Path(os.environ.get("GRAINFLOW_FILMS", "films"))
PIXEL, WALL, BED = 0.21897e-3, 14, 315
"""Of the reference films: in metres, and in pixels from the left and from the top."""

TUNED = ("narrow", "wide", "medium-narrow", "smooth-narrow")
STATED = "frame_rate", "pixel_scale", "grain_diameter", "packing", "wall_gap", "wall_friction"
WINDOWS = "32", "32,16", "48,24,24"


def case(name):
    """The film, its conditions, the wall layer's true flow on the film's axes, and plane shear."""
    if "-" in name:
        film, truth = OURS / f"{name}.mp4", xr.load_dataset(OURS / f"{name}.nc")
        shear = HERE / "spheres" / f"{name.partition('-')[0]}.csv"
    else:
        folder = DATA / "spheres"
        film, shear = folder / name / "film.mp4", folder / "shear.csv"
        seen, truth = (xr.load_dataset(folder / name / f) for f in ("observed.nc", "truth.nc"))
        dense = seen.u.notnull()
        truth = seen.assign(u=truth.u_wall.where(dense), v=-truth.v_wall.where(dense))
        truth = truth.assign_coords(x=seen.x + WALL * PIXEL, y=BED * PIXEL - seen.y)
        truth = truth.assign_attrs(y_axis="down", frame_rate=1000, pixel_scale=PIXEL)
    conditions = {key: truth.attrs[key] for key in STATED} | {"grain_density": 2500}
    return film, conditions, truth.sortby("y"), pd.read_csv(shear)


def compared(flow, truth):
    """Relative L2 error, gain, the share of dense grains with a vector, and that within 2 sd."""
    there = flow[[name for name in ("u", "v", "velocity_sd") if name in flow]].interp(truth.coords)
    both = (there.u.notnull() & truth.u.notnull()).values
    ours, true = (np.array([one.u.values[both], one.v.values[both]]) for one in (there, truth))
    held = abs(ours - true) < 2 * there.get("velocity_sd", there.u).values[both]
    error, gain = np.linalg.norm(ours - true) / np.linalg.norm(true), (ours * true).sum()
    covered = both.sum() / truth.u.notnull().sum().item()
    return f"{error:.1%}", f"{gain / (true**2).sum():.3f}", f"{covered:.0%}", f"{held.mean():.0%}"


def surface_error(flow, truth):
    """The RMS distance in diameters, once the column has spread, and short of its front."""
    true, errors = with_surface_from_mask(truth), []
    for time in truth.t.values[len(truth.t) // 2 : -3]:
        near = flow.surface_t.values[abs(flow.surface_t.values - time).argmin()]
        (x, y), (own_x, own_y) = (
            np.array([one.surface_x, one.surface_y])[:, one.surface_t.values == at]
            for one, at in ((true, time), (flow, near))
        )
        order, inner = np.argsort(own_x), (x > np.quantile(x, 0.1)) & (x < np.quantile(x, 0.8))
        errors += list((y - np.interp(x, own_x[order], own_y[order]))[inner])
    return f"{np.sqrt(np.mean(np.square(errors))) / flow.grain_diameter:.1f}"


def of_film(job):
    name, change = job
    film, conditions, truth, shear = case(name)
    with tempfile.TemporaryDirectory() as folder:
        if change:
            spoil, factors = spoilt.SPOILT[change]
            film = spoilt.write(spoil(spoilt.read(film)), Path(folder) / "film.mp4")
            conditions |= {key: conditions[key] * factor for key, factor in factors.items()}
        try:
            flow = gf.prepare(film, **conditions)
        except gf.InputError as error:
            return [f"refused: {str(error).replace(str(film), 'the film')}"]
    fit = against_shear(fitted(flow), shear)
    return [
        *compared(flow, truth),
        surface_error(flow, truth),
        f"{fit['error']:+.1%}",
        f"{fit['width']:.1%}",
        fit["failed"] or ("yes" if fit["held"].all() else "no"),
        flow.attrs.get("reading_notes", "").replace("\n", " "),
    ]


def tabulate(labels, jobs):
    of_vectors = "L2", "Gain", "Covered", "Within 2 sd", "Surface, d"
    row = table("Film", *of_vectors, "Curve", "Half-width", "Band holds", "Said")
    with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
        for label, cells in zip(labels, pool.imap(of_film, jobs), strict=True):
            row(label, *cells)


def curves():
    names = ["narrow", "wide", *sorted(path.stem for path in OURS.glob("*.mp4"))]
    labels = [name + ", set no constant" * (name not in TUNED) for name in names]
    tabulate(labels, [(name, None) for name in names])


def spoilt_films():
    jobs = [("narrow", change) for change in spoilt.SPOILT]
    jobs += [("wide", change) for change in islice(spoilt.SPOILT, 4)]
    tabulate(map(", ".join, jobs), jobs)


def by_openpiv(film, windows, gap, stride):
    with tempfile.TemporaryDirectory() as folder:
        cost, _ = peer("film_openpiv.py", film, out := f"{folder}/out.npz", windows, gap, stride)
        found = dict(np.load(out))
    fields = {name: (("t", "y", "x"), found[name]) for name in "uv"}
    return cost, xr.Dataset(fields, {name: found[name] for name in "tyx"})


def photographs():
    folder = DATA / "measured" / "indentation"
    theirs = by_openpiv(folder, "128,64,64", 1, 1)[1].mean("t")
    row = table("Grain size", "Vectors", "Median step", "RMS difference", "95th percentile")
    bulk = theirs.sel(y=slice(480, 960), x=slice(64, 1216))
    stated = {"pixel_scale": 1, "frame_rate": 1, "grain_diameter": 20, "grain_density": 1}
    sources = {"stated": gf.prepare(folder, **stated, packing=0.6, wall_gap="none")}
    for label, flow in (sources | {"from the picture": gf.read(folder)}).items():
        ours = flow[["u", "v"]].mean("t").interp(bulk.coords)
        apart = np.hypot(ours.u - bulk.u, ours.v - bulk.v).values
        sizes = np.hypot(bulk.u, bulk.v).median(), np.sqrt(np.nanmean(apart**2))
        sizes += (np.nanpercentile(apart, 95),)
        row(label, f"{np.isfinite(apart).mean():.0%}", *(f"{size:.3f} px" for size in sizes))


def openpiv():
    row = table("Film", "Program", "Fields", "L2", "Gain", "Cost", "Times ours")
    for name in "narrow", "wide":
        film, conditions, truth, _ = case(name)
        with tempfile.TemporaryDirectory() as folder:
            ours = grainflow("convert", film, *flags(conditions).split(), "--out", folder)
            flow = xr.load_dataset(f"{folder}/observed.nc")
        row(name, "grainflow convert", len(flow.t), *compared(flow, truth)[:2], ours, 1)
        for windows in WINDOWS if name == "narrow" else WINDOWS[-1:]:
            cost, theirs = by_openpiv(film, windows, 1, 4)
            axes = {"t": theirs.t / 1000, "y": theirs.y * PIXEL, "x": theirs.x * PIXEL}
            theirs = (theirs * PIXEL * 1000).assign_coords(axes)
            # Judged where grainflow has vectors, since OpenPIV has no mask.
            where = truth.where(flow.u.interp(truth.coords).notnull())
            errors, ratio = compared(theirs, where)[:2], f"{cost.seconds / ours.seconds:.1f}"
            row(name, f"OpenPIV, windows of {windows}", len(theirs.t), *errors, cost, ratio)


def command():
    film, conditions, *_ = case("narrow")
    row = table("Input", "The whole fit command")
    for source, options in (film.parent / "observed.nc", []), (film, flags(conditions).split()):
        with tempfile.TemporaryDirectory() as folder:
            row(source.name, grainflow("fit", source, *options, "--out", folder))


def large():
    """The drum's film, tiled to fill the picture, and played forward and back."""
    drum = spoilt.read(DATA / "spheres" / "drum" / "film.mp4")
    order = [*range(len(drum)), *range(len(drum) - 2, 0, -1)]
    conditions = flags(case("narrow")[1]).split()
    row = table("Pictures", "Size", "convert", "Nanoseconds a pixel")
    for count, height, width in (500, 540, 960), (500, 1080, 1920), (5000, 1080, 1920):
        tiled = (np.tile(drum[order[i % len(order)]], (3, 4)) for i in range(count))
        with tempfile.TemporaryDirectory() as folder:
            pictures = (picture[:height, :width] for picture in tiled)
            film = spoilt.write(pictures, Path(folder) / "film.mp4", 23, "ultrafast")
            cost = grainflow("convert", film, *conditions, "--out", folder)
        row(
            count, f"{width} × {height}", cost, f"{1e9 * cost.seconds / count / height / width:.0f}"
        )


PARTS = {"curves": curves, "spoilt": spoilt_films, "photographs": photographs}
PARTS |= {"openpiv": openpiv, "command": command, "large": large}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
