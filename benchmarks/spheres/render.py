"""Films a collapse of cases.toml through its front wall. Each takes 4 to 10 minutes.

Usage: python benchmarks/spheres/render.py FOLDER [NAME ...], with `lmp` on the PATH
"""

import shutil
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
import xarray as xr
from simulate import CASES, DIAMETER, GRAVITY, HERE, TIME_STEP, filmed, lammps

import grainflow as gf
from grainflow.store.netcdf import write_netcdf

EVERY = 160
"""Time steps between pictures."""

FRAME_RATE = 1 / (EVERY * TIME_STEP * (DIAMETER / GRAVITY) ** 0.5)
MARGIN, FINE, SUBPIXEL = 3.3, 2, 4
"""Diameters round the cell; the oversampling; bits of a circle's position."""

GATE_RESTS, GATE_SPEED, GATE_WIDTH = 4, 9, 3
"""As in decks/collapse.lmp."""


def paint(grains, time, case, look):
    """Far grains first. Light falls off with depth and across the picture."""
    scale = look["pixels"] * FINE
    size = [2 * round((extent + 2 * MARGIN) * look["pixels"] / 2) for extent in size_of(case)]
    air, solid = (215, 150) if look.get("pale") else (25, 70)
    canvas = np.full((size[1] * FINE, size[0] * FINE), air, np.uint8)

    def place(x, y):
        return (x + MARGIN) * scale - 0.5, len(canvas) - (y + MARGIN) * scale - 0.5

    def block(x0, y0, x1, y1):
        corners = (np.round(place(*corner)).astype(int) for corner in ((x0, y0), (x1, y1)))
        cv2.rectangle(canvas, *corners, solid, -1)

    block(-MARGIN, -MARGIN, 0, 100)
    block(-MARGIN, -MARGIN, 1000, -0.6)
    depth = case["gap"] - grains["z"] - 0.5
    tint = np.random.default_rng(0).uniform(0.55, 1, 10**5)[grains["id"].astype(int)]
    shade = (110 if look.get("pale") else 230) * tint * (0.25 + 0.75 * np.exp(-depth / 1.2))
    x, y = (np.round(axis * 2**SUBPIXEL).astype(int) for axis in place(grains["x"], grains["y"]))
    radius = np.round(grains["radius"] * scale * 2**SUBPIXEL).astype(int)
    for i in np.argsort(-depth).tolist():
        for share, light in ((1, 0.55), (0.72, 0.85), (0.35, 1.1))[: 3 if depth[i] < 3 else 1]:
            up = int((1 - share) * 0.4 * radius[i])
            centre, r = (int(x[i]) - up, int(y[i]) - up), int(share * radius[i])
            cv2.circle(canvas, centre, r, float(shade[i] * light), -1, cv2.LINE_8, SUBPIXEL)
    if case.get("gate"):
        lift = GATE_SPEED * max(time - GATE_RESTS, 0)
        block(case["width"], lift - 2, case["width"] + GATE_WIDTH, 200)
    picture = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.6) * np.linspace(1, 0.5, size[0])


def size_of(case):
    return case["length"], 1.1 * case["height"]


def render(dump, case, look, folder, name):
    """Writes the film, and the wall layer's true velocities on the film's own axes."""
    random, steps = np.random.default_rng(0), dump.timestep.values
    starts = np.flatnonzero(np.diff(steps, prepend=-1, append=-1))
    columns = {name: dump[name].values for name in ("id", "x", "y", "z", "radius")}
    with av.open(folder / f"{name}.mp4", "w") as film:
        video = film.add_stream("libx264", 30, {"crf": "22"})
        for rows in map(slice, starts[:-1], starts[1:], strict=True):
            grains = {key: column[rows] for key, column in columns.items()}
            picture = paint(grains, steps[rows][0] * TIME_STEP, case, look)
            picture = np.clip(picture + random.normal(0, 2, picture.shape), 0, 255).astype(np.uint8)
            if not rows.start:
                video.codec_context.height, video.codec_context.width = picture.shape
            film.mux(video.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        film.mux(video.encode())
    truth = filmed(dump.isel(particle=(dump.type.values == 1) & (steps % (4 * EVERY) == 0)), **case)
    pixel = DIAMETER / look["pixels"]
    x, y = truth.x + MARGIN * DIAMETER, len(picture) * pixel - MARGIN * DIAMETER - truth.y
    truth = xr.Dataset(
        {"u": truth.u, "v": -truth.v, "grains": truth.grains}, attrs=truth.attrs
    ).assign_coords(x=x, y=y)
    facts = {"y_axis": "down", "pixel_scale": pixel, "frame_rate": FRAME_RATE}
    write_netcdf(truth.assign_attrs(facts), folder / f"{name}.nc")


def case_of(name):
    look = CASES["film"][name]
    own = {key: look[key] for key in ("gate", "seed") if key in look}
    return {"gate": 0} | CASES["collapse"][look["collapse"]] | own, look


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(exist_ok=True)
    for name in sys.argv[2:] or CASES["film"]:
        case, look = case_of(name)
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(shutil.copytree(HERE / "decks", Path(scratch) / "decks"))
            friction = CASES["material"][case["material"]]["friction"]
            until = 4.8 if case["gate"] else 4
            lammps(
                "collapse.lmp", work, name=name, friction=friction, until=until, every=EVERY, **case
            )
            render(gf.read(work / f"{name}.dump"), case, look, folder, name)
