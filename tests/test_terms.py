"""Every residual against solutions that are known exactly."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grainflow as gf
from grainflow.apparatus import Drum, Line, Wall
from grainflow.apparatus.surfaces import constrain_traction
from grainflow.apparatus.wall_kinds import wall_kinds
from grainflow.gravity import gravity_on
from grainflow.physics.balances import momentum_residual, side_wall_drag
from grainflow.physics.fields import Fields, Jet, length
from grainflow.pinn.mlp import random_mlp
from grainflow.rheology.departures import Departures, stress_across
from grainflow.rheology.network.loss import misalignment, pseudo_huber, yield_excess
from grainflow.rheology.network.model import Scaling, differentiate, predict
from grainflow.rheology.network.paper import expand_about, strong_form
from grainflow.rheology.problem import ScaledConditions
from grainflow.rheology.stress.equilibrium import AiryBasis, solve_poisson_stress

LAW, SLOPE, DIAMETER, PACKING, TURN = gf.MuI(0.38, 0.64, 0.28), 0.45, 0.04, 0.6, 0.7
AXES = np.array([[np.cos(TURN), -np.sin(TURN)], [np.sin(TURN), np.cos(TURN)]])
GRAVITY = AXES @ np.array([[np.sin(SLOPE)], [-np.cos(SLOPE)]])
SETTING = ScaledConditions(GRAVITY, DIAMETER, PACKING, np.inf, 1.0, 0.0)
IDEAL = Departures()
LOCAL = np.random.default_rng(0).uniform(0.1, 0.8, (3, 40))
POINTS = np.vstack([AXES @ LOCAL[:2], LOCAL[2]])


def bagnold(point):
    """(u, v, p, tau_xx, tau_xy) of a layer on a slope, in turned axes so that no term vanishes."""
    depth = 1 - (AXES.T @ point[:2])[1]
    inertial = LAW.I0 * (np.tan(SLOPE) - LAW.mu_s) / (LAW.mu_2 - np.tan(SLOPE))
    speed = 2 / 3 * inertial / DIAMETER * np.sqrt(PACKING * np.cos(SLOPE)) * (1 - depth**1.5)
    shear = np.sin(SLOPE) * depth * np.array([-np.sin(2 * TURN), np.cos(2 * TURN)])
    return jnp.hstack([speed * AXES[:, 0], np.cos(SLOPE) * depth, shear])


@partial(jax.jit, static_argnums=0)
def autodiff(field, points):
    slopes = jax.vmap(jax.jacfwd(field), 1, 2)(points)
    return Jet(Fields(jax.vmap(field, 1, 1)(points)), *map(Fields, slopes.transpose(1, 0, 2)))


def differentiated(field, points):
    """In NumPy arrays, since JAX would compile each later operation."""
    return jax.device_get(autodiff(field, points))


def friction(at, law, constants=SETTING, departures=IDEAL):
    inertial = departures.inertial(constants, length(at.strain_rate), at.pressure)
    return departures.friction(law, constants, inertial)


def test_bagnold_layer_satisfies_every_term_of_the_mixed_form():
    at = differentiated(bagnold, POINTS)
    for residual in (
        momentum_residual(at, GRAVITY),
        at.divergence,
        yield_excess(at, friction(at, LAW)),
        misalignment(at),
    ):
        assert np.abs(residual).max() < 2e-5


def test_terms_see_a_wrong_law_density_or_direction():
    at = differentiated(bagnold, POINTS)
    assert yield_excess(at, friction(at, gf.MuI(0.43, 0.69, 0.28))) == pytest.approx(
        -0.05 * np.array(at.pressure), abs=1e-4
    )
    assert np.abs(yield_excess(at, friction(at, LAW, SETTING._replace(packing=1.0)))).max() > 5e-3
    against = at._replace(value=Fields(at.value.stacked * np.array([[1], [1], [1], [-1], [-1]])))
    assert misalignment(against) == pytest.approx(-2 * np.array(at.deviator), abs=1e-4)


def test_bagnold_layer_satisfies_the_strong_form():
    def flow(points):
        return autodiff(lambda point: bagnold(point)[:3], points)

    @jax.jit
    def imbalances(points):
        laws = LAW, gf.MuI(0.43, 0.69, 0.28)
        return [momentum_residual(strong_form(flow, points, law, SETTING), GRAVITY) for law in laws]

    right, wrong = imbalances(POINTS)
    assert np.abs(right).max() < 1e-4
    assert np.hypot(*wrong) == pytest.approx(0.05 * np.cos(SLOPE), rel=1e-2)


def test_the_strong_form_of_a_network_is_that_of_plain_autodiff():
    network = random_mlp(np.random.default_rng(0), (3, 3), 12, 3, spread=1.0)

    def plain(points):
        return autodiff(lambda point: network(point[:, None])[:, 0], points)

    @jax.jit
    def both(points):
        flows = expand_about(network, points), plain
        return [momentum_residual(strong_form(f, points, LAW, SETTING), GRAVITY) for f in flows]

    np.testing.assert_allclose(*both(POINTS), rtol=1e-3, atol=1e-4)


def stagnation(point):
    x, y, t = point
    pressure = -(2 * t + t**4) * x**2 / 2 - (t**4 - 2 * t) * y**2 / 2 - y
    return jnp.array([t**2 * x, -(t**2) * y, pressure, 0, 0])


def test_momentum_of_an_unsteady_stagnation_flow():
    assert (
        np.abs(momentum_residual(differentiated(stagnation, POINTS), np.array([[0], [-1]]))).max()
        < 1e-6
    )


@given(*[st.floats(0.7, 1.4)] * 3)
def test_departures_undo_a_wrong_speed_clock_and_scale(gain, clock, scale):
    true, level = differentiated(stagnation, POINTS), SETTING._replace(gravity=np.c_[[0, -1]])
    # Lengths are read `scale` times too short, so a pressure over rho g H is too, and so on.
    shrunk = np.c_[[gain * scale, gain * scale, scale, scale, scale]]
    factors = zip(true, (1, scale, scale, clock), strict=True)
    read = Jet(*(Fields(part.stacked * factor / shrunk) for part, factor in factors))
    slips = Departures(velocity=np.log(gain), frame_interval=np.log(clock), scale=np.log(scale))
    assert np.abs(slips.imbalance(read, POINTS, level, 0.0, 0.0)).max() < 1e-5


@jax.jit
def relative_to(rate, x, y):
    velocity = Drum(x, y, 1.0, rate).velocity
    return autodiff(lambda at: stagnation(at) - jnp.hstack([velocity(at), 0 * at]), POINTS)


@given(st.floats(-2, 2), st.floats(-1, 1), st.floats(-1, 1))
def test_a_flow_has_the_same_acceleration_when_it_is_told_relative_to_a_drum(rate, x, y):
    drum = Drum(x, y, 1.0, rate)
    seen, told = differentiated(stagnation, POINTS), jax.device_get(relative_to(rate, x, y))
    assert np.allclose(IDEAL.acceleration(told, drum, POINTS), seen.acceleration, atol=1e-5)


def test_a_tilt_turns_gravity_as_a_slope_does():
    tilted = Departures(slope=0.1).gravity(SETTING._replace(gravity=np.c_[list(gravity_on(0.3))]))
    assert tilted.ravel() == pytest.approx(gravity_on(0.4))


def test_dilated_grains_weigh_less():
    at = differentiated(bagnold, POINTS)
    lighter = at._replace(dx=Fields(0.95 * at.dx.stacked), dy=Fields(0.95 * at.dy.stacked))
    assert (
        np.abs(Departures(dilation=0.25).imbalance(lighter, POINTS, SETTING, 0.0, 0.2)).max() < 1e-5
    )
    assert np.abs(IDEAL.imbalance(lighter, POINTS, SETTING, 0.0, 0.2)).max() > 0.03


def test_the_misalignment_turns_with_a_mirror_and_vanishes_without_spin():
    at = differentiated(bagnold, POINTS)
    mirrored = differentiated(
        lambda p: bagnold(p * jnp.array([-1, 1, 1])) * jnp.array([-1, 1, 1, 1, -1]),
        POINTS * np.c_[[-1, 1, 1]],
    )
    assert stress_across(at, 0.06) == pytest.approx(-0.5, abs=1e-3)
    assert stress_across(mirrored, 0.06) == pytest.approx(0.5, abs=1e-3)
    assert stress_across(differentiated(stagnation, POINTS), 0.1) == pytest.approx(0)


def test_side_walls_steepen_the_slope_of_a_plug_flow():
    """Taberlet et al. (2003): tan(slope) = mu + wall friction * depth / gap."""

    def flow(point):
        depth = 1 - point[1]
        shear = np.sin(SLOPE) * depth - 0.2 * np.cos(SLOPE) * depth**2 / 3
        return jnp.array([5.0, 0, np.cos(SLOPE) * depth, 0, shear])

    at = differentiated(flow, LOCAL)
    force = np.array([[np.sin(SLOPE)], [-np.cos(SLOPE)]]) + side_wall_drag(
        at.velocity, at.pressure, 0.2 / 3, 0
    )
    assert np.abs(momentum_residual(at, force)).max() < 1e-5


def test_surface_below_a_layer_carries_its_weight():
    points = np.vstack([AXES @ [LOCAL[0], np.full(40, 0.9)], LOCAL[2]])
    surface = constrain_traction(points, AXES[:, [1]], 0.0, 1.0)
    fields = differentiated(bagnold, surface.points).value
    assert np.abs(surface.residual(fields, 0.1 * GRAVITY)).max() < 1e-6
    assert np.abs(surface.residual(fields, 0 * GRAVITY)).max() > 0.05


@pytest.mark.parametrize(("kind", "free"), [("free-slip", 3), ("no-slip", 4)])
def test_walls_leave_the_right_fields_free(kind, free):
    wall = Wall(Line("bottom", 0.0), wall_kinds()[kind]).constrain(POINTS)
    touched = [np.abs(wall.residual(Fields(field[:, None]), 0)).max() > 0 for field in np.eye(5)]
    assert touched == [index not in (0, 2, free) for index in range(5)]


def test_a_moving_wall_pushes_the_grains_along_its_normal():
    piston = Wall(Line("left", 0.0), wall_kinds()["free-slip"], velocity=(0.3, 0.1))
    conditions = piston.constrain(POINTS)
    pushed, still = (Fields(Fields.of(u=u, v=-2.0).stacked[:, None]) for u in (0.3, 0.0))
    assert np.abs(conditions.residual(pushed, 0)).max() < 1e-7
    assert np.abs(conditions.residual(still, 0)).max() == pytest.approx(0.3)


@pytest.mark.parametrize(("side", "inward"), [("left", [1, 0]), ("top", [0, -1])])
def test_a_kind_of_wall_is_given_the_normal_into_the_grains(side, inward):
    assert Line(side, 0.0).normal(POINTS).T.tolist() == [inward] * POINTS.shape[1]


def test_robust_loss_is_pseudo_huber():
    residual = np.array([0.01, 1.0, 30.0])
    assert np.sum(pseudo_huber(residual, 0.5) ** 2) == pytest.approx(
        np.mean(0.5 * (np.hypot(1, 2 * residual) - 1)), rel=1e-5
    )


def test_carried_derivatives_match_autodiff():
    random = np.random.default_rng(1)
    network = random_mlp(random, (3, 5), 16, 3, spread=1.0)
    units = Scaling(*(random.uniform(0.5, 2, (size, 1)) for size in (3, 3, 5)))
    plain = differentiated(
        lambda point: predict(network, units, point[:, None]).stacked[:, 0], POINTS
    )
    assert np.array(differentiate(network, units, POINTS)) == pytest.approx(
        np.array(plain), abs=1e-5
    )


def net_force(stress_at, at, steps, nudge):
    dx, dy = (
        (stress_at(at + shift) - stress_at(at - shift)) / (2 * nudge * step)
        for shift, step in zip(nudge * np.eye(2)[..., None], steps, strict=True)
    )
    return np.array([-dx[0] + dx[1] + dy[2], -dy[0] + dx[2] - dy[1]])


def test_airy_stresses_balance_themselves():
    steps, at = np.array([0.02, 0.05]), np.random.default_rng(2).uniform(0.1, 9, (2, 60))
    coefficients = np.random.default_rng(3).normal(size=AiryBasis(at, steps).size)
    force = net_force(lambda at: AiryBasis(at, steps).stress(coefficients), at, steps, 1e-5)
    assert np.abs(force).max() < 1e-5 < np.abs(AiryBasis(at, steps).stress(coefficients)).mean()


@pytest.mark.parametrize("extent", [(12, 5), (5, 12)])
def test_the_banded_solve_matches_a_dense_one(extent):
    random = np.random.default_rng(4)
    basis = AiryBasis(random.random((2, 300)) * np.c_[list(extent)], np.array([0.02, 0.05]))
    point, weights = random.integers(300, size=700), random.normal(size=(3, 700))
    offsets, ridge = random.normal(size=(700, 2)), 1e-3
    rows = np.transpose(
        [(weights * basis.stress(one)[:, point]).sum(0) for one in np.eye(basis.size)]
    )
    dense = -np.linalg.solve(rows.T @ rows + ridge * np.eye(basis.size), rows.T @ offsets)
    solution, residuals = basis.minimise(point, weights, offsets, ridge)
    assert solution == pytest.approx(dense, abs=1e-7)
    assert residuals == pytest.approx(rows @ dense + offsets, abs=1e-7)


def test_balancing_stress_carries_its_force():
    steps, (i, j) = np.array([0.02, 0.05]), np.indices((64, 48))
    force = np.array([0.3 + np.sin(2 * np.pi * (i / 64 + j / 48)), np.cos(2 * np.pi * j / 48) - 1])
    at = np.array([[10, 20, 33], [7, 30, 12]])
    found = net_force(lambda at: solve_poisson_stress(force[None], steps, at)[0], at, steps, 1)
    assert found == pytest.approx(force[:, *at], abs=0.01)


def test_a_vector_that_is_less_certain_weighs_less():
    from grainflow.rheology.network.loss import velocity_misfit

    conditions = ScaledConditions(0, 0, 0, 0, speed=1.0, noise=0.0)
    misfit = velocity_misfit(np.full((2, 2), 0.01), 0, conditions, np.array([0, 0.22 / 3]))
    assert misfit[0, 0] / misfit[0, 1] == pytest.approx(2**0.5, rel=1e-5)
