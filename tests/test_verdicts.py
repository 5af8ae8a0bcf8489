"""Data that cannot determine the law, or that it cannot explain, are never `identified`.

Each check has a test in which it alone fails.
"""

import re
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import grainflow as gf
from grainflow.data.kinematics import SurfaceMotion
from grainflow.data.observations import observations_of
from grainflow.inverse.checks import checks_of_run
from grainflow.inverse.concluding import conclude
from grainflow.inverse.deviations import deviations_of
from grainflow.inverse.direct import solve_directly
from grainflow.inverse.fast import fast_recipe
from grainflow.inverse.problem import Problem, Unknowns
from grainflow.pinn.loop import Training, train
from grainflow.pinn.recipe import Review

LAW = gf.MuI(I0=0.3)


def column(mu_s, **walls):
    settings = {"grain_diameter": 0.02, "gravity": 1, "until": 3, "interval": 0.06} | walls
    return gf.simulate(gf.Collapse(0.8, 1, 4), gf.MuI(mu_s, mu_s + 0.24, 0.3), **settings).observed


def layer(speed, slope=0.0, frames=6):
    x, y, t = np.linspace(0, 2, 40), (np.arange(24) + 0.5) / 20, np.arange(frames) / 10
    u = np.where(y < 1, speed(np.abs(1 - y)), np.nan)[:, None] + np.zeros((frames, 24, 40))
    facts = {"grain_diameter": 0.04, "density": 1, "gravity": 1, "slope": slope}
    return xr.Dataset(
        {"u": (("t", "y", "x"), u), "v": (("t", "y", "x"), 0 * u)}, {"t": t, "y": y, "x": x}, facts
    )


def fails_only(name, flow, law=LAW, **conditions):
    """The result, once that check alone has failed, and the flags that its summary names."""
    result = gf.fit(flow, law, **conditions)
    assert failed(result.checks) == [name]
    assert {found.verdict for found in result.parameters.values()} <= {"not identified", "fixed"}
    assert str(result).startswith("Not identified")
    return result, set(re.findall(r"--[a-z-]+", str(result)))


def failed(checks):
    return [check.name for check in checks if not check.passed]


def test_pile_at_rest(tmp_path):
    result, flags = fails_only("flow", layer(lambda depth: 0 * depth))
    assert not flags
    assert result.evaluate(1, 0.5, 0.2)["p"] == pytest.approx(0.5, abs=0.02)
    gf.save(result, tmp_path)
    assert gf.load(tmp_path).parameters == result.parameters


def test_steady_bagnold_layer(tmp_path):
    flow = layer(lambda depth: 1 - depth**1.5, slope=23, frames=1)
    result, flags = fails_only("range of friction", flow)
    assert not flags
    assert result.law(np.mean(result.visited)) == pytest.approx(np.tan(np.radians(23)), rel=0.02)
    gf.save(result, tmp_path)


def test_gravity_upside_down(collapse):
    result, flags = fails_only("driving", collapse, y_axis="down")
    assert flags == {"--y-axis"}
    assert result.fields.p.min() >= 0


def test_a_layer_dragged_by_its_bed():
    result, flags = fails_only("driving", layer(lambda depth: depth**2))
    assert not flags
    assert "moving wall" in str(result)


def test_a_drum(reference_data):
    result, flags = fails_only("driving", reference_data / "spheres" / "drum" / "observed.nc")
    assert not flags
    assert "drum" in str(result)


def test_an_axisymmetric_collapse(collapse):
    # With r u and r v those of the plane flow, the volume is kept about the axis.
    radius = collapse.x + 0.2
    result, flags = fails_only(
        "compressibility", collapse.assign(u=collapse.u / radius, v=collapse.v / radius)
    )
    assert not flags
    assert "lose area" in str(result)


def test_one_field_of_an_unsteady_flow(collapse):
    assert not fails_only("steadiness", collapse.drop_dims("surface_point").isel(t=[14]))[1]


def test_a_frame_interval_twice_too_long(collapse):
    result, flags = fails_only("surface motion", collapse, frame_interval=0.1)
    assert flags == {"--frame-interval"}
    assert "0.5 times" in str(result) or "0.49 times" in str(result)


def test_side_walls_that_were_not_declared():
    flow = column(0.38, wall_gap=0.5, wall_friction=0.2)
    result, flags = fails_only("wall drag", flow, wall_gap="none")
    assert flags == {"--wall-gap", "--wall-friction"}
    assert result.runs[0].record.estimated["wall_friction_over_gap"].value == pytest.approx(
        0.4, rel=0.15
    )


@pytest.fixture(scope="module")
def outcome(demo_folder):
    """A sound fit's network and stress, for tests that spoil one thing about them."""
    found = trained(gf.prepare(demo_folder / "observed.nc")).review.findings
    assert not failed(checks_of_run(found))
    return found


def trained(flow):
    problem = Problem(observations_of(flow), Unknowns(LAW, 0.0), deviations_of((), flow))
    return train(fast_recipe(problem, 0), 0)


