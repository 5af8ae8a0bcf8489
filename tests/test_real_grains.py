"""Particles that assume no law, against the same particles in plane shear, and slips mended."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import grainflow as gf
from grainflow.data.observations import observations_of

SPHERES = Path(__file__).parents[1] / "benchmarks" / "spheres"


def assert_follows(result, shear_file, within, half_width):
    shear = pd.read_csv(shear_file).query("0.03 <= I <= 0.3")
    curve = result.curve.interp(I=shear.I)
    assert result.sound
    assert curve.mu.values == pytest.approx(shear.mu.values, rel=within)
    assert ((curve.low.values < shear.mu) & (shear.mu < curve.high.values)).all()
    assert ((curve.high - curve.low) / 2 / curve.mu).max() < half_width


@pytest.mark.slow
def test_spheres_filmed_through_a_wall_of_unknown_friction():
    flow = xr.load_dataset(SPHERES / "smooth-wide.nc")
    del flow.attrs["wall_friction"]
    result = gf.fit(flow)
    assert_follows(result, SPHERES / "smooth.csv", 0.06, 0.16)
    assert result.parameters["wall_friction"].value < 0.7 * 0.2  # grains roll on the glass
    found = result.runs[0].record.estimated
    assert found["velocity_factor"].value > 1 + found["velocity_factor"].half_width
    assert 1 < found["misalignment"].value < 4


@pytest.mark.slow
def test_a_dump_of_spheres(run, reference_data, tmp_path):
    spheres = reference_data / "spheres"
    dump = spheres / "periodic" / "run.dump.gz"
    assert run("fit", dump, "--vertical", "y", "--grain-density", 2500, "--out", "r")[0] == 0
    result, shear = gf.load(tmp_path / "r"), pd.read_csv(spheres / "shear.csv")
    assert_follows(result, spheres / "shear.csv", 0.03, 0.05)
    assert result.settings["packing"] == pytest.approx(0.581, abs=0.01)
    measured = json.loads((tmp_path / "r" / "result.json").read_text())["runs"][0]["packing"]
    assert measured["packing"] == pytest.approx(
        np.interp(measured["I"], shear.I, shear.packing), abs=0.012
    )
    assert (tmp_path / "r" / "packing.png").exists()


@pytest.mark.slow
def test_a_tilt_and_slow_vectors_are_found_and_mended(collapse):
    slow = collapse.assign(u=0.92 * collapse.u, v=0.92 * collapse.v)
    result = gf.fit(slow, gf.MuI(I0=0.3), slope="1deg")
    for name, true in ("mu_s", 0.3), ("mu_2", 0.54):
        found = result.parameters[name]
        assert found.value == pytest.approx(true, rel=0.02)
        assert found.interval[0] < true < found.interval[1]
    assert result.sound
    assert result.budget[0].source == "hidden_tilt"
    estimated = result.runs[0].record.estimated
    assert estimated["slope"].value == pytest.approx(0, abs=0.25)
    assert estimated["velocity_factor"].value == pytest.approx(1 / 0.92, rel=0.015)
    assert np.nanpercentile(abs(result.fields.u - collapse.u), 99.9) < 0.02  # all but the tip
    assert "Corrected from the data" in str(result)


@pytest.mark.parametrize("gain", [0.5, 0.9, 1.0, 3.0])
def test_the_surface_measures_the_scale_of_the_velocities(collapse, gain):
    masked = collapse.drop_dims("surface_point")
    seen = observations_of(gf.prepare(masked.assign(u=masked.u * gain, v=masked.v * gain)))
    assert seen.surface_motion.ratio == pytest.approx(1 / gain, rel=0.04)


def test_a_surface_that_stands_still_measures_nothing(collapse):
    frame = collapse.drop_dims("surface_point").isel(t=20, drop=True).expand_dims(t=np.arange(20.0))
    assert (
        observations_of(gf.prepare(gf.degraded(frame, noise=0.05))).surface_motion.error == np.inf
    )


def test_the_underside_of_a_thin_front_is_no_surface():
    y, x = np.arange(12.0), np.arange(40.0)
    grains = (y[:, None] >= 1) & ((y[:, None] < 10 - x / 2) | ((y[:, None] == 1) & (x < 35)))
    u = np.where(
        [grains, grains, grains | (y[:, None] == 0), grains | (y[:, None] == 0)], 1.0, np.nan
    )
    fields = {"u": (("t", "y", "x"), u), "v": (("t", "y", "x"), u)}
    flow = xr.Dataset(fields, {"t": np.arange(4.0), "y": y, "x": x})
    flow = gf.prepare(flow.assign_attrs(grain_diameter=1, density=1, gravity=1))
    front = (flow.surface_t == 0) & (abs(flow.surface_x - 27) < 4)
    assert flow.surface_y[front].values == pytest.approx(1.5)
