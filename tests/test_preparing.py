"""Scaling, conditions, masks and the free surface."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import grainflow as gf
from grainflow.data.observations import observations_of
from grainflow.data.particles import coarse_grain
from grainflow.data.region import region_of
from grainflow.settings import quantity

MATERIAL = {
    "grain_diameter": "2mm",
    "grain_density": "2.5 g/cm3",
    "packing": "60%",
    "y_axis": "down",
    "wall_gap": "none",
}
CAMERA = {"pixel_scale": "0.1mm", "pair_interval": "1ms", "frame_interval": "10ms"}


@pytest.fixture
def pixels():
    """Grains below row 8 of a picture, moving 3 pixels between the images of a pair."""
    u = np.where(np.arange(20)[:, None] >= 8, 3.0, np.nan) + np.zeros((4, 20, 30))
    axes = {"t": range(4), "y": 8.0 + 16 * np.arange(20), "x": 8.0 + 16 * np.arange(30)}
    facts = {"length_unit": "px", "velocity_unit": "px/frame", "time_unit": "frame"}
    return xr.Dataset({"u": (tuple(axes), u), "v": (tuple(axes), -u)}, axes, facts)


def prepared(flow, **more):
    return gf.prepare(flow, **CAMERA | MATERIAL | more)


def test_everything_open_is_asked_for_at_once(pixels):
    with pytest.raises(gf.InputError) as error:
        gf.prepare(pixels, y_axis="")
    for flag in [
        "pixel-scale",
        "pair-interval",
        "frame-interval",
        "y-axis",
        "grain-diameter",
        "grain-density",
        "packing",
        "wall-gap",
    ]:
        assert f"--{flag}" in str(error.value)


@pytest.mark.parametrize(
    ("said", "walls"),
    [
        ({"wall_gap": " None "}, {}),
        ({"wall_gap": "2cm"}, {"wall_gap": 0.02, "wall_friction": "fit"}),
        ({"wall_gap": "2cm", "wall_friction": "0.2"}, {"wall_gap": 0.02, "wall_friction": 0.2}),
    ],
)
def test_side_walls_are_as_stated(pixels, said, walls):
    flow = prepared(pixels, **said)
    for again in flow, gf.prepare(flow), gf.prepare(flow, wall_gap="stored"):
        assert {k: v for k, v in again.attrs.items() if k.startswith("wall_")} == walls
    assert "wall_gap" not in gf.prepare(flow, wall_gap="none").attrs


@pytest.mark.parametrize("gap", [None, "none"])
def test_a_friction_needs_walls(pixels, gap):
    with pytest.raises(gf.InputError, match="--wall-gap"):
        prepared(pixels, wall_gap=gap, wall_friction=0.2)


def test_inspect_misses_what_a_fit_misses(pixels):
    assert gf.inspect(pixels, **CAMERA, **MATERIAL)["missing"] == []
    for flow, changed in (
        (pixels.fillna(0), {}),
        (pixels, {"grain_diameter": "2m"}),
        (pixels, {"wall_gap": None}),
    ):
        conditions = CAMERA | MATERIAL | changed
        (missing,) = gf.inspect(flow, **conditions)["missing"]
        with pytest.raises(gf.InputError) as error:
            gf.fit(flow, **conditions)
        assert missing.removeprefix("this mended: ") in str(error.value)


def test_pixels_become_si_and_survive_conversion(pixels, run):
    flow = prepared(
        pixels, wall=["left=free-slip"], wall_gap="2cm", wall_friction="fit", slope="0.1rad"
    )
    assert (float(flow.u.mean()), float(flow.x[1]), float(flow.t[3])) == pytest.approx(
        (0.3, 0.0024, 0.03)
    )
    assert (flow.grain_diameter, flow.density, flow.packing, flow.gravity) == pytest.approx(
        (0.002, 2500, 0.6, 9.81)
    )
    assert flow.surface_y.values == pytest.approx(0.0128)
    flow.to_netcdf("a.nc")
    assert run("convert", "a.nc", "--out", "b.nc")[0] == 0
    xr.testing.assert_identical(gf.prepare("b.nc"), flow)
    assert run("convert", "a.nc", "--out", "b.nc")[0] == 2


def test_mask_images_outlines_and_sensors(pixels, tmp_path):
    picture = np.zeros((320, 480), np.uint8)
    picture[160:] = 255
    Image.fromarray(picture).save(tmp_path / "mask.png")
    (tmp_path / "p.csv").write_text("frame;x [mm];y [mm];p [kPa]\n2;20;30;0,2\n")
    flow = prepared(pixels.fillna(0), mask=tmp_path / "mask.png", sensors=tmp_path / "p.csv")
    assert flow.surface_y.values == pytest.approx(0.016)
    assert [flow[f"sensor_{name}"].item() for name in "txyp"] == pytest.approx(
        [0.01, 0.02, 0.03, 200]
    )
    seen = observations_of(flow)
    assert seen.constraints.target.max() * seen.scales.pressure == pytest.approx(200)

    (tmp_path / "o.csv").write_text("t,x,y\n0,100,130\n0,120,130\n")
    assert prepared(pixels, outlines=tmp_path / "o.csv").surface_y.values == pytest.approx(0.013)
    with pytest.raises(gf.InputError, match="no free surface"):
        observations_of(prepared(pixels.fillna(0)))


def test_walls_holes_outlets_and_excluded_regions_are_no_surface(pixels):
    pixels.u[:, :, :3] = np.nan  # a wall within the picture
    pixels.u[:, 12:16, 10:15] = np.nan  # an obstacle
    pixels.u[:, 18:, 20:25] = np.nan  # an outlet
    pixels.u[1] = np.nan  # a dropped frame
    pixels.u[2, 2, 5] = pixels.v[2, 2, 5] = 1  # a stray vector in the air
    flow = prepared(pixels, exclude=["40mm:50mm:0:20mm"])
    assert flow.surface_y.values == pytest.approx(0.0128, abs=0.001)
    assert np.unique(flow.surface_t) == pytest.approx([0, 0.02, 0.03])


def test_surface_from_the_mask_follows_the_simulated_one(collapse):
    found = gf.prepare(collapse.drop_dims("surface_point"))
    for time in 0.3, 1.5, 4:
        ours, true = (
            np.array([f.surface_x, f.surface_y])[:, np.isclose(f.surface_t, time)]
            for f in (found, collapse)
        )
        gaps = np.hypot(*(ours[:, :, None] - true[:, None]))
        assert np.percentile(gaps.min(1), 90) < 0.04  # one cell
        assert np.percentile(gaps.min(0), 85) < 0.04


def test_the_region_of_random_points_ends_at_their_edge():
    x, y = np.random.default_rng(0).random((2, 8000))
    x, y = x[x + y < 1], y[x + y < 1]
    region = region_of(gf.scattered(x, y, 0.0, x, y))
    height = np.add.outer(region.y, region.x)[None]
    assert region.inside[height < 0.9].mean() > 0.97
    assert height[region.inside].max() < 1 + 0.5 * region.spacing


@pytest.mark.parametrize(
    ("text", "metres"),
    [("2mm", 0.002), ("1,5 cm", 0.015), (0.5, 0.5), ("2e-3", 0.002), ("300 µm", 3e-4)],
)
def test_quantities(text, metres):
    assert quantity("d_large", text) == pytest.approx(metres)


@pytest.mark.parametrize("text", ["2,500", "2 kg", "two", "-1", "nan", "1e999", "2 m(", ""])
def test_unclear_quantities_are_refused(text):
    with pytest.raises(gf.InputError, match="--d"):
        quantity("d_large", text)


@given(st.integers(0, 1000), st.floats(0.05, 0.5))
def test_coarse_graining_conserves_mass_and_momentum(seed, cell):
    random = np.random.default_rng(seed)
    t, mass = random.integers(2, size=200), random.uniform(1, 2, 200)
    position, velocity = random.normal(size=(2, 2, 200))
    fields = coarse_grain(t, position, velocity, mass, mass, cell)
    for name, carried in (
        ("mass", mass),
        ("momentum_x", mass * velocity[0]),
        ("momentum_y", mass * velocity[1]),
    ):
        assert fields[name].sum(("x", "y")).values == pytest.approx(np.bincount(t, carried))
    assert float((fields.mass * fields.x).sum()) == pytest.approx(mass @ position[0])


def test_a_dump_of_sheared_discs(tmp_path):
    x, y = (axis.ravel() + 0.5 for axis in np.meshgrid(range(30), range(20)))
    atoms = "\n".join(f"{a / 40} {b / 50} {0.1 * b} 0 0.5 2" for a, b in zip(x, y, strict=True))
    head = "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n600\n"
    head += "ITEM: BOX BOUNDS pp pp pp\n0 40\n0 50\n-1 1\n"
    text = "".join(
        head.format(step) + f"ITEM: ATOMS xs ys vx vy radius mass\n{atoms}\n" for step in (0, 500)
    )
    (tmp_path / "a.dump").write_text(text)
    with pytest.raises(gf.InputError, match=r"--vertical.*--time-step"):
        gf.prepare(tmp_path / "a.dump")
    flow = gf.prepare(tmp_path / "a.dump", vertical="y", time_step=1e-3, gravity=1)
    assert flow.t.values == pytest.approx([0, 0.5])
    assert (flow.packing, flow.density, flow.grain_diameter) == pytest.approx(
        (np.pi / 4, 8 / np.pi, 1), rel=0.02
    )
    middle = flow.isel(t=0, x=8).sel(y=slice(4, 16))
    assert middle.u.values == pytest.approx(0.1 * middle.y.values)
    (tmp_path / "a.dump").write_text(text[:-40])
    with pytest.raises(gf.InputError, match="cut off"):
        gf.read(tmp_path / "a.dump")


def test_an_attribute_gives_the_interval_only_of_counted_frames(collapse):
    tagged = collapse.assign_attrs(frame_interval=0.001)
    assert gf.prepare(tagged).t.values == pytest.approx(collapse.t.values)
    counted = tagged.isel(t=[0, 1, 3]).assign_coords(t=[0, 1, 3]).assign_attrs(time_unit="frame")
    assert gf.prepare(counted).t.values == pytest.approx([0, 0.001, 0.003])
