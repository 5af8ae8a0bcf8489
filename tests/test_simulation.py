"""The forward solver, against exact solutions, published laws and Basilisk's flows."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.integrate import cumulative_trapezoid

import grainflow as gf
from grainflow.cli import main
from grainflow.simulation.outlines import front_of
from grainflow.solvers.flow.box import face_velocities
from grainflow.solvers.flow.interface import move_interface

LAW = gf.MuI(0.3, 0.54, 0.3)
BEADS = gf.MuI(0.38, 0.64, 0.279)
SQUARE = gf.Collapse(1, 1, 5)
COMMAND = (
    "simulate collapse --mu-s 0.3 --mu-2 0.54 --I0 0.3 --grain-diameter 0.03 --width 1 --height 1 "
    "--gravity 1 --length 3 --until 1 --interval 0.25 --cells 48"
)


def run(scenario=SQUARE, law=LAW, **changes):
    usual = {"grain_diameter": 1 / 30, "gravity": 1, "until": 1, "interval": 0.25}
    return gf.simulate(scenario, law, **usual | changes)


def command(folder, extra="", old="", new=""):
    return main([*COMMAND.replace(old, new).split(), *extra.split(), "--out", str(folder)])


def relative(ours, theirs):
    both = np.isfinite(ours + theirs)
    return np.linalg.norm((ours - theirs)[both]) / np.linalg.norm(theirs[both])


def steady_layer(cells, degrees, packing=1.0, drag=0.0, grains=8, **bed):
    """Our profile, and the exact one: mu(I) = tan(slope) - drag * depth, where grains flow."""
    walls = {"wall_gap": 0.2 / drag, "wall_friction": 0.2} if drag else {}
    settled = 10 * grains  # a layer of few grains is steady sooner
    options = {"cells": cells, "packing": packing, "until": settled, "interval": settled}
    layer = run(
        gf.Incline(1, f"{degrees}deg"), BEADS, grain_diameter=1 / grains, **options | walls | bed
    )
    ours = layer.observed.u[-1, :cells, 0]
    y, slope = np.linspace(0, 1, 20001), np.radians(degrees)
    mu = np.maximum(np.tan(slope) - drag * (1 - y), 0.38)
    rate = 0.279 * (mu - 0.38) / (0.64 - mu) * grains * np.sqrt(packing * np.cos(slope) * (1 - y))
    return ours.values, np.interp(ours.y, y, cumulative_trapezoid(rate, y, initial=0))


def test_an_incline_converges_to_bagnolds_profile():
    coarse, fine = (relative(*steady_layer(cells, 24)) for cells in (8, 32))
    assert fine < 0.005
    assert np.log(coarse / fine) / np.log(4) > 0.9


def test_side_walls_confine_a_loosely_packed_flow_to_its_exact_depth():
    ours, exact = steady_layer(48, 28, packing=0.6, drag=0.25, grains=30)
    assert relative(ours, exact) < 0.005
    assert ours[:16].max() < 1e-3 * ours.max()


def test_a_layer_steeper_than_its_friction_slides_like_a_block():
    layer = run(gf.Incline(1, "40deg"), gf.ConstantFriction(0.5), grain_diameter=1e-3, cells=16)
    slope = np.radians(40)
    expected = np.sin(slope) - 0.5 * np.cos(slope)
    assert layer.observed.u[-1].mean() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("typed", "friction"), [(0, 0), (0.2, 0.2), ("20deg", 0.36397)])
def test_a_layer_slides_as_a_plug_on_a_smoother_bed(typed, friction):
    layer = run(gf.Incline(1, "28deg"), BEADS, bed_friction=typed, cells=8, until=4, interval=2)
    slope, speeds = np.radians(28), layer.observed.u[:, :8, 0]
    exact = speeds.t * (np.sin(slope) - friction * np.cos(slope))
    np.testing.assert_allclose(speeds / exact, 1, rtol=0.003)
    assert layer.observed.attrs.get("boundary_bottom") == (None if friction else "free-slip")


def test_a_layer_sticks_to_a_bed_whose_friction_just_exceeds_its_slope():
    assert relative(*steady_layer(16, 24, bed_friction="25deg")) < 0.005


def test_a_collapse_runs_further_the_smoother_its_bed_up_to_the_two_ideal_ones():
    def front(friction):
        flow = run(gf.Collapse(1, 1, 4), cells=40, until=2, interval=2, bed_friction=friction)
        return float(flow.truth.front[-1])

    no_slip, rough, smooth, slippery, free_slip = map(front, (None, 2, 0.2, 1e-4, 0))
    assert rough == pytest.approx(no_slip, rel=0.01)
    assert slippery == pytest.approx(free_slip, rel=0.001)
    assert 1.05 * rough < smooth < slippery / 1.05


@pytest.mark.parametrize(
    ("walls", "reach"),
    [
        ({"wall_gap": 0.2, "wall_friction": 0.2, "left_right_friction": 0}, 0.5),
        ({"left_right_friction": 0.25, "bed_friction": 0.25}, 2),
    ],
)
def test_the_pressure_in_a_silo_saturates_as_janssens(walls, reach):
    """p = rho g reach (1 - exp(-depth / reach)), where reach = gap / (2 mu_w)."""
    steady = {"cells": 12, "until": 2, "interval": 2}
    last = run(gf.Silo(1, 5, 1 / 3), BEADS, **steady, **walls).truth.isel(t=-1)
    pressure = last.p.sel(y=slice(1.5, 4)).mean("x")
    exact = reach * (1 - np.exp((pressure.y - last.area) / reach))
    assert relative(pressure.values, exact.values) < 0.02


def test_a_deep_rough_silo_drains_as_fast_as_a_shallow_one():
    def rate(height):
        area = run(gf.Silo(1, height, 1 / 3), BEADS, cells=12, until=1.5, interval=0.5).truth.area
        return float(area[1] - area[2])

    assert rate(12) == pytest.approx(rate(3), rel=0.05)


def test_the_front_never_retreats_though_its_tip_is_thinner_than_a_cell():
    front = run(gf.Collapse(1, 1, 4), BEADS, cells=64, until=4.5, interval=0.1).truth.front
    assert front.diff("t").min() > -1e-4
    assert front[-1] > 2.5


def test_the_front_of_a_wedge_lies_halfway_along_its_thin_tip():
    depths = np.maximum(20 - 0.25 * (np.arange(100) + 0.5), 0)  # 2 thick at 72, and ends at 80
    assert front_of(depths[:, None], 2) == pytest.approx(76)


def test_a_layer_below_its_angle_of_repose_rests_under_its_own_weight():
    layer = gf.simulate(
        gf.Incline("2cm", "15deg"), BEADS, grain_diameter="1mm", packing=0.6, until=1, interval=1
    )
    pressure = layer.truth.p[-1, :32, 0]
    weight = 0.6 * 2500 * 9.81 * np.cos(np.radians(15)) * (0.02 - pressure.y)
    assert relative(pressure.values, weight.values) < 1e-3
    assert abs(layer.observed.u).max() < 1e-3 * np.sqrt(9.81 * 0.02)


def test_a_collapse_matches_basilisk(collapse):
    ours = run(until=5, interval=0.05).observed
    ours = ours.reindex_like(collapse[["u", "v"]], method="nearest", tolerance=1e-6)
    mine, theirs = (flow[["u", "v"]].to_dataarray().values for flow in (ours, collapse))
    assert relative(mine, theirs) < 0.1
    assert np.isfinite(mine + theirs).sum() > 0.85 * np.isfinite(theirs).sum()


def test_a_silo_matches_basilisk(reference_data):
    theirs = xr.load_dataset(reference_data / "silo" / "observed.nc")
    law, silo = gf.MuI(0.4, 0.68, 0.4), gf.Silo(1, 0.9, 0.25)
    ours = run(silo, law, grain_diameter=1 / 64, interval=0.05, cells=64).observed
    assert relative(ours.v.values, theirs.v.values[:20, :62]) < 0.05


@pytest.mark.slow
def test_a_silo_follows_beverloos_law():
    def rate(outlet):
        area = run(gf.Silo(1, 1, outlet), BEADS, grain_diameter=outlet / 16, cells=64).truth.area
        return float(area[1] - area[3])

    assert np.log2(rate(0.25) / rate(0.125)) == pytest.approx(1.5, abs=0.1)


def test_the_bed_bears_the_weight_and_the_change_of_momentum():
    flow = run(until=2, interval=0.1, cells=160, output_cells=160)
    cell, v = 5 / 160, flow.observed.v
    v = v.fillna(v.shift(x=1)).fillna(v.shift(y=1))  # cells under half full have no vector
    momentum = (v * flow.truth.fill).sum(("x", "y")) * cell**2
    needed = 1 + momentum.differentiate("t", edge_order=2)
    np.testing.assert_allclose(flow.truth.bed_pressure.sum("x") * cell, needed, rtol=0.01)


@settings(max_examples=8)
@given(
    width=st.floats(0.5, 2),
    slope=st.floats(-10, 20),
    mu_s=st.floats(0.15, 0.7),
    diameter=st.floats(0.002, 0.05),
)
def test_any_collapse_keeps_its_area_and_gains_no_energy(width, slope, mu_s, diameter):
    law, column = (
        gf.MuI(mu_s, mu_s + 0.25, 0.3),
        gf.Collapse(width, 1, width + 3, f"{slope:.9f}deg"),
    )
    flow = run(column, law, grain_diameter=diameter, until=1.5, cells=72)
    np.testing.assert_allclose(flow.truth.area, width, rtol=1e-3)
    at, angle = flow.observed.fillna(0), np.radians(slope)
    energy = (at.u**2 + at.v**2) / 2 + at.y * np.cos(angle) - at.x * np.sin(angle)
    assert ((energy * flow.truth.fill).sum(("x", "y")).diff("t") < 0).all()


@settings(max_examples=4)
@given(size=st.floats(0.01, 100), gravity=st.floats(0.1, 30))
def test_the_flow_is_the_same_in_any_units(size, gravity):
    time = (size / gravity) ** 0.5
    options = {"until": time, "interval": time / 4, "grain_diameter": size / 30, "cells": 48}
    scaled = run(gf.Collapse(size, size, 5 * size), gravity=gravity, **options)
    assert relative(scaled.observed.u.values * time / size, run(cells=48).observed.u.values) < 1e-3


@given(angle=st.floats(0, 2 * np.pi))
def test_a_disc_carried_in_any_direction_keeps_its_shape(angle):
    def disc(x, y):
        fine = (np.arange(400) + 0.5) / 10
        return (np.hypot(fine[:, None] - x, fine - y) < 8).reshape(40, 10, 40, 10).mean((1, 3))

    u, v, nodes = 0.4 * np.cos(angle), 0.4 * np.sin(angle), np.arange(43)
    fill = start = disc(20, 20)
    for step in range(20):
        fill = move_interface(fill, face_velocities(u * nodes - v * nodes[:, None]), step % 2 == 0)
    assert fill.sum() == pytest.approx(start.sum(), rel=1e-5)
    assert abs(fill - disc(20 + 20 * u, 20 + 20 * v)).sum() < 0.01 * start.sum()


@pytest.mark.slow
def test_a_fit_returns_the_law_that_was_simulated():
    flow = run(until=5, interval=0.05)
    errors = gf.score(gf.fit(flow.observed, gf.MuI(I0=0.3)), flow.truth)
    assert abs(errors["mu_s"]) < 0.01
    assert abs(errors["mu_2"]) < 0.02


def test_an_interrupted_run_continues_exactly(tmp_path):
    def interrupt(progress):
        if progress[0] > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(cells=48, checkpoints=tmp_path, watch=interrupt)
    with pytest.raises(gf.InputError, match="other data or settings"):
        run(law=BEADS, cells=48, checkpoints=tmp_path)
    with pytest.raises(gf.InputError, match="other data or settings"):
        run(cells=48, bed_friction=0.2, checkpoints=tmp_path)
    seen = []
    resumed = run(cells=48, checkpoints=tmp_path, watch=seen.append)
    assert seen[0][0] > 0.6
    xr.testing.assert_identical(resumed.observed, run(cells=48).observed)

    next(tmp_path.iterdir()).write_bytes(b"PK\x03\x04")
    with pytest.raises(gf.InputError, match="damaged"):
        run(cells=48, checkpoints=tmp_path)


def test_a_solve_that_fails_keeps_its_frames():
    broken = []

    class Breaking(gf.ConstantFriction):
        def __call__(self, inertial):
            return super().__call__(inertial) * (np.nan if any(broken) else 1)

    with pytest.raises(gf.ConvergenceError, match=r"failed at t = 0\.6") as failure:
        run(law=Breaking(0.4), cells=96, watch=lambda progress: broken.append(progress[0] > 0.6))
    assert list(failure.value.partial.observed.t) == [0.25, 0.5]


def test_the_command_writes_a_folder_that_its_case_file_repeats(tmp_path, capsys):
    first, second = tmp_path / "first", tmp_path / "second"
    walls = "--wall-gap 2 --wall-friction 0.2 --bed-friction 14deg --left-right-friction 0.1"
    assert command(first, f"--slope 5deg {walls}") == 0
    flow = gf.prepare(first / "observed.nc")
    assert (flow.slope, flow.wall_gap, flow.wall_friction) == (5, 2, 0.2)
    assert not any(name.startswith("boundary") for name in flow.attrs)
    with Image.open(first / "animation.gif") as animation:
        assert animation.n_frames == 4
    assert main(["simulate", "--case", str(first / "case.toml"), "--out", str(second)]) == 0
    xr.testing.assert_identical(*(xr.load_dataset(f / "truth.nc") for f in (first, second)))
    assert command(first) == 2
    assert "--overwrite" in capsys.readouterr().err


def test_a_run_on_sliding_walls_continues_exactly(tmp_path):
    def interrupt(progress):
        if progress[0] > 0.3:
            raise KeyboardInterrupt

    silo = gf.Silo(1, 1, 1 / 3)
    settings = {"cells": 12, "until": 0.5, "bed_friction": 0.1, "left_right_friction": 0.2}
    with pytest.raises(KeyboardInterrupt):
        run(silo, **settings, checkpoints=tmp_path, watch=interrupt)
    with pytest.raises(gf.InputError, match="other data or settings"):
        run(silo, **settings | {"left_right_friction": 0.3}, checkpoints=tmp_path)
    resumed = run(silo, **settings, checkpoints=tmp_path)
    xr.testing.assert_identical(resumed.truth, run(silo, **settings).truth)


def walls_in_animation(scenario, folder):
    """Which pixels of the first frame are grey, within the rectangle around them."""
    gf.save_simulation(run(scenario, cells=16, until=0.25), folder)
    with Image.open(folder / "animation.gif") as animation:
        grey = (np.asarray(animation.convert("RGB")) == 130).all(-1)
    down, across = np.nonzero(grey)
    return grey[down.min() : down.max() + 1, across.min() : across.max() + 1]


def test_an_animation_shows_a_silos_walls_and_its_outlet(tmp_path):
    walls = walls_in_animation(gf.Silo(1, 1, 0.25), tmp_path)
    assert walls[:, [1, -2]].all()
    assert 1 - walls[-2].mean() == pytest.approx(0.25, abs=0.01)


def test_an_animation_tilts_the_bed_down_its_slope(tmp_path):
    down, across = np.nonzero(walls_in_animation(gf.Incline(1, "25deg"), tmp_path))
    assert np.degrees(np.arctan(np.polyfit(across, down, 1)[0])) == pytest.approx(25, abs=0.5)


def test_an_outlet_must_be_five_grains_wide():
    silo, brief = gf.Silo(1, 0.5, 0.35), {"cells": 12, "until": 0.25}
    assert run(silo, grain_diameter=0.07, **brief).truth.area[-1] < 0.5
    with pytest.raises(gf.InputError, match=r"jams.* --outlet to 0\.4 .*diameter to 0\.07 "):
        run(silo, grain_diameter=0.08, **brief)


def test_an_incline_has_no_walls_at_its_ends():
    with pytest.raises(gf.InputError, match="no --left-right-friction"):
        run(gf.Incline(1, "25deg"), left_right_friction=0.2)


def test_grains_at_the_end_of_the_bed_stop_the_command(tmp_path, capsys):
    assert command(tmp_path, old="--length 3 --until 1", new="--length 1.5 --until 3") == 3
    assert "Raise --length" in capsys.readouterr().err
    assert 2 <= xr.load_dataset(tmp_path / "observed.nc").sizes["t"] < 12


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("--mu-2 0.54", "--mu-2 0.2", "smaller than mu_2"),
        ("--mu-2 0.54", "", "Give mu_2"),
        ("--width 1", "--width 0", "--width must be positive"),
        ("--width 1", "--width nan", "not a number"),
        ("--width 1", "", "needs --width"),
        ("--width 1", "--width 1 --outlet 1", "has no --outlet"),
        ("--width 1", "--width 1 --slope 20", "needs a unit"),
        ("--width 1", "--width 1 --wall-gap 1", "--wall-friction"),
        ("--width 1", "--width 1 --packing 60", "fraction"),
        ("--width 1", "--width 1 --bed-friction 20", "For an angle, add deg"),
        ("--width 1", "--width 1 --left-right-friction=-0.1", "0 or more"),
        ("--width 1", "--width 1 --wall-gap 0.04 --wall-friction 1", "--cells to 75"),
        ("--length 3", "--length 1", "Raise --length"),
        ("--grain-diameter 0.03", "--grain-diameter 2", "Check the units"),
        ("--interval 0.25", "--interval 2", "exceeds --until"),
        ("--interval 0.25", "--interval 1e-12", "Nothing moves"),
        ("--until 1 --interval 0.25", "--until 1e9 --interval 1e8", "Keep --until below"),
        ("--cells 48", "--cells 1000000", "memory"),
        ("--cells 48", "--cells 5", "Raise --cells"),
        ("--cells 48", "--cells 48 --output-cells 96", "--output-cells"),
        ("--cells 48", "--resume", "no checkpoint"),
    ],
)
def test_bad_settings_get_one_line_and_write_nothing(old, new, message, tmp_path, capsys):
    assert command(tmp_path / "out", old=old, new=new) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
