"""What the benchmarks share: the data, timing of whole commands, and tables."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

HERE = Path(__file__).parent
DATA = Path(os.environ.get("GRAINFLOW_DATA", HERE.parents[1] / "shared" / "data"))
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)
"""An interpreter that has the peers, which need not share grainflow's environment."""

COLLAPSES = sorted(path.parent for path in DATA.glob("collapse/*/observed.nc"))
REFERENCE = HERE.parent / "src" / "grainflow" / "demo"
"""Basilisk's collapse with mu_s = 0.3 and mu_2 = 0.54."""

LAB = {"grain_diameter": 0.001549, "grain_density": 2500, "packing": 0.6, "y_axis": "down"}
LAB |= {"frame_interval": 0.005048, "wall_gap": 0.18, "wall_friction": 0.18}


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.{1 + (self.seconds < 2)}f} s, {self.megabytes:.0f} MB"


_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
seconds = time.perf_counter() - started
print(f"\\n{os.waitstatus_to_exitcode(status)} {seconds} {usage.ru_maxrss}", end="")
"""
"""A child's peak memory counts all that its parent holds, so its parent must be small."""


def timed(*command, cache=None, folder=None, allowed=(0,)):
    """Run a command, start-up included. Compiled code is not reused unless `cache` is given."""
    launch = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)]
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache or empty)}
        printed = subprocess.check_output(launch, env=environment, cwd=folder, text=True)
    output, _, last = printed.rpartition("\n")
    status, seconds, kilobytes = map(float, last.split())
    if status not in allowed:
        raise SystemExit(f"Failed: {command}")
    return Cost(seconds, kilobytes / 1024, output)


def grainflow(*arguments, **options):
    return timed(sys.executable, "-m", "grainflow", *arguments, **options)


def python(call, **options):
    return timed(sys.executable, "-c", f"import grainflow as gf; {call}", **options)


def flags(settings):
    return " ".join(f"--{name.replace('_', '-')}={value}" for name, value in settings.items())


def peer(script, *arguments):
    """A peer's cost, and the JSON on its last line."""
    cost = timed(PEER_PYTHON, HERE / "peers" / script, *arguments)
    return cost, json.loads(cost.output.splitlines()[-1])


def truth_of(case):
    return xr.load_dataset(case / "truth.nc")


def write_points(flow, path):
    """A flow as plain arrays, for peers."""
    table = flow[["u", "v"]].to_dataframe().dropna().reset_index()
    np.savez(
        path,
        points=table[["x", "y", "t"]].values,
        velocity=table[["u", "v"]].values,
        surface=np.column_stack([flow[f"surface_{name}"] for name in "xyt"]),
        surface_pressure=flow.surface_p.values,
        diameter=flow.grain_diameter,
        I0=0.3,
    )
    return len(table)


def table(*headings):
    """Print a Markdown table's head, and return the function that prints a row."""

    def row(*cells):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    print()
    row(*headings)
    print("|" + "---|" * len(headings))
    return row
