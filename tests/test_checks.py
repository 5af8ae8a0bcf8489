"""Checks that fail alone when one thing about a sound fit is spoilt."""

import re
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

import grainflow as gf
from grainflow.apparatus.constraints import Constraints, concatenate
from grainflow.data.kinematics import SurfaceMotion
from grainflow.physics.fields import Fields, Stress, length
from grainflow.pinn.loop import Training, train
from grainflow.pinn.plan import Review
from grainflow.rheology.checks.steps import check_run
from grainflow.rheology.conclusion import conclude
from grainflow.rheology.network.fast import RECIPE
from grainflow.rheology.network.model import evaluate
from grainflow.rheology.network.run import pose_problem, solved_fields
from grainflow.rheology.options import Options
from grainflow.rheology.problem import Unknowns
from grainflow.rheology.stress.solve import solve_stress

LAW = gf.MuI(I0=0.3)
pytestmark = pytest.mark.xdist_group("fit")


def failed(checks):
    return [check.name for check in checks if not check.passed]


@pytest.fixture(scope="module")
def outcome(demo_folder, train_once):
    """A sound fit's network and stress, for tests that spoil one thing about them."""
    found = trained(gf.prepare(demo_folder / "observed.nc"), train_once).review.findings
    assert not failed(check_run(found))
    return found


def trained(flow, train=train):
    problem = pose_problem(flow, LAW, Options())
    return train(RECIPE.plan(problem, Options()), 0)


def concluded(flows, trainings, law=LAW, **record):
    runs = solved_fields(RECIPE, dict(enumerate(flows)), dict(enumerate(trainings)))
    return conclude(law, list(runs.values()), **record)


def solved_again(outcome, law=LAW, scaling=None, departures=(), **changed):
    """`departures` are those with which the network was trained, for the `changed` inputs."""
    problem, scaling = outcome.solution.problem, scaling or outcome.scaling
    observations = replace(problem.observations, **changed)
    problem = replace(problem, observations=observations, unknowns=Unknowns(law, 0.0))
    fixed = {name: value for name, value in law.parameters.items() if name not in law.unknowns}
    start = outcome.solution.values | fixed | dict(departures)
    solution = solve_stress(problem, outcome.network, scaling, start)
    imbalance = solution.typical(length(solution.gather("imbalance")))
    return replace(outcome, solution=solution, scaling=scaling, imbalance=imbalance)


def test_a_slope_that_is_not_there(outcome):
    tilted = replace(outcome.solution.problem.observations.apparatus, slope=0.1)
    checks = check_run(solved_again(outcome, apparatus=tilted, departures={"slope": -0.1}))
    assert failed(checks) == ["tilt"]
    assert re.search(r"slope of -?0\.\d degrees, not 5.7.*--slope", checks[-2].remedy)


@pytest.mark.parametrize("tilt", [0, 0.008])
def test_uncertain_inputs_move_a_continuum_only_if_its_data_say_so(outcome, tilt):
    """The same flow counts as measured once it is in SI units."""
    exact = outcome.solution
    seen, typical = exact.problem.observations, {"slope": 0.0035, "velocity": 0.015, "scale": 0.005}
    seen = replace(seen, apparatus=replace(seen.apparatus, slope=tilt))
    problem = replace(
        exact.problem, observations=seen, deviations=exact.problem.deviations | typical
    )
    start = exact.values | {"slope": -tilt}
    found = solve_stress(problem, outcome.network, outcome.scaling, start)
    assert not found.posterior.slipped
    assert found.values["slope"] == pytest.approx(-tilt, rel=0.3, abs=1e-5)
    if not tilt:
        assert found.values["mu_s"] == pytest.approx(exact.values["mu_s"], rel=1e-3)
        assert found.posterior.residuals.systematic["kept_inputs"].any()


