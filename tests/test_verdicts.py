"""Data that cannot determine the law, or that it cannot explain, are never `identified`."""

import numpy as np
import pytest
import xarray as xr

import grainflow as gf


def layer(speed, slope=0.0, frames=6):
    x, y, t = np.linspace(0, 2, 40), (np.arange(24) + 0.5) / 20, np.arange(frames) / 10
    u = np.where(y < 1, speed(np.abs(1 - y)), np.nan)[:, None] + np.zeros((frames, 24, 40))
    facts = {"grain_diameter": 0.04, "density": 1, "gravity": 1, "slope": slope}
    return xr.Dataset(
        {"u": (("t", "y", "x"), u), "v": (("t", "y", "x"), 0 * u)}, {"t": t, "y": y, "x": x}, facts
    )


def failed_checks(flow, **conditions):
    result = gf.fit(flow, gf.MuI(I0=0.3), **conditions)
    assert [found.verdict for found in result.parameters.values()] == ["not identified"] * 2 + [
        "fixed"
    ]
    assert str(result).startswith("Not identified")
    return result, {check.name for check in result.checks if not check.passed}


def test_pile_at_rest(tmp_path):
    result, failed = failed_checks(layer(lambda depth: 0 * depth))
    assert failed == {"flow"}
    assert result.evaluate(1, 0.5, 0.2)["p"] == pytest.approx(0.5, abs=0.02)
    gf.save(result, tmp_path)
    assert gf.load(tmp_path).parameters == result.parameters


def test_steady_bagnold_layer(tmp_path):
    result, failed = failed_checks(layer(lambda depth: 1 - depth**1.5, slope=23, frames=1))
    assert failed == {"range of friction"}
    assert result.law(np.mean(result.visited)) == pytest.approx(np.tan(np.radians(23)), rel=0.02)
    gf.save(result, tmp_path)


def test_newtonian_film():
    assert failed_checks(layer(lambda depth: 1 - depth**2, slope=23))[1]


def test_gravity_upside_down(collapse):
    assert "tension" in failed_checks(collapse, y_axis="down")[1]


@pytest.mark.parametrize(("clock", "speed"), [(2, 1), (0.5, 2)])
def test_time_base_wrong_by_two(collapse, clock, speed):
    wrong = collapse.assign(u=collapse.u * speed, v=collapse.v * speed)
    assert "time base" in failed_checks(wrong, frame_interval=0.05 * clock)[1]


def test_free_I0_fixes_the_curve_but_not_its_plateau(collapse):
    result = gf.fit(gf.degraded(collapse, noise=0.02))
    assert result.parameters["mu_s"].verdict == "identified"
    assert "identified" not in {result.parameters[name].verdict for name in ("mu_2", "I0")}
    assert result.correlations["mu_2"]["I0"] > 0.9
    curve = result.curve.sel(I=slice(0.02, 0.2))
    true = gf.MuI(0.3, 0.54, 0.3)(curve.I)
    assert curve.mu.values == pytest.approx(true.values, rel=0.015)
    assert ((curve.low < true) & (true < curve.high)).all()
