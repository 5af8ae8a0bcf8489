"""Data that cannot determine the law, or that it cannot explain, are never `identified`.

Each check has a test in which it alone fails: here, or in test_checks.py.
"""

import re

import numpy as np
import pytest
import xarray as xr

import grainflow as gf

LAW = gf.MuI(I0=0.3)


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
    assert [check.name for check in result.checks if not check.passed] == [name]
    assert {found.verdict for found in result.parameters.values()} <= {"not identified", "fixed"}
    assert str(result).startswith("Not identified")
    return result, set(re.findall(r"--[a-z-]+", str(result)))


@pytest.mark.slow
def test_pile_at_rest(tmp_path):
    result, flags = fails_only("flow", layer(lambda depth: 0 * depth))
    assert not flags
    assert result.evaluate(1, 0.5, 0.2)["p"] == pytest.approx(0.5, abs=0.02)
    gf.save(result, tmp_path)
    assert gf.load(tmp_path).parameters == result.parameters


def test_gravity_upside_down(collapse):
    result, flags = fails_only("driving", collapse, y_axis="down")
    assert flags == {"--y-axis", "--flip-v"}
    assert result.fields.p.min() >= 0


def test_a_layer_dragged_by_its_bed():
    result, flags = fails_only("driving", layer(lambda depth: depth**2))
    assert flags == {"--drum", "--lid-pressure", "--lid-stress", "--slope"}
    assert "moving wall" in str(result)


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


@pytest.mark.slow
def test_side_walls_that_were_not_declared():
    settings = {"grain_diameter": 0.02, "gravity": 1, "until": 3, "interval": 0.06}
    walls = {"wall_gap": 0.5, "wall_friction": 0.2}
    flow = gf.simulate(gf.Collapse(0.8, 1, 4), gf.MuI(0.38, 0.62, 0.3), **settings | walls).observed
    result, flags = fails_only("wall drag", flow, wall_gap="none")
    assert flags == {"--wall-gap", "--wall-friction"}
    assert result.runs[0].record.estimated["wall_friction_over_gap"].value == pytest.approx(
        0.4, rel=0.15
    )


def test_newtonian_film():
    """Its stress ratio is tan(slope) at every depth, whatever I is there."""
    assert not fails_only("range of friction", layer(lambda depth: 1 - depth**2, slope=23))[1]


@pytest.mark.slow
def test_free_I0_fixes_the_curve_but_not_its_plateau(collapse):
    result = gf.fit(gf.degraded(collapse, noise=0.02))
    assert result.parameters["mu_s"].verdict == "identified"
    assert "identified" not in {result.parameters[name].verdict for name in ("mu_2", "I0")}
    assert result.correlations["mu_2"]["I0"] > 0.9
    curve = result.curve.sel(I=slice(0.02, 0.2))
    true = gf.MuI(0.3, 0.54, 0.3)(curve.I)
    assert curve.mu.values == pytest.approx(true.values, rel=0.015)
    assert ((curve.low < true) & (true < curve.high)).all()