def solved_again(outcome, law=LAW, scaling=None, departures=(), **changed):
    """`departures` are those with which the network was trained, for the `changed` inputs."""
    seen, scaling = replace(outcome.solved.problem.seen, **changed), scaling or outcome.scaling
    problem = replace(outcome.solved.problem, seen=seen, unknowns=Unknowns(law, 0.0))
    fixed = {name: value for name, value in law.parameters.items() if name not in law.unknowns}
    start = outcome.solved.values | fixed | dict(departures)
    return replace(
        outcome, solved=solve_directly(problem, outcome.network, scaling, start), scaling=scaling
    )


def test_a_slope_that_is_not_there(outcome):
    checks = checks_of_run(solved_again(outcome, slope=0.1, departures={"slope": -0.1}))
    assert failed(checks) == ["tilt"]
    assert re.search(r"slope of -?0\.\d degrees, not 5.7.*--slope", checks[-2].remedy)


def test_fast_vectors_under_a_surface_that_cannot_show_it(outcome):
    faster = outcome.scaling._replace(
        amplitude=outcome.scaling.amplitude * np.c_[[1.5, 1.5, 1, 1, 1]]
    )
    seen = outcome.solved.problem.seen
    changed = {
        "velocity": 1.5 * seen.velocity,
        "speed": 1.5 * seen.speed,
        "surface_motion": SurfaceMotion(),
    }
    checks = checks_of_run(
        solved_again(outcome, LAW, faster, {"velocity": -np.log(1.5)}, **changed)
    )
    assert failed(checks) == ["time base"]
    assert "velocities to be 0.67 times" in checks[-1].remedy


def test_two_materials(outcome, collapse, tmp_path):
    flows = [gf.prepare(collapse), gf.prepare(column(0.4))]
    trainings = [Training(Review(None, True, outcome), []), trained(flows[1])]
    result = conclude(LAW, flows, trainings, settings=flows[0].attrs)
    assert failed(result.checks) == ["agreement of the runs"]
    gf.save(result, tmp_path)
    runs = [run.record for run in gf.load(tmp_path).runs]
    assert [run.parameters["mu_s"].value for run in runs] == pytest.approx([0.3, 0.4], rel=0.03)
    assert [run.conditions["grain_diameter"] for run in runs] == pytest.approx([1 / 30, 0.02])


def test_velocities_that_the_network_misses(outcome):
    velocity = outcome.solved.problem.seen.velocity.copy()
    velocity[:, outcome.withheld] *= 1.3
    assert failed(checks_of_run(solved_again(outcome, velocity=velocity))) == [
        "withheld velocities"
    ]


def test_a_network_whose_stress_does_not_balance(outcome):
    heavier = outcome.scaling._replace(
        amplitude=outcome.scaling.amplitude * np.c_[[1, 1, 1.1, 1, 1]]
    )
    assert failed(checks_of_run(solved_again(outcome, scaling=heavier))) == ["force balance"]


def test_a_law_that_misses_the_stress(outcome):
    assert failed(checks_of_run(solved_again(outcome, gf.MuI(0.1, 2.0, 0.3)))) == ["law"]


def test_grains_that_would_have_to_pull(outcome):
    frames = [copy(frame) for frame in outcome.solved.frames]
    for frame in frames:
        frame.stress = np.where(frame.mobility < 0.01, -frame.stress, frame.stress)
    checks = checks_of_run(replace(outcome, solved=replace(outcome.solved, frames=frames)))
    assert failed(checks) == ["tension"]
    assert "--y-axis" not in checks[-1].remedy


def test_a_law_of_the_wrong_shape(outcome, collapse):
    spoilt = solved_again(outcome, constant := gf.ConstantFriction())
    training = Training(Review(None, True, spoilt), [])
    result = conclude(constant, [gf.prepare(collapse)], [training])
    assert failed(result.checks) == ["shape of the law"]


def test_a_fit_that_is_still_moving(outcome, collapse):
    with pytest.raises(gf.ConvergenceError) as stopped:
        conclude(LAW, [gf.prepare(collapse)], [Training(Review(None, False, outcome), [])])
    assert failed(stopped.value.partial.checks) == ["convergence"]
    assert "--seed" not in str(stopped.value)


def test_newtonian_film():
    result = gf.fit(layer(lambda depth: 1 - depth**2, slope=23), LAW)
    assert not result.sound
    assert "--" not in str(result)


def test_free_I0_fixes_the_curve_but_not_its_plateau(collapse):
    result = gf.fit(gf.degraded(collapse, noise=0.02))
    assert result.parameters["mu_s"].verdict == "identified"
    assert "identified" not in {result.parameters[name].verdict for name in ("mu_2", "I0")}
    assert result.correlations["mu_2"]["I0"] > 0.9
    curve = result.curve.sel(I=slice(0.02, 0.2))
    true = gf.MuI(0.3, 0.54, 0.3)(curve.I)
    assert curve.mu.values == pytest.approx(true.values, rel=0.015)
    assert ((curve.low < true) & (true < curve.high)).all()
