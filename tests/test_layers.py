"""Steady layers, against closed forms, SciPy's boundary-value solver and simulated spheres."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad, solve_bvp

import grainflow as gf
from grainflow.data.layers import layer_in

MU_S, MU_2, I0, DIAMETER, DENSITY, PACKING, HEIGHT = 0.382, 0.643, 0.279, 1e-3, 2500, 0.6, 0.02
WEIGHT = DENSITY * PACKING * 9.81
GRAINS = {"grain_diameter": DIAMETER, "grain_density": DENSITY, "packing": PACKING}
FREE = GRAINS | {"wall_gap": "none"}
DEPTH = (np.arange(40) + 0.5) / 40 * HEIGHT
SPHERES = Path(__file__).parents[1] / "benchmarks" / "spheres"


def inertial(mu):
    return I0 * np.maximum(mu - MU_S, 0) / (MU_2 - mu)


def bagnold(slope):
    angle = np.radians(slope)
    scale = inertial(np.tan(angle)) * np.sqrt(WEIGHT * np.cos(angle) / DENSITY) / DIAMETER
    return 2 / 3 * scale * (HEIGHT**1.5 - DEPTH**1.5)


def heap(slope=28, friction_over_gap=10):
    """Jop et al. (2005)."""
    angle = np.radians(slope)
    return lambda z: (WEIGHT * z * np.cos(angle), np.tan(angle) - friction_over_gap * z)


def cell(pressure, stress):
    return lambda z: (pressure + WEIGHT * z, stress / (pressure + WEIGHT * z))


def local(load):
    def rate(z):
        pressure, mu = load(z)
        return inertial(mu) * np.sqrt(pressure / DENSITY) / DIAMETER

    return np.array([quad(rate, z, HEIGHT)[0] for z in DEPTH])


def non_local(load, amplitude):
    """Kamrin & Henann (2015), in diameters, with the speed as a third unknown."""

    def slopes(z, state):
        (pressure, mu), (g, gradient, _) = load(z * DIAMETER), state
        local = (MU_S - mu) / (MU_2 - mu) * g + mu * g**2 * DIAMETER * (
            DENSITY / pressure
        ) ** 0.5 / I0
        return np.array([gradient, (MU_2 - MU_S) * local / amplitude**2, -mu * g * DIAMETER])

    z = np.linspace(1e-4, HEIGHT / DIAMETER, 200)
    start = np.array([100 + 0 * z, 0 * z, 0 * z])
    solved = solve_bvp(slopes, lambda a, b: [a[1], b[1], b[2]], z, start, max_nodes=10**4)
    assert solved.success
    return solved.sol(DEPTH / DIAMETER)[2]


def noisy(speed, noise=0.01, seed=0):
    return gf.profile(DEPTH, speed * np.random.default_rng(seed).normal(1, noise, len(speed)))


def is_the_law(result):
    for name, true, within in ("mu_s", MU_S, 0.01), ("mu_2", MU_2, 0.03):
        assert result.parameters[name].verdict == "identified"
        assert result.values[name] == pytest.approx(true, rel=within)
    return True


def failed(result):
    return [check.name for check in result.checks if not check.passed]


def test_five_inclines_give_all_three_parameters():
    runs = [{"data": noisy(bagnold(s), seed=s), "slope": f"{s}deg"} for s in range(22, 31, 2)]
    result = gf.fit(runs, **FREE)
    assert is_the_law(result)
    assert result.values["I0"] == pytest.approx(I0, rel=0.05)
    assert result.points.I.values == pytest.approx(inertial(result.points.mu.values), rel=0.02)
    assert {run.record.creep for run in result.runs} == {"out of reach"}


def test_one_heap_and_its_fields(tmp_path):
    walls = {"wall_gap": "20mm", "wall_friction": 0.2}
    result = gf.fit(noisy(local(heap())), gf.MuI(I0=I0), slope="28deg", **GRAINS, **walls)
    assert is_the_law(result)
    assert "No creep below mu_s is visible" in str(result)
    pressure, mu = heap()(DEPTH)
    assert result.fields.p.values == pytest.approx(pressure, rel=1e-5)
    assert result.fields.tau_xy.values == pytest.approx(mu * pressure, rel=5e-3)
    assert (result.fields.flowing == (mu > MU_S + 0.005)).mean() > 0.95
    gf.save(result, tmp_path)
    again = gf.load(tmp_path)
    assert repr(again) == repr(result)
    xr.testing.assert_allclose(again.fields, result.fields)
    state = again.flow.at(0, [0.001, -DEPTH[5]], 0)
    assert state.grains.tolist() == [False, True]
    assert state.u[1] == pytest.approx(local(heap())[5], rel=0.01)


def test_a_plane_and_an_annular_cell():
    ring = {"inner_radius": "10cm", "outer_radius": "15cm"}
    torque = quad(lambda r: 270 * 2 * np.pi * r**2, 0.1, 0.15)[0]
    runs = [
        {"data": noisy(local(cell(600, 310))), "lid_stress": 310},
        {"data": noisy(local(cell(600, 270)), seed=1), "torque": f"{torque}Nm", **ring},
    ]
    result = gf.fit(runs, gf.MuI(I0=I0), lid_pressure="0.6kPa", **FREE)
    assert is_the_law(result)
    assert result.runs[1].record.conditions["lid_stress"] == pytest.approx(270)


def test_cells_without_gravity_each_give_a_point():
    def run(stress):
        rate = inertial(stress / 600) * (600 / DENSITY) ** 0.5 / DIAMETER
        flow = noisy(rate * (HEIGHT - DEPTH)).assign_attrs(length_unit="m", velocity_unit="m/s")
        return {"data": flow, "lid_stress": stress}

    runs = [run(stress) for stress in (250, 290, 330)]
    assert is_the_law(gf.fit(runs, gf.MuI(I0=I0), lid_pressure=600, gravity=0, **FREE))


@pytest.mark.parametrize(
    ("load", "amplitude", "conditions"),
    [
        (cell(600, 270), 0.48, {"lid_pressure": 600, "lid_stress": 270, "wall_gap": "none"}),
        (heap(), 0.48, {"slope": "28deg", "wall_gap": 0.02, "wall_friction": 0.2}),
        (heap(), 1.2, {"slope": "28deg", "wall_gap": 0.02, "wall_friction": 0.2}),
    ],
)
def test_the_non_local_amplitude(load, amplitude, conditions):
    flow = noisy(non_local(load, amplitude), 0.02)
    result = gf.fit(flow, gf.Fluidity(MU_S, MU_2, I0), **GRAINS, **conditions)
    assert result.values["A"] == pytest.approx(amplitude, rel=0.1)
    assert result.parameters["A"].interval[0] < amplitude < result.parameters["A"].interval[1]
    assert "Creep below mu_s is visible" in str(result)


def test_creep_does_not_bend_a_local_law():
    runs = [
        {"data": noisy(non_local(cell(600, stress), 1.0), seed=stress), "lid_stress": stress}
        for stress in (270, 310)
    ]
    assert is_the_law(gf.fit(runs, gf.MuI(I0=I0), lid_pressure=600, **FREE))


def test_one_slope_gives_its_point_and_says_so():
    result = gf.fit(noisy(bagnold(24)), slope="24deg", **FREE)
    assert failed(result) == ["range of friction"]
    assert "one point of the curve: mu = 0.445" in str(result)
    assert result.points.I.item() == pytest.approx(inertial(np.tan(np.radians(24))), rel=0.01)
    one_unknown = gf.fit(noisy(bagnold(24)), gf.MuI(mu_2=MU_2, I0=I0), slope="24deg", **FREE)
    assert one_unknown.sound and one_unknown.values["mu_s"] == pytest.approx(MU_S, rel=0.005)


def test_a_slope_that_was_written_down_wrongly_gives_no_verdict():
    runs = [
        {"data": noisy(bagnold(s)), "slope": f"{s + 3 * (s == 24)}deg"} for s in range(22, 31, 2)
    ]
    assert failed(gf.fit(runs, **FREE)) == ["profile"]


def test_a_profile_that_no_such_layer_has():
    banded = 0.3 * (1 - np.tanh((DEPTH - HEIGHT / 2) / 0.001))
    assert failed(gf.fit(noisy(banded), slope="24deg", **FREE)) == ["profile"]


def test_spheres_in_three_apparatus_follow_their_own_curve():
    cases = tomllib.loads((SPHERES / "cases.toml").read_text(encoding="utf-8"))["layer"]
    runs, unit = [], 2500 * 9.81 * 0.0015
    for name in "medium-22", "medium-cell-a", "medium-heap":
        case, path = cases[name], SPHERES / f"{name}.csv"
        run = {"data": path, "packing": path.read_text().split()[2], "slope": f"{case['slope']}deg"}
        if case["pressure"]:
            run |= {"lid_pressure": unit * case["pressure"], "lid_stress": unit * case["stress"]}
        if case["glass"] > 0:
            run |= {"wall_gap": 0.0015 * case["gap"], "wall_friction": case["glass"]}
        runs.append(run)
    result = gf.fit(runs, grain_diameter=0.0015, grain_density=2500, wall_gap="none")
    shear = pd.read_csv(SPHERES / "medium.csv").query("0.03 < I < 0.3")
    assert result.sound and result.runs[1].record.creep == "visible"
    assert result.law(shear.I.values) == pytest.approx(shear.mu.values, rel=0.04)


def field(speed, x=np.linspace(0, 0.04, 12), t=np.arange(6) / 10):  # noqa: B008
    """With air above the layer, whose top is at y = HEIGHT."""
    u = np.concatenate([speed[::-1], np.full(5, np.nan)])[:, None] + np.zeros((len(t), 1, len(x)))
    y, units = (np.arange(45) + 0.5) / 40 * HEIGHT, {"length_unit": "m", "velocity_unit": "m/s"}
    return xr.Dataset(
        {"u": (("t", "y", "x"), u), "v": (("t", "y", "x"), 0 * u)}, {"t": t, "y": y, "x": x}, units
    )


def test_fields_of_an_incline_and_under_a_lid_are_their_profiles():
    runs = [
        {"data": gf.degraded(field(bagnold(23)), noise=0.03), "slope": "23deg"},
        {"data": field(local(cell(600, 310))), "lid_pressure": 600, "lid_stress": 310},
    ]
    result = gf.fit(runs, gf.MuI(I0=I0), y_axis="up", **FREE)
    assert is_the_law(result)
    assert result.fields_of(1).p.values[0, :40, 3] == pytest.approx(600 + WEIGHT * DEPTH[::-1])


@pytest.mark.parametrize(
    ("along", "growth", "words"), [("t", 0.04, "in time"), ("x", 3, "along x")]
)
def test_a_layer_that_speeds_up_is_no_profile(along, growth, words):
    flow = field(bagnold(28))
    flow["u"] = flow.u * (1 + growth * flow[along])
    assert layer_in(gf.prepare(flow, slope="28deg", y_axis="up", **FREE)) is None
    with pytest.raises(gf.InputError, match=words):
        gf.fit(flow, lid_pressure=30, lid_stress=15, y_axis="up", **FREE)


@settings(max_examples=6)
@given(st.sampled_from([1, -1]), st.sampled_from([1, -1]), st.floats(-0.1, 0.1), st.randoms())
def test_axes_units_and_order_do_not_matter(up, along, top, random):
    order = random.sample(range(40), 40)
    y, u = 1000 * (top - up * DEPTH[order]), 100 * along * bagnold(25)[order]
    flow = xr.Dataset({"u": ("y", u, {"units": "cm/s"})}, {"y": ("y", y, {"units": "mm"})})
    found = layer_in(gf.prepare(flow, surface=round(top, 12), slope="25deg", **FREE))
    assert np.allclose([found.depth, found.speed], [DEPTH, bagnold(25)])
    assert found.axes == (along, -up)


@pytest.mark.parametrize(
    ("flow", "conditions", "words"),
    [
        (noisy(bagnold(24)), {}, "--slope.*--lid-pressure"),
        (noisy(bagnold(24)), {"slope": 0}, "Nothing drives"),
        (noisy(bagnold(24)), {"lid_pressure": 600}, "--lid-stress"),
        (noisy(bagnold(24)), {"lid_pressure": 600, "torque": 1}, "--inner-radius"),
        (noisy(bagnold(24)), {"lid_pressure": "600kPa", "lid_stress": 300}, "their units"),
        (noisy(bagnold(24)), {"slope": "24deg", "drum": True}, "--drum is for fields"),
        (noisy(bagnold(24)), {"slope": "24deg", "law": "constant"}, "rises with I"),
        (noisy(bagnold(24)), {"slope": "24deg", "recipe": "paper"}, "--recipe paper"),
        (noisy(bagnold(24)[::-1]), {"slope": "24deg"}, "--surface"),
        (noisy(1000 * bagnold(24)), {"slope": "24deg"}, "--velocity-unit"),
        (noisy(0.1 + 0 * DEPTH, seed=2), {"slope": "24deg"}, "does not change|--surface"),
        (gf.profile(1000 * DEPTH, bagnold(24)), {"slope": "24deg"}, "--length-unit"),
        (gf.profile(DEPTH[::10], bagnold(24)[::10]), {"slope": "24deg"}, "6 or more"),
        (noisy(bagnold(24)).rename(depth="y"), {"slope": "24deg"}, "--surface"),
        ([{"slope": "24deg"}], {}, "Run 1 names no data"),
        ([{"data": noisy(bagnold(24)), "slop": 1}], {}, "Run 1 has no --slop. Use --slope"),
    ],
)
def test_refusals(flow, conditions, words):
    with pytest.raises(gf.InputError, match=words):
        gf.fit(flow, **FREE | conditions)


CASE = """
grain_diameter = "1mm"
grain_density = 2500
packing = 0.6
wall_gap = "none"
fix = { I0 = 0.279 }

