"""Error against time for grainflow, DeepXDE, jinns and a regression with no network.

Usage: python benchmarks/rivals.py [FIGURE.png]
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr
from common import HERE, PEER_PYTHON, REFERENCE, table, timed, write_points
from matplotlib.figure import Figure
from scipy.ndimage import median_filter

import grainflow as gf

TRUE = np.array([0.3, 0.54])
PINNS = {
    "DeepXDE": ("collapse_deepxde.py", 6000, 0, 5e-3),
    "jinns": ("collapse_jinns.py", "muon", 6000, 1e-2),
}
SMOOTHINGS = (0.6, 1.0, 1.5)


def progress(python, script, *arguments):
    """Seconds, the larger relative error of the two parameters at each, and the peak memory."""
    os.environ["STARTED"] = str(time.time())
    cost = timed(python, HERE / "peers" / script, *arguments)
    rows = np.array(json.loads(cost.output.splitlines()[-1]))
    return rows[:, 0], np.abs(rows[:, 1:] / TRUE - 1).max(1), cost.megabytes


def stays_within(seconds, errors, level):
    """From when on the error's running median is at most `level`. A lucky moment does not count."""
    errors = median_filter(errors, min(7, len(errors) // 4 * 2 + 1), mode="nearest")
    worst_to_come = np.maximum.accumulate(errors[::-1])[::-1]
    return seconds[worst_to_come <= level].min(initial=np.inf)


def main(work):
    figure = Figure((9, 3.6), layout="constrained")
    row = table(
        "Noise", "Method", "Final error", "Settled at", "grainflow is there at", "Ratio", "Memory"
    )
    for noise, axis in zip((0, 0.05), figure.subplots(1, 2, sharex=True, sharey=True), strict=True):
        flow = gf.degraded(xr.load_dataset(REFERENCE / "observed.nc"), noise=noise)
        flow.to_netcdf(work / "flow.nc")
        write_points(flow, work / "flow.npz")
        runs = {"grainflow": progress(sys.executable, "collapse_grainflow.py", work / "flow.nc")}
        for name, (script, *settings) in PINNS.items() if not noise else ():
            runs[name] = progress(PEER_PYTHON, script, work / "flow.npz", *settings)
        tries = [
            progress(sys.executable, "collapse_regression.py", work / "flow.npz", s)
            for s in SMOOTHINGS
        ]
        runs["regression"] = min(tries, key=lambda run: run[1][-1])
        for name, (seconds, errors, megabytes) in runs.items():
            level = 1.05 * errors[-1]
            theirs, ours = (
                stays_within(seconds, errors, level),
                stays_within(*runs["grainflow"][:2], level),
            )
            row(
                f"{noise:.0%}",
                name,
                f"{errors[-1]:.2%}",
                f"{theirs:.1f} s",
                f"{ours:.1f} s",
                f"{theirs / ours:.1f}",
                f"{megabytes:.0f} MB",
            )
            colour = f"C{['grainflow', *PINNS, 'regression'].index(name)}"
            axis.loglog(seconds, 100 * errors, ".-", ms=2, lw=1, label=name, color=colour)
        axis.set(title=f"{noise:.0%} noise", xlabel="time since the process started [s]")
        axis.legend(frameon=False)
    figure.axes[0].set_ylabel("larger error of μs and μ2 [%]")
    if sys.argv[1:]:
        figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
