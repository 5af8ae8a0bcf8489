"""Nothing of the user's is lost, whatever is written and whatever goes wrong."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import xarray as xr
from test_cli import COLUMN
from test_exports import INPUTS
from test_stored import STORED

import grainflow as gf
from grainflow.report import segregation
from grainflow.rheology.network import run as fitting
from grainflow.store import netcdf

POINTS = INPUTS / "windows-files" / "micro1252.csv"


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """They take most of the time of these commands."""
    from grainflow.report import fit

    def touch(figures, folder):
        for name in figures:
            (folder / f"{name}.png").write_text("a figure")

    for module, figure in (fit, "curve_figure"), (segregation, "profile_figure"):
        monkeypatch.setattr(module, "save_figures", touch)
        monkeypatch.setattr(module, figure, lambda *_: None)


@pytest.fixture
def refused(run):
    def refused(cause, *arguments):
        before = contents()
        status, _, errors = run(*arguments)
        assert (status, errors.count("\n"), contents()) == (2, 1, before)
        assert cause in errors
        return errors

    return refused


@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
def test_no_output_replaces_an_input(run, refused, flags, demo_folder):
    run(*COLUMN, "--out", "r")
    run("fit-points", POINTS, "--out", "law")
    shutil.copy("r/profile.csv", "profile.csv")
    shutil.copy(POINTS, "curve.csv")
    shutil.copy(demo_folder / "observed.nc", "flow.nc")
    os.link("flow.nc", "hard.nc")
    for arguments in (
        (*COLUMN, "--measured", "profile.csv", "--out", "."),
        (*COLUMN, "--measured", "r/profile.csv", "--out", "law/../r"),
        (*COLUMN, "--rheology", "law", "--out", "law"),
        ("fit-points", "curve.csv", "--out", "."),
        ("segregate", "--case", "r/case.toml", "--shear-rate", 7, "--out", "r"),
        ("convert", "flow.nc", "--out", "hard.nc"),
    ):
        assert "--overwrite" not in refused("is an input", *arguments, *flags)


def test_nor_does_a_python_call(run):
    run("fit-points", POINTS, "--out", "law")
    column = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5}
    with pytest.raises(gf.InputError, match="is an input"):
        gf.save(gf.segregate(**column, shear_rate=9, rheology="law"), "law", overwrite=True)


def test_a_case_file_in_the_output_folder_stays_as_typed(run, refused):
    typed = f"# mine\ndata = ['{POINTS}']\nout = '.'\n"
    Path("case.toml").write_text(typed)
    refused("case.toml is yours", *COLUMN, "--out", ".", "--overwrite")
    for flags in (), ("--overwrite",):
        assert run("fit-points", "--case", "case.toml", *flags)[0] == 0
        assert Path("case.toml").read_text() == typed


@pytest.mark.parametrize("earlier", ["this version", "version 1"])
def test_overwrite_removes_only_what_the_earlier_result_wrote(run, refused, earlier):
    if earlier == "version 1":
        shutil.copytree(STORED / "column", "r")
    else:
        run(*COLUMN, "--out", "r")
        Path("r/profile.csv").write_text("edited")
    for name in "fields-2024-lab.nc", "pressure.png", "deposit.csv", "history.csv":
        Path("r", name).write_text("mine")
    np.savez("r/checkpoint-1.npz", weights=[1])
    Path("r/.writing-abandoned").mkdir()
    mine = {path: data for path, data in contents("r").items() if data in (b"mine", b"edited")}
    assert run("fit-points", POINTS, "--out", "r", "--overwrite")[0] == 0
    assert mine.items() <= contents("r").items()
    left = {path.name for path in Path("r").iterdir()}
    assert "checkpoint-1.npz" in left
    assert not left & {"concentration.nc", "profile.png", ".writing-abandoned", ".grainflow.lock"}
    assert gf.load("r").history == []
    Path("r/curve.csv").write_text("with my own column")
    refused("has changed", "fit-points", POINTS, "--out", "r", "--overwrite")


def test_two_runs_cannot_write_one_folder(run):
    script = "import sys, pathlib, grainflow.files as f\n"
    script += "with f.hold_lock(pathlib.Path('r')): print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        other.stdout.readline()
        assert "Another run" in run(*COLUMN, "--out", "r", "--overwrite")[2]
        other.kill()
    assert run(*COLUMN, "--out", "r")[0] == 0


def test_a_refused_command_keeps_the_checkpoint(refused, demo_folder):
    shutil.copytree(STORED / "interrupted", "r")
    refused("--slope", "fit", demo_folder, "--slope", "20", "--out", "r", "--overwrite")


def test_a_fit_resumes_in_the_folder_of_its_frames(run, collapse, monkeypatch):
    def interrupted(recipe, seed, checkpoint, watch):
        found.append(checkpoint.load() is not None)
        checkpoint.save([np.zeros(1)])
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "train", interrupted)
    monkeypatch.setattr(fitting, "recipe_named", lambda _: Mock())
    monkeypatch.setattr(fitting, "pose_problem", Mock())
    found = []
    for index in range(3):
        collapse[["u", "v"]].isel(t=[index]).to_netcdf(f"frame-{index}.nc")
    for flags in (), ("--resume",), ("--overwrite",):
        assert run("fit", ".", "--out", ".", *flags)[0] == 130
    assert found == [False, True, False]


def test_a_copied_project_repeats_its_run_from_its_own_data(run):
    Path("old").mkdir()
    shutil.copy(POINTS, "old/points.csv")
    run("fit-points", "old/points.csv", "--out", "old/r")
    shutil.copytree("old", "new [2]")
    Path("old/points.csv").write_text("spoilt")
    assert run("fit-points", "--case", "new [2]/r/case.toml", "--out", "again")[0] == 0
    assert gf.load("again").values == gf.load("old/r").values


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (MemoryError(), "memory ran out"),
        (RuntimeError("RESOURCE_EXHAUSTED: Out of memory"), "memory ran out"),
    ],
)
def test_a_failed_write_leaves_the_earlier_result(run, refused, monkeypatch, error, cause):
    def fail(*_):
        raise error

    run(*COLUMN, "--out", "r")
    monkeypatch.setattr(segregation, "write_page", fail)
    refused(cause, *COLUMN, "--model", "linear", "--out", "r", "--overwrite")


def test_a_table_that_windows_holds_open_leaves_the_earlier_result(run, refused, monkeypatch):
    def replace(source, target):
        if source == Path("r/profile.csv"):
            raise PermissionError(errno.EACCES, "In use by another process", str(source))
        os.replace(source, target)  # noqa: PTH105

    run(*COLUMN, "--out", "r")
    monkeypatch.setattr(Path, "replace", replace)
    refused("Close any program", *COLUMN, "--model", "linear", "--out", "r", "--overwrite")


def test_netcdf_never_sees_a_path_that_is_not_ascii(collapse, tmp_path, monkeypatch):
    import netCDF4

    def on_windows(name, *arguments, real=netCDF4.Dataset, **options):
        assert str(name).isascii()
        seen.append(name)
        return real(name, *arguments, **options)

    seen, path = [], tmp_path / "Größe 实验" / "a.nc"
    monkeypatch.setattr(netCDF4, "Dataset", type("Dataset", (netCDF4.Dataset,), {}))
    monkeypatch.setattr(netCDF4.Dataset, "__new__", lambda _, *a, **k: on_windows(*a, **k))
    netcdf.write_netcdf(collapse, path)
    xr.testing.assert_equal(netcdf.read_netcdf(path), collapse)
    assert len(seen) >= 2


def test_output_that_windows_redirects():
    script = "from grainflow.cli import main; main(['--help']); print('μ'); main(['inspect', 'σ'])"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (0, 1)
    assert b"fit-points" in done.stdout


def test_case_files_as_people_type_them(run, refused):
    refused("backslash", "fit-points", "--case", INPUTS / "windows-files/cwin.toml", "--out", "r")
    Path("valid.toml").write_text('data = ["runs\\new\\frames.csv"]')
    refused("backslash", "fit-points", "--case", "valid.toml", "--out", "r")
    shutil.copytree(INPUTS / "case-inspect", "run")
    typed = "# Größe\ndata = ['run\\pivlab.txt']\nfix = { I0 = 0.3 }\nout = 'r'\ny_axis = 'down'"
    for encoding in "utf-16", "cp1252":
        Path("a.toml").write_text(typed, encoding=encoding)
        missing = json.loads(run("inspect", "--case", "a.toml", "--json")[1])["missing"]
        assert missing
        assert "--y-axis" not in str(missing)


@pytest.mark.parametrize("absurd", ["--shear-rate 1e300", "--shear-rate 9 --until 1e-300"])
def test_absurd_numbers_get_one_line(refused, absurd):
    refused("beyond any granular flow", *COLUMN[:7], *absurd.split(), *COLUMN[9:], "--out", "r")