[[run]]
data = "22.csv"
slope = "22deg"

[[run]]
data = "cell.csv"
lid_pressure = 600
Lid-Stress = 310
"""


@pytest.fixture
def series(tmp_path):
    (folder := tmp_path / "lab").mkdir()
    pd.DataFrame({"depth": DEPTH, "u": bagnold(22)}).to_csv(folder / "22.csv", index=False)
    table = pd.DataFrame({"Depth [mm]": 1000 * DEPTH, "U [mm/s]": 1000 * local(cell(600, 310))})
    table.to_csv(folder / "cell.csv", index=False, sep=";", decimal=",")
    (folder / "series.toml").write_text(CASE)
    return folder / "series.toml"


def test_a_series_in_a_case_file_repeats_and_guards_its_inputs(run, series):
    assert run("fit", "--case", series, "--out", "first")[0] == 0
    assert is_the_law(first := gf.load("first"))
    assert run("fit", "--case", "first/case.toml", "--out", "again")[0] == 0
    assert gf.load("again").values == first.values
    assert "run by run" in run("fit", "--case", series, "--slope", "9deg", "--out", "other")[2]
    assert "[[run]]" in run("fit", "lab/22.csv", "--case", series, "--out", "other")[2]
    assert "[[run]]" in run("fit", "lab/*.csv", "--slope", "22deg", "--out", "other")[2]
    assert "Nothing is missing" in run("inspect", "lab/cell.csv", "--case", series)[1]
    assert run("convert", "lab/cell.csv", "--case", series, "--out", "cell.nc")[0] == 0
    assert gf.prepare("cell.nc").attrs["lid_stress"] == 310
    (series.parent / "22.csv").rename(series.parent / "points.csv")
    series.write_text(CASE.replace("22.csv", "points.csv"))
    assert run("fit", "--case", series, "--out", "lab", "--overwrite")[0] == 2
    assert (series.parent / "points.csv").read_text().startswith("depth,u")


def test_a_profile_does_not_wait_for_jax(series):
    script = f"""
import sys, grainflow
grainflow.fit({str(series.parent / "22.csv")!r}, slope="22deg", **{FREE!r})
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