def test_fast_vectors_under_a_surface_that_cannot_show_it(outcome):
    faster = outcome.scaling._replace(
        amplitude=outcome.scaling.amplitude * np.c_[[1.5, 1.5, 1, 1, 1]]
    )
    observations = outcome.solution.problem.observations
    changed = {
        "velocity": 1.5 * observations.velocity,
        "speed": 1.5 * observations.speed,
        "surface_motion": SurfaceMotion(),
    }
    checks = check_run(solved_again(outcome, LAW, faster, {"velocity": -np.log(1.5)}, **changed))
    assert failed(checks) == ["time base"]
    assert "velocities to be 0.67 times" in checks[-1].remedy


@pytest.mark.slow
def test_two_materials(outcome, collapse, tmp_path):
    settings = {"grain_diameter": 0.02, "gravity": 1, "until": 3, "interval": 0.06}
    rougher = gf.simulate(gf.Collapse(0.8, 1, 4), gf.MuI(0.4, 0.64, 0.3), **settings)
    flows = [gf.prepare(collapse), gf.prepare(rougher.observed)]
    trainings = [Training(Review(None, True, outcome), []), trained(flows[1])]
    result = concluded(flows, trainings, settings=flows[0].attrs)
    assert failed(result.checks) == ["agreement of the runs"]
    gf.save(result, tmp_path)
    runs = [run.record for run in gf.load(tmp_path).runs]
    assert [run.parameters["mu_s"].value for run in runs] == pytest.approx([0.3, 0.4], rel=0.03)
    assert [run.conditions["grain_diameter"] for run in runs] == pytest.approx([1 / 30, 0.02])


def test_velocities_that_the_network_misses(outcome):
    velocity = outcome.solution.problem.observations.velocity.copy()
    velocity[:, outcome.withheld] *= 1.3
    assert failed(check_run(solved_again(outcome, velocity=velocity))) == ["withheld velocities"]


def test_a_network_whose_stress_does_not_balance(outcome):
    heavier = outcome.scaling._replace(
        amplitude=outcome.scaling.amplitude * np.c_[[1, 1, 1.1, 1, 1]]
    )
    assert failed(check_run(solved_again(outcome, scaling=heavier))) == ["force balance"]


def test_a_law_that_misses_the_stress(outcome):
    assert failed(check_run(solved_again(outcome, gf.MuI(0.1, 2.0, 0.3)))) == ["law"]


@pytest.mark.slow
def test_the_stress_solve_obeys_a_wall_whose_stress_depends_on_the_speed(outcome):
    def mu_s_with(target, **terms):
        both = concatenate([seen.constraints, Constraints.of(bed, Fields.of(**terms), target)])
        return solved_again(outcome, constraints=both).solution.values["mu_s"]

    seen = outcome.solution.problem.observations
    bed = np.reshape(np.meshgrid(np.linspace(0.7, 1.2, 9), 0.05, seen.region.t), (3, -1))
    speed = evaluate(outcome.network, outcome.scaling, bed).value.u
    assert mu_s_with(0.0, tau_xy=1.0, u=-1.0) == pytest.approx(mu_s_with(speed, tau_xy=1.0), 1e-5)


def test_grains_that_would_have_to_pull(outcome):
    frames = [copy(frame) for frame in outcome.solution.frames]
    for frame in frames:
        frame.stress = Stress(np.where(frame.mobility < 0.01, -1, 1) * frame.stress.stacked)
    checks = check_run(replace(outcome, solution=replace(outcome.solution, frames=frames)))
    assert failed(checks) == ["tension"]
    assert "--y-axis" not in checks[-1].remedy


def test_a_law_of_the_wrong_shape(outcome, collapse):
    spoilt = solved_again(outcome, gf.ConstantFriction())
    training = Training(Review(None, True, spoilt), [])
    result = concluded([gf.prepare(collapse)], [training], gf.ConstantFriction())
    assert failed(result.checks) == ["shape of the law"]


def test_a_fit_that_is_still_moving(outcome, collapse):
    with pytest.raises(gf.ConvergenceError) as stopped:
        concluded([gf.prepare(collapse)], [Training(Review(None, False, outcome), [])])
    assert failed(stopped.value.partial.checks) == ["convergence"]
    assert "--seed" not in str(stopped.value)
