"""A long PIV series: reading it against pivpy, and every command on it.

Usage: python benchmarks/reading.py [FRAMES]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
from common import DATA, PEER_PYTHON, flags, grainflow, python, table, timed

HEIGHT, TICK = 0.1, (0.1 / 9.81) ** 0.5


def write_series(folder, frames):
    """The fine collapse on 128 x 128 points, with 3% noise, as OpenPIV would write it."""
    flow = xr.load_dataset(DATA / "collapse-fine" / "observed.nc")[["u", "v"]]
    flow = flow.isel(x=slice(0, 256, 2))
    x, y = np.meshgrid(HEIGHT * flow.x, HEIGHT * flow.y)
    places = [f"{a:.4e}\t{b:.4e}\t" for a, b in zip(x.flat, y.flat, strict=True)]
    random, times = np.random.default_rng(0), np.linspace(0.05, 5, frames)
    for number, time in enumerate(times):
        velocity = flow.interp(t=time).to_dataarray().values.reshape(2, -1)
        velocity = (velocity + random.normal(0, 0.0066, velocity.shape)) * HEIGHT / TICK
        masked = "0.0000e+00\t0.0000e+00\t0.0000e+00\t1.0000e+00\n"
        rows = (
            place + (masked if u != u else f"{u:.4e}\t{v:.4e}\t0.0000e+00\t0.0000e+00\n")
            for place, (u, v) in zip(places, velocity.T.tolist(), strict=True)
        )
        (folder / f"field_{number:04}.txt").write_text(
            "# x\ty\tu\tv\tflags\tmask\n" + "".join(rows)
        )
    return float(times[1] - times[0]) * TICK


def main(work, frames):
    (folder := work / "frames").mkdir()
    interval = write_series(folder, frames)
    given = {"length_unit": "m", "velocity_unit": "m/s", "y_axis": "up", "grain_density": 2500}
    given |= {
        "wall_gap": "none",
        "packing": 1,
        "frame_interval": interval,
        "grain_diameter": HEIGHT / 30,
    }
    ours = python("gf.read('frames')", folder=work)
    theirs = timed(
        PEER_PYTHON,
        "-c",
        "from pivpy import io; io.read_directory('frames', ext='.txt')",
        folder=work,
    )
    row = table(f"{frames:,} frames of 128 x 128", "Command", "Python call")
    row("Read", "", ours)
    row("Read with pivpy", "", theirs)
    for name, more, call in (
        ("inspect", "", f"gf.inspect('frames', **{given})"),
        ("convert", "--out a.nc", f"gf.prepare('frames', **{given})"),
        ("fit", "--fix I0=0.3 --out out", f"gf.fit('frames', gf.MuI(I0=0.3), **{given})"),
    ):
        command = f"{name} frames {flags(given)} {more}".split()
        row(f"`{name}`", grainflow(*command, folder=work), python(call, folder=work))
    row(
        "Load the fit, and evaluate it",
        "",
        python("gf.load('out').evaluate(0.1, 0.02, 0.2)", folder=work),
    )
    print(f"\nReading is {theirs.seconds / ours.seconds:.1f} times as fast as pivpy.")
    print(json.loads((work / "out" / "result.json").read_text())["parameters"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), int(sys.argv[1]) if sys.argv[1:] else 2000)
