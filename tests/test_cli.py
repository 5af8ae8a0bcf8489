import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

COLUMN = (
    "segregate --d-large 4mm --d-small 2mm --height 0.1 --shear-rate 100 --mean-large 0.5".split()
)
SPOILT = {
    "no v": lambda flow: flow.drop_vars("v"),
    "--grain-diameter": lambda flow: flow.drop_attrs().assign_attrs(density=1, gravity=1),
    "no valid vectors": lambda flow: flow.assign(u=flow.u * np.nan),
    "infinite": lambda flow: flow.assign(u=flow.u.fillna(np.inf)),
    "repeated times": lambda flow: flow.isel(t=[0, 1, 1, 2]),
    "surface_y": lambda flow: flow.drop_vars("surface_y"),
    "not a wall": lambda flow: flow.assign_attrs(boundary_left="sticky"),
    "Check the units": lambda flow: flow.assign_attrs(grain_diameter=33),
    "newer grainflow": lambda flow: flow.assign_attrs(format_version=99),
}


@pytest.fixture(autouse=True)
def no_training(monkeypatch):
    monkeypatch.setattr(
        "grainflow.rheology.network.run.train", lambda *_: pytest.fail("bad input reached training")
    )


def assert_refused(outcome, cause):
    status, output, errors = outcome
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors
    assert not Path("r").exists()


@pytest.mark.parametrize("cause", SPOILT)
def test_bad_data_get_one_line(cause, run, collapse):
    SPOILT[cause](collapse).to_netcdf("a.nc")
    assert_refused(run("fit", "a.nc", "--out", "r"), cause)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
def test_truncated_file(kind, run, collapse):
    collapse.drop_encoding().to_netcdf("a.nc", format=kind)
    Path("a.nc").write_bytes(Path("a.nc").read_bytes()[:-500_000])
    assert_refused(run("fit", "a.nc", "--out", "r"), "cut off")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--fix mu3=1", "mu_s, mu_2, I0"),
        ("--fix I0", "NAME=VALUE"),
        ("--fix mu_s=0.7 --fix mu_2=0.5", "smaller"),
        ("--law honey", "free-form"),
        ("--epochs 5", "--recipe paper"),
        ("--slope 20", "20deg"),
        ("--grain-diameter 2mm", "units of its own"),
        ("--uncertainty colour=1%", "grain_diameter"),
        ("--skip-frames 0-3", "from 1 to 100"),
        ("--resume", "no checkpoint"),
        ("--colour red", "--colour"),
    ],
)
def test_bad_options_get_one_line(options, cause, run, demo_folder):
    assert_refused(run("fit", demo_folder, *options.split(), "--out", "r"), cause)


def test_results_are_replaced_only_on_request(run):
    assert run(*COLUMN, "--out", "r")[0] == 0
    Path("r/notes.txt").write_text("mine")
    before = Path("r/profile.csv").read_text()
    status, _, errors = run(*COLUMN, "--model", "linear", "--out", "r")
    assert (status, Path("r/profile.csv").read_text()) == (2, before)
    assert "--overwrite" in errors
    assert run(*COLUMN, "--model", "linear", "--out", "r", "--overwrite")[0] == 0
    assert Path("r/profile.csv").read_text() != before
    assert Path("r/notes.txt").read_text() == "mine"


def test_a_case_file_repeats_a_run_and_flags_override_it(run):
    run(*COLUMN, "--fix", "diffusion=0.1", "--out", "a")
    assert run("segregate", "--case", "a/case.toml", "--out", "b")[0] == 0
    assert Path("a/profile.csv").read_text() == Path("b/profile.csv").read_text()
    assert run("segregate", "--case", "a/case.toml", "--shear-rate", 7, "--out", "c")[0] == 0
    settings = json.loads(Path("c/result.json").read_text())["settings"]
    assert (settings["shear_rate"], settings["diffusion"]) == (7, 0.1)
    Path("typo.toml").write_text("hieght = 3")
    assert_refused(run(*COLUMN, "--case", "typo.toml", "--out", "r"), "hieght")


def test_inspect_draws_without_replacing_anything(run, demo_folder):
    Path("inspect.png").write_text("mine")
    status, output, _ = run("inspect", demo_folder)
    assert status == 0
    assert "Nothing is missing" in output
    assert Path("inspect.png").read_text() == "mine"
    assert Path("inspect-2.png").read_bytes().startswith(b"\x89PNG")


def test_help_loads_no_numerical_library_and_import_changes_no_jax_setting():
    script = """
import sys
from grainflow.cli import main
main(["fit", "--help"]), main(["fit"])
assert not {"jax", "numpy"} & sys.modules.keys()
import jax, grainflow
before = dict(jax.config.values)
[getattr(grainflow, name) for name in grainflow.__all__]
assert before.items() <= jax.config.values.items()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
