"""Finding a drum from its grains, and fitting one of simulated spheres."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import grainflow as gf
from grainflow.apparatus.drum import drum_of

SPHERES = Path(__file__).parents[1] / "benchmarks" / "spheres"
FACTS = {"grain_diameter": 0.02, "density": 1, "gravity": 1}
GRID = "t", "y", "x"


def turning(rate=0.1, axis=(0.0, 0.0), fill=0.0, pace=(1.0,), noise=0.0, rim=False):
    """A drum of radius 1, with a layer that slides down a surface `fill` above its axis."""
    x, y = (centre + np.linspace(-1.2, 1.2, 61) for centre in axis)
    east, north = x - axis[0], y[:, None] - axis[1]
    sin, cos = np.sign(rate) * np.sin(0.5), np.cos(0.5)
    depth, radius = fill + east * sin - north * cos, np.hypot(east, north)
    sliding = (
        3 * rate * np.multiply.outer(pace, np.maximum(1 - depth / 0.25, 0) ** 2 * (radius < 1))
    )
    velocity = np.array([-rate * north - sliding * cos, rate * east - sliding * sin])
    velocity += np.random.default_rng(0).normal(0, noise * abs(rate), velocity.shape)
    seen = ((depth > 0) & (radius < 1)) | (rim & (radius >= 1) & (radius < 1.12))
    u, v = np.where(seen, velocity, np.nan)
    return xr.Dataset(
        {"u": (GRID, u), "v": (GRID, v)}, {"t": np.arange(len(pace)), "y": y, "x": x}, FACTS
    )


@settings(max_examples=10)
@given(st.sampled_from([-0.3, 0.05]), st.floats(-3, 3), st.floats(-0.4, 0.3), st.booleans())
def test_the_axis_radius_and_rate_are_found(rate, x, fill, rim):
    flow = gf.prepare(turning(rate, (x, 2.0), fill, [1] * 8, 0.03, rim), drum=True)
    assert drum_of(flow.attrs) == pytest.approx(
        (x, 2, 1, rate), rel=0.02, abs=0.02 * abs(rate) + 0.01
    )
    assert flow.drum_rate == pytest.approx(rate, rel=0.02)
    east, north = flow.surface_x.values - x, flow.surface_y.values - 2
    height = north * np.cos(0.5) - east * np.sign(rate) * np.sin(0.5)
    assert len(height) > 20 and height == pytest.approx(fill, abs=0.03)


def test_the_scatter_between_parts_is_a_standard_error():
    parts = np.array([1.1, 0.9, 1.05, 0.95, 1.0])
    flow = gf.prepare(turning(pace=np.repeat(parts, 4)), drum=True)
    student = 2.776 / 1.96
    assert flow.sizes["t"] == 1
    assert flow.scatter_speed == pytest.approx(student * parts.std(ddof=1) / 5**0.5, rel=0.02)


def test_avalanches_are_recognised_and_a_start_can_be_skipped():
    with pytest.raises(gf.InputError, match="avalanche"):
        gf.prepare(turning(pace=np.tile([0, 0, 0, 1, 3, 1], 5), noise=0.05), drum=True)
    starting = turning(pace=[0] * 4 + [1] * 12)
    assert gf.prepare(starting, drum=True, skip_frames="1-4").scatter_speed < 1e-3


def test_a_converted_drum_stays_one(run):
    turning(pace=[0.9, 1.1]).to_netcdf("frames.nc")
    assert "'rate': 0.1" in run("inspect", "frames.nc", "--drum")[1]
    assert run("convert", "frames.nc", "--drum", "--out", "mean.nc")[0] == 0
    xr.testing.assert_identical(gf.prepare("mean.nc", drum=True), xr.load_dataset("mean.nc"))
    assert drum_of(gf.prepare("mean.nc", drum_rate=0.102).attrs) == pytest.approx(
        (0, 0, 1, 0.102), abs=0.015
    )


def test_tracers_are_pooled():
    points = (
        turning(pace=[1] * 10)
        .to_dataframe()
        .dropna()
        .reset_index()
        .sample(frac=0.8, random_state=0)
    )
    flow = gf.scattered(*(points[name] for name in "xytuv"), **FACTS | {"grain_diameter": 0.04})
    assert drum_of(gf.prepare(flow, drum=True).attrs) == pytest.approx((0, 0, 1, 0.1), 0.05, 0.005)


def test_a_view_of_the_layer_alone_takes_the_stated_drum():
    flow = turning()
    flow = flow.where(flow.x * np.sin(0.5) - flow.y * np.cos(0.5) < 0.2)
    found = gf.prepare(flow, drum_axis="0:0", drum_rate=0.1, drum_radius=1)
    assert drum_of(found.attrs) == (0, 0, 1, 0.1)


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"drum_rate": 0.2}, "turns at 0.1 rad/s"),
        ({"drum_axis": "0.3:0"}, "--drum-axis is"),
        ({"drum_axis": "0.3"}, "X:Y"),
        ({"drum_radius": 0.5}, "outside a drum"),
        ({"drum": True, "law": "fluidity"}, "steady profiles"),
    ],
)
def test_refusals(stated, words):
    with pytest.raises(gf.InputError, match=words):
        gf.fit(turning(), **stated)


@pytest.mark.parametrize("frames", [slice(None), [20]])
def test_a_collapse_is_no_drum(collapse, frames):
    with pytest.raises(gf.InputError, match="leave out --drum"):
        gf.prepare(collapse.isel(t=frames), drum=True)


def test_the_reference_drum_is_found(reference_data):
    flow = gf.prepare(reference_data / "spheres" / "drum" / "observed.nc", drum=True)
    assert drum_of(flow.attrs) == pytest.approx((0, 0, 0.04905, 1.6), rel=0.005, abs=2e-4)


@pytest.mark.slow
def test_a_drum_and_an_incline_of_spheres_give_their_curve(tmp_path):
    layer = {"grain_diameter": 0.0015, "grain_density": 2500, "packing": 0.583, "wall_gap": "none"}
    runs = [
        {"data": SPHERES / "medium-22.csv", "slope": "22deg", **layer},
        {"data": SPHERES / "medium-drum.nc", "drum": True},
    ]
    result, shear = gf.fit(runs), pd.read_csv(SPHERES / "medium.csv").query("0.03 < I < 0.3")
    curve = result.curve.interp(I=shear.I.values)
    assert result.sound and "Creep below mu_s is visible" in str(result)
    assert curve.mu.values == pytest.approx(shear.mu.values, rel=0.06)
    assert ((curve.low.values < shear.mu) & (shear.mu < curve.high.values)).all()
    alone = gf.MuI().at({k: one.value for k, one in result.runs[1].record.parameters.items()})
    assert alone(shear.I.values) == pytest.approx(shear.mu.values, rel=0.06)
    gf.save(result, tmp_path)
    rate = 0.027 * (9.81 / 0.0015) ** 0.5
    deep = gf.load(tmp_path).evaluate(0.01, -0.03, 0, run=1)
    assert (deep["u"], deep["v"]) == pytest.approx((0.03 * rate, 0.01 * rate), rel=0.03)
    assert not deep["flowing"]
    drum = result.fields_of(1).assign_attrs(result.runs[1].record.conditions)
    mixed = gf.segregate(flow=drum, d_large="3mm", d_small="1.5mm", mean_large=0.5, turns=1)
    core, rim = (
        mixed.c[-1].sel(x=x, y=y, method="nearest") for x, y in ((0.004, -0.012), (0, -0.037))
    )
    assert core < 0.48 and rim > 0.55 and mixed.c.turns[-1] == pytest.approx(1)
