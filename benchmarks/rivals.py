"""Error against time for grainflow, DeepXDE, jinns and a regression with no network.

Usage: python benchmarks/rivals.py race [FIGURE.png]     15 to 60 minutes
       python benchmarks/rivals.py tune                  three times as long
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from common import HERE, PEER_PYTHON, REFERENCE, table, timed, truth_of, write_points
from matplotlib.figure import Figure
from peers.mixed_form import Plan, Stage
from scipy.ndimage import median_filter

import grainflow as gf

SMOOTHINGS = (0.6, 1.0, 1.5)


def first_order(optimiser, steps, law_weight, rate=0.01):
    return Plan([Stage(optimiser, steps, rate)], law_weight=law_weight)


TRIED = {
    "DeepXDE": [
        first_order("Adam", 6000, 100, 0.005),
        Plan([Stage("Adam", 3000, 0.005), Stage("L-BFGS", 600, batch=4096)]),
        Plan([Stage("Adam", 3000, 0.005), Stage("NNCG", 15, 0.01, 2048)]),
        Plan([Stage("SOAP", 2000, 0.01), Stage("L-BFGS", 300, batch=4096)], law_weight=100),
        *(first_order("SOAP", 2000, weight) for weight in (3, 10, 30, 100)),
        *(first_order("SOAP", 6000, weight) for weight in (30, 100, 300)),
        first_order("SOAP", 12000, 100),
    ],
    "jinns": [
        first_order("Adam", 6000, 10, 0.005),
        *(first_order("Muon", 6000, weight) for weight in (10, 30, 100)),
        *(first_order("Muon", 18000, weight) for weight in (30, 100)),
        Plan([Stage("Adam", 2000, 0.01), Stage("natural gradient", 300, 1e-4)], 20, 3),
        Plan([Stage("SOAP", 2000, 0.01), Stage("natural gradient", 600, 1e-4)], 20, 3, 100),
        Plan([Stage("Adam", 2000, 0.01), Stage("SSBroyden", 1000, batch=4096)], 24, 4),
        Plan([Stage("SOAP", 2000, 0.01), Stage("SSBroyden", 1500, batch=4096)], 24, 4, 100),
        Plan([Stage("SOAP", 6000, 0.01, 256)], 40, 4, 100),
        *(first_order("SOAP", 6000, weight, 0.003) for weight in (1, 3, 10, 30)),
        *(first_order("SOAP", 6000, weight) for weight in (10, 30, 100, 300)),
        *(first_order("SOAP", 18000, weight) for weight in (30, 100)),
    ],
}
RACED = {
    "DeepXDE": first_order("SOAP", 12000, 100),
    "jinns": first_order("SOAP", 18000, 100),
    "jinns, short": first_order("SOAP", 6000, 100),
}
"""Each peer's most accurate plan, and one that trades accuracy for time."""


class Course(NamedTuple):
    seconds: np.ndarray
    errors: np.ndarray
    """The larger relative error of the two parameters, at each of `seconds`."""

    pressure_error: float | None
    megabytes: float

    def settles_at(self, level):
        """From when on the error's running median is at most `level`. Luck does not count."""
        errors = median_filter(self.errors, min(7, len(self.errors) // 4 * 2 + 1), mode="nearest")
        worst_to_come = np.maximum.accumulate(errors[::-1])[::-1]
        return self.seconds[worst_to_come <= level].min(initial=np.inf)


class Track:
    """The reference collapse at one level of noise, as each runner needs it."""

    def __init__(self, work, noise):
        flow = gf.degraded(xr.load_dataset(REFERENCE / "observed.nc"), noise=noise)
        self.netcdf, self.points = work / "flow.nc", work / "flow.npz"
        flow.to_netcdf(self.netcdf)
        write_points(flow, self.points)
        truth = truth_of(REFERENCE)
        self.true = np.array([truth.mu_s, truth.mu_2])
        self.pressure = truth.p.where(truth.flowing == 1).values[np.isfinite(flow.u.values)]

    def run(self, python, script, *arguments):
        os.environ["STARTED"] = str(time.time())
        cost = timed(python, HERE / "peers" / f"collapse_{script}.py", *arguments)
        rows, pressure = json.loads(cost.output.splitlines()[-1])
        seconds, *values = np.transpose(rows)
        errors = np.abs(np.transpose(values) / self.true - 1).max(1)
        if pressure is not None:
            pressure = (
                np.nansum((pressure - self.pressure) ** 2) / np.nansum(self.pressure**2)
            ) ** 0.5
        return Course(seconds, errors, pressure, cost.megabytes)

    def ours(self):
        return self.run(sys.executable, "grainflow", self.netcdf, self.points)

    def regression(self):
        tries = [self.run(sys.executable, "regression", self.points, s) for s in SMOOTHINGS]
        return min(tries, key=lambda course: course.errors[-1])

    def peer(self, name, plan):
        return self.run(PEER_PYTHON, name.split(",")[0].lower(), self.points, json.dumps(plan))


def tune(work):
    track, row = Track(work, 0), table("Peer", "Plan", "Final error", "p, flowing")
    for name, plans in TRIED.items():
        for plan in plans:
            course = track.peer(name, plan)
            row(name, plan, f"{course.errors[-1]:.2%}", f"{course.pressure_error:.2%}")


def race(work, picture=None):
    """grainflow runs before and after each peer, since a shared machine's speed drifts."""
    figure = Figure((9, 3.6), layout="constrained")
    times = "Ends at", "Settles at", "grainflow ends at"
    row = table("Noise", "Method", "Final error", "p, flowing", *times, "Ratio", "Memory")

    def show(name, course, beside):
        settles = course.settles_at(1.05 * course.errors[-1])
        ours = np.mean([one.seconds[-1] for one in beside])
        row(
            f"{noise:.0%}",
            name,
            f"{course.errors[-1]:.2%}",
            "" if course.pressure_error is None else f"{course.pressure_error:.2%}",
            *(f"{seconds:.1f} s" for seconds in (course.seconds[-1], settles, ours)),
            f"{settles / ours:.1f}",
            f"{course.megabytes:.0f} MB",
        )
        bold = {"lw": 2, "zorder": 3} if name == "grainflow" else {"lw": 0.8}
        line = axis.loglog(course.seconds, 100 * course.errors, label=name, **bold)[0]
        axis.plot(course.seconds[-1], 100 * course.errors[-1], "o", color=line.get_color())

    for noise, axis in zip((0, 0.05), figure.subplots(1, 2, sharex=True, sharey=True), strict=True):
        track = Track(work, noise)
        ours = [track.ours()]
        show("grainflow", ours[0], ours)
        for name, plan in RACED.items():
            course = track.peer(name, plan)
            ours.append(track.ours())
            show(name, course, ours[-2:])
        show("regression", track.regression(), ours[-1:])
        axis.set(title=f"{noise:.0%} noise", xlabel="time since the process started [s]")
    figure.axes[0].set_ylabel("larger error of μs and μ2 [%]")
    figure.legend(*axis.get_legend_handles_labels(), frameon=False, loc="outside right center")
    if picture:
        figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or ["race"]
    with tempfile.TemporaryDirectory() as folder:
        {"race": race, "tune": tune}[part](Path(folder), *arguments)
