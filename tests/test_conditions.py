"""Units as users give them, and conditions that are given later than the data's own."""

import math

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from test_exports import INPUTS
from test_preparing import CAMERA, MATERIAL, pixels, prepared  # noqa: F401

import grainflow as gf
from grainflow.settings import quantity

# ruff: noqa: F811


@pytest.mark.parametrize("scale", ["0.1mm", "0.1 mm/px", "10 pixels/mm"])
def test_px_is_the_camera_s_pixel(scale):
    def flow(unit, size):
        lengths = {
            name: f"{n * size}{unit}" for name, n in (("grain_diameter", 10), ("window", 32))
        }
        places = {"exclude": f"0:{40 * size}{unit}:0:{400 * size}{unit}"}
        places["wall"] = f"bottom=no-slip@{264 * size}{unit}"
        conditions = MATERIAL | CAMERA | lengths | places | {"pixel_scale": scale}
        return gf.prepare(INPUTS / "pixels-in-options/f", **conditions)

    ours, metric = flow("px", 1), flow("mm", 0.1)
    xr.testing.assert_allclose(ours, metric)
    for name, metres in {
        "grain_diameter": 1e-3,
        "window": 32e-4,
        "boundary_bottom_at": 264e-4,
    }.items():
        assert ours.attrs[name] == pytest.approx(metres)
    with pytest.raises(gf.InputError, match="--pixel-scale"):
        quantity("height", "10px")


def test_a_friction_may_be_an_angle_and_nothing_else_may():
    tangent = math.tan(math.radians(21))
    assert quantity("wall_friction", "21°") == pytest.approx(tangent)
    assert gf.MuI().fixed(["mu_s=21deg"]).mu_s == gf.MuI("21 deg").mu_s == pytest.approx(tangent)
    for name, typed in ("wall_friction", 21), ("packing", "30deg"):
        with pytest.raises(gf.InputError, match=name.replace("_", "-")):
            quantity(name, typed)


def test_an_angle_needs_its_unit_everywhere(collapse):
    column = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5}
    for call in (
        lambda: gf.Incline(1, 25),
        lambda: gf.Collapse(1, 1, 5, slope=25),
        lambda: gf.prepare(collapse, slope=25),
        lambda: gf.segregate(**column, slope=25),
    ):
        with pytest.raises(gf.InputError, match="25deg or 25rad"):
            call()


def test_each_variable_has_its_own_unit(pixels):
    si = prepared(pixels, wall="bottom=no-slip@32mm")
    mixed = si.drop_attrs().assign(sensor_p=("s", [0.2], {"units": "kPa"}))
    mixed = mixed.assign({f"sensor_{name}": ("s", [20.0]) for name in "txy"})
    for name, unit, factor in (
        ("x", "mm", 1e3),
        ("y", "cm", 1e2),
        ("t", "ms", 1e3),
        ("v", "cm/s", 1e2),
        ("u", "m/s", 1),
        ("surface_x", "m", 1),
        ("surface_y", "m", 1),
        ("surface_t", "s", 1),
    ):
        mixed[name] = mixed[name].dims, mixed[name].values * factor, {"units": unit}
    mixed.attrs = {"boundary_bottom": "no-slip", "boundary_bottom_at": 32, "window": 3.2}
    flow = gf.prepare(mixed, **MATERIAL)
    for name in si.variables:
        np.testing.assert_allclose(flow[name], si[name], atol=1e-12)
    assert [flow[f"sensor_{name}"].item() for name in "txp"] == pytest.approx([0.02, 0.02, 200])
    assert (flow.boundary_bottom_at, flow.window) == pytest.approx((0.032, 0.0032))


def test_a_later_y_axis_finds_the_surface_again(pixels):
    pixels.u[:, 17:] = np.nan
    hidden = {"exclude": "20mm:30mm:0:16mm"}
    first = prepared(pixels, y_axis="up", **hidden)
    assert first.surface_y.values == pytest.approx(0.0272)
    assert gf.prepare(first, y_axis="down").surface_y.values == pytest.approx(0.0128, abs=8e-4)


def test_a_later_mask_wins_or_says_why_it_cannot(pixels, tmp_path):
    for row in 10, 12:
        white = np.broadcast_to(np.arange(20)[:, None] >= row, (20, 30))
        Image.fromarray(white).save(tmp_path / f"{row}.png")
    second = gf.prepare(prepared(pixels, mask=tmp_path / "10.png"), mask=tmp_path / "12.png")
    assert second.surface_y.values == pytest.approx(12 * 0.0016)
    with pytest.raises(gf.InputError, match="original files"):
        gf.prepare(second, mask=tmp_path / "10.png")


def test_a_calibration_is_applied_once_and_never_ignored(pixels):
    flipped = prepared(pixels, flip_v=True)
    assert (flipped.u.mean().item(), flipped.v.mean().item()) == pytest.approx((0.3, 0.3))
    xr.testing.assert_identical(prepared(flipped, flip_v=True), flipped)
    with pytest.raises(gf.InputError, match=r"--pixel-scale 0\.0001"):
        prepared(flipped, pixel_scale="0.2mm")


def test_walls_are_replaced_and_never_dropped_in_silence(pixels):
    placed = prepared(pixels, wall="bottom=no-slip@31.5mm")
    assert "boundary_bottom_at" not in gf.prepare(placed, wall="bottom=free-slip").attrs
    assert "boundary_bottom" not in gf.prepare(placed, wall="bottom=none").attrs
    with pytest.raises(gf.InputError, match="top wall touches no grains"):
        prepared(pixels, wall="top=no-slip")
    assert "top wall" in prepared(pixels.assign_attrs(boundary_top="no-slip")).reading_notes


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1)])
def test_degrading_leaves_the_bed_where_it_is(pixels, rows):
    flow = prepared(pixels, wall="bottom=no-slip").isel(y=rows)
    assert gf.degraded(flow, coarsen=2).boundary_bottom_at == pytest.approx(0.032)


def test_a_series_of_netcdf_files_keeps_its_surface_and_sensors(collapse, tmp_path):
    whole = collapse.isel(t=slice(3), surface_point=collapse.surface_t < 0.16)
    whole = whole.assign({f"sensor_{name}": ("sensor_point", whole.t.values) for name in "txyp"})
    for index, time in enumerate(whole.t.values):
        then = {"surface_point": np.isclose(whole.surface_t, time), "sensor_point": [index]}
        whole.isel(then | {"t": [index]}).to_netcdf(tmp_path / f"{index}.nc")
    xr.testing.assert_equal(gf.read(tmp_path), whole)


def test_verify_asks_for_what_the_flow_does_not_state(pixels):
    with pytest.raises(gf.InputError, match="--y-axis"):
        gf.verify(pixels, gf.MuI(0.3, 0.54, 0.3))
