"""What each earlier format version wrote still opens, whole. Never write these files again."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import grainflow as gf
from grainflow.store.migrations import migrate
from grainflow.store.schema import FORMAT_VERSION
from grainflow.study.jobs import kept
from grainflow.study.plan import jobs_in

STORED = Path(__file__).parent / "stored" / "1"


@pytest.mark.parametrize("folder", [STORED / "fit", STORED.parent / "2" / "fit"])
def test_a_fit_gives_the_fields_that_it_wrote(folder, tmp_path):
    result = gf.load(folder)
    assert result.parameters["mu_s"].verdict == "identified"
    assert result.law(0.1) == pytest.approx(0.36, rel=0.02)
    written = xr.load_dataset(folder / "fields.nc")
    xr.testing.assert_allclose(result.fields.sel(t=written.t), written, rtol=1e-3, atol=1e-3)
    gf.save(result, tmp_path)
    assert repr(gf.load(tmp_path)) == repr(result)


@pytest.mark.parametrize("walls", [{}, {"wall_gap": 0.05, "wall_friction": 0.2}])
def test_a_case_that_left_the_walls_unsaid_keeps_its_meaning(run, collapse, tmp_path, walls):
    """It had the walls that its data state, and none if they state none."""
    facts = {"length_unit": "m", "velocity_unit": "m/s", "time_unit": "s"} | walls
    collapse.drop_attrs().assign_attrs(facts).to_netcdf(tmp_path / "camera.nc")
    case = 'grain_diameter = "2cm"\ngrain_density = 2500\npacking = 0.6\ny_axis = "up"\n'
    (tmp_path / "old.toml").write_text("format_version = 1\n" + case)
    assert run("convert", "camera.nc", "--case", "old.toml", "--out", "old.nc")[0] == 0
    stated = xr.load_dataset(tmp_path / "old.nc").attrs
    assert {k: v for k, v in stated.items() if k.startswith("wall_")} == walls
    (tmp_path / "new.toml").write_text("format_version = 2\n" + case)
    errors = run("convert", "camera.nc", "--case", "new.toml", "--out", "new.nc")[2]
    assert ("--wall-gap" in errors) == (not walls)


def test_an_interrupted_fit_continues(collapse, tmp_path):
    def stop(progress):
        steps.append(progress.step)
        raise KeyboardInterrupt

    steps, folder = [], shutil.copytree(STORED / "interrupted", tmp_path / "interrupted")
    with pytest.raises(KeyboardInterrupt):
        gf.fit(collapse, gf.MuI(I0=0.3), checkpoints=folder, watch=stop)
    assert steps == [1680]
    with np.load(folder / "checkpoint-1.npz") as stored:
        *_, last = json.loads(stored["header"].item())["place"][3]
    assert last["loss: velocity"] < 5e-3  # a network that had lost its scaling would miss them


def test_an_interrupted_simulation_continues(tmp_path):
    case = gf.Collapse(1, 1, 3), gf.MuI(0.38, 0.64, 0.279)
    settings = {"grain_diameter": 0.03, "gravity": 1, "until": 1.5, "interval": 0.25, "cells": 32}
    times, folder = [], shutil.copytree(STORED / "simulating", tmp_path / "simulating")
    resumed = gf.simulate(
        *case, **settings, checkpoints=folder, watch=lambda at: times.append(at.step)
    )
    assert times[0] > 0.06
    xr.testing.assert_allclose(resumed.observed, gf.simulate(*case, **settings).observed, atol=1e-6)


def test_a_fit_to_points_keeps_them(tmp_path):
    result = gf.load(STORED / "points")
    assert result.law(0.3) == pytest.approx(0.525, rel=0.01)
    gf.save(result, tmp_path)
    old, new = (
        json.loads((at / "result.json").read_text()) for at in (STORED / "points", tmp_path)
    )
    assert (old["format_version"], new["format_version"]) == (1, FORMAT_VERSION)
    assert all(new[key] == old[key] for key in ("points", "parameters", "checks", "settings"))


def test_a_result_of_format_3_gains_what_it_lacked():
    record = migrate(json.loads((STORED.parent / "2" / "fit" / "result.json").read_text()))
    older = {key: value for key, value in record.items() if key not in ("profiles", "fixed_I0")}
    older["runs"] = [{k: v for k, v in run.items() if k != "creep"} for run in record["runs"]]
    assert migrate(older | {"format_version": 3}) == record


def test_a_study_keeps_its_finished_rows():
    (job,) = jobs_in(STORED / "study.toml")
    row = kept(job, STORED / "study")
    assert (row["degree"], row["closure"]) == (pytest.approx(0.575, abs=1e-3), "ForceModel")


def test_a_segregation_case_repeats_its_result(run, tmp_path):
    assert run("segregate", "--case", STORED / "column" / "case.toml", "--out", "again")[0] == 0
    old, new = gf.load(STORED / "column"), gf.load(tmp_path / "again")
    np.testing.assert_allclose(new.c, old.c, atol=1e-6)
    assert new.time == pytest.approx(old.time, rel=1e-3)


def test_loading_waits_for_neither_jax_nor_matplotlib():
    script = f"""
import sys, grainflow
grainflow.load({str(STORED / "fit")!r}).evaluate(0.5, 0.2, 1)
assert not {{"jax", "matplotlib"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
