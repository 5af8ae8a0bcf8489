"""Flows as experiments give them: noisy, masked, and with no pressure."""

import json
import zipfile

import numpy as np
import pytest
import xarray as xr

import grainflow as gf


@pytest.mark.slow
def test_laboratory_frames(run, reference_data, tmp_path):
    zipfile.ZipFile(reference_data / "lab" / "frames.zip").extractall(tmp_path)
    command = (
        "fit frames --grain-diameter 0.001549 --grain-density 2500 --packing 0.6 --frame-interval "
        "0.005048 --y-axis down --wall-gap 0.18 --wall-friction 0.18 --fix I0=0.279 --out r"
    )
    assert run(*command.split())[0] == 0
    found = json.loads((tmp_path / "r" / "result.json").read_text())["parameters"]
    for name, true, error, width in ("mu_s", 0.38, 0.02, 0.06), ("mu_2", 0.64, 0.05, 0.15):
        low, high = found[name]["interval"]
        assert found[name]["value"] == pytest.approx(true, rel=error)
        assert low < true < high < low + 2 * width * true
    fields = xr.load_dataset(tmp_path / "r" / "fields.nc")
    assert fields.p.units == "Pa"
    assert float(fields.p.max()) == pytest.approx(1500 * 9.81 * 0.09, rel=0.25)


@pytest.mark.slow
def test_silo(reference_data):
    result = gf.fit(reference_data / "silo", gf.MuI(I0=0.4))
    assert result.sound
    assert result.values["mu_s"] == pytest.approx(0.4, rel=0.02)
    assert result.values["mu_2"] == pytest.approx(0.68, rel=0.05)


@pytest.mark.slow
def test_two_spoilt_runs_fitted_jointly(collapse, demo_folder, tmp_path):
    runs = []
    for seed in range(2):
        random = np.random.default_rng(seed)
        flow = gf.degraded(collapse.drop_dims("surface_point"), noise=0.05, seed=seed)
        chance = random.random(flow.u.shape)
        flow["u"] = flow.u.where(chance > 0.04) + (chance > 0.99) * random.normal(size=chance.shape)
        runs.append(flow.drop_isel(t=[20 + seed, 21 + seed, 50]))
    result = gf.fit(runs, gf.MuI(I0=0.3), skip_frames="1-3", exclude=["1.5:1.8:0:1"])
    for name, true, error in ("mu_s", 0.3, 0.015), ("mu_2", 0.54, 0.04):
        found = result.parameters[name]
        assert found.value == pytest.approx(true, rel=error)
        assert found.interval[0] < true < found.interval[1]
        assert found.verdict == "identified"
    gf.save(result, tmp_path)
    second = gf.load(tmp_path).fields_of(1)
    assert np.isnan(second.p[:3]).all()
    truth = xr.load_dataset(demo_folder / "truth.nc")
    true = truth.p.where(truth.flowing & np.isfinite(second.p))
    assert float(((second.p - true) ** 2).sum() / (true**2).sum()) < 0.03**2


@pytest.mark.slow
def test_a_tilted_camera_leaves_the_truth_in_the_interval(reference_data):
    result = gf.fit(reference_data / "faults/tilted-camera/in.nc", gf.MuI(I0=0.279))
    for name, true in ("mu_s", 0.38), ("mu_2", 0.64):
        low, high = result.parameters[name].interval
        assert low < true < high
