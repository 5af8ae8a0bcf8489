import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

import grainflow as gf
from grainflow.physics.coordinates import Coordinates
from grainflow.uncertainty.covariance import fit_with_errors
from grainflow.uncertainty.curve_residuals import CurveResiduals, Prior
from grainflow.uncertainty.relevance import Likelihood

TRUE = gf.MuI(0.35, 0.7, 0.3)
INERTIAL = np.geomspace(0.005, 1.5, 40)


def noisy(seed, inertial=INERTIAL, law=TRUE):
    return law(inertial) + np.random.default_rng(seed).normal(0, 0.003, len(inertial))


@pytest.mark.parametrize("count", [2000, 50_000])
def test_points_agree_with_scipy(count):
    inertial = np.geomspace(0.005, 1.5, count)
    mu = noisy(0, inertial)
    values, covariance = curve_fit(
        lambda i, a, b, c: a + (b - a) * i / (i + c), inertial, mu, (0.3, 0.6, 0.2)
    )
    found = gf.fit_points(inertial, mu).parameters.values()
    assert [one.value for one in found] == pytest.approx(values, rel=1e-4)
    assert [np.ptp(one.interval) / 2 for one in found] == pytest.approx(
        1.96 * np.sqrt(np.diag(covariance)), rel=0.12
    )


def test_blocks_keep_coverage_when_residuals_are_correlated():
    blocks, held = np.repeat(np.arange(10), 30), np.zeros(2)
    level = Coordinates({"level": gf.Unknown(0.5, (-10, 10))})
    for seed in range(150):
        random = np.random.default_rng(seed)
        data = 1 + 0.1 * random.normal(size=10)[blocks] + 0.01 * random.normal(size=300)
        for index, labels in enumerate((blocks, None)):
            low, high = fit_with_errors(
                lambda v, data=data: v["level"] - data, level, blocks=labels
            ).interval("level")
            held[index] += low < 1 < high
    assert 0.9 < held[0] / 150 < 0.995
    assert held[1] / 150 < 0.5


def test_a_narrow_range_does_not_identify_the_plateau():
    inertial = np.geomspace(0.002, 0.03, 20)
    result = gf.fit_points(inertial, noisy(1, inertial))
    assert [found.verdict for found in result.parameters.values()] == [
        "identified",
        "not identified",
        "not identified",
    ]
    assert str(result).startswith("Not identified: mu_2, I0")
    assert "Add faster flow" in str(result)
    assert {"mu-i", "linear"} <= {rival.law for rival in result.rivals if rival.consistent}
    assert result.curve.observed.sel(I=[0.01, 0.3], method="nearest").values.tolist() == [1, 0]


def test_one_inertial_number_identifies_nothing():
    inertial = np.full(12, 0.1)
    result = gf.fit_points(inertial, noisy(2, inertial), gf.MuI(I0=0.3))
    assert [found.verdict for found in result.parameters.values()] == ["not identified"] * 2 + [
        "fixed"
    ]


@pytest.mark.parametrize("inertial", [INERTIAL, INERTIAL[::5]])
def test_wrong_laws_are_ruled_out(inertial):
    rivals = gf.fit_points(inertial, noisy(3, inertial)).rivals
    verdicts = {rival.law: rival.consistent for rival in rivals}
    assert verdicts["mu-i"]
    assert not verdicts["constant"]
    assert not verdicts["linear"]


def test_a_law_that_misses_the_points_is_not_identified():
    result = gf.fit_points(INERTIAL, noisy(3), gf.LinearFriction())
    assert {found.verdict for found in result.parameters.values()} == {"not identified"}


def failed(result):
    return {check.name for check in result.checks if not check.passed}


@pytest.mark.parametrize("count", [8, 40])
def test_points_that_fall_with_I_are_no_law_of_this_kind(count):
    inertial = np.geomspace(0.005, 1, count)
    result = gf.fit_points(inertial, noisy(5, inertial, lambda i: 0.5 - 0.15 * i**0.5))
    assert failed(result) == {"trend of the points", "fall of the points"}
    assert not failed(gf.fit_points(inertial, noisy(5, inertial)))


@pytest.mark.parametrize("error", [None, np.full(40, 0.003)])
def test_points_of_two_materials_lie_on_no_curve(error):
    mu = noisy(6) + 0.15 * (np.arange(40) % 2)
    assert failed(gf.fit_points(INERTIAL, mu, error=error)) == {"scatter of the points"}


@given(st.integers(0, 10**6), st.integers(12, 300), st.floats(0.002, 0.02))
def test_honest_noise_fails_no_check_of_the_points(seed, count, noise):
    inertial = np.geomspace(0.005, 1.5, count)
    mu = TRUE(inertial) * (1 + np.random.default_rng(seed).normal(0, noise, count))
    assert not {name for name in failed(gf.fit_points(inertial, mu)) if "points" in name}


def test_a_law_with_no_well_posed_range_does_not_apply():
    law = gf.BarkerGray(0.8, 0.82, 0.3)
    assert failed(gf.fit_points(INERTIAL, noisy(7, law=law), law)) == {"law applies"}


def evidence_with(nuisance, seed=0):
    """Unit noise about a line in I, and a nuisance whose column is partly like the line's slope."""
    random = np.random.default_rng(seed)
    inertial, column = (
        np.linspace(0, 1, 60),
        30 * random.normal(size=60) + 50 * np.linspace(0, 1, 60),
    )
    offset = random.normal(size=60) - 100 * (0.3 + 0.5 * inertial) - nuisance * column
    return CurveResiduals(inertial, 100 * np.eye(60), offset, np.arange(60) // 6, {"tilt": column})


def test_priors_give_the_gaussian_posterior():
    evidence = evidence_with(0.004)
    found = evidence.with_prior("tilt", Prior(0.001, 0.003)).estimate(gf.LinearFriction())
    rows = np.column_stack(
        [100 * np.vander(evidence.inertial, 2, True), evidence.nuisances["tilt"]]
    )
    precision = rows.T @ rows + np.diag([0, 0, 0.003**-2])
    mean = np.linalg.solve(precision, [0, 0, 0.001 / 0.003**2] - rows.T @ evidence.offset)
    assert list(found.values.values()) == pytest.approx(mean, rel=1e-4)
    assert found.parts["tilt"] + found.parts["misfit"] == pytest.approx(
        np.linalg.inv(precision), rel=1e-3
    )


@pytest.mark.parametrize(("slip", "widens"), [(0.0, False), (0.05, True)])
def test_a_prior_widens_only_where_the_data_contradict_it(slip, widens):
    evidence = evidence_with(slip)
    likelihood, exact = Likelihood(evidence, np.vander(evidence.inertial, 2)), {"tilt": Prior(0, 0)}
    prior = likelihood.widen_priors(exact, ["tilt"], 2.4, {"tilt": 0})["tilt"]
    assert (prior.deviation > 0) == widens
    low, high = evidence.with_prior("tilt", prior).estimate(gf.LinearFriction()).interval("b")
    assert low < 0.5 < high < low + 0.06


def test_own_law_reloads_without_its_code(tmp_path):
    class Power(gf.Law):
        mu_s: float = gf.Unknown(0.3)
        b: float = gf.Unknown(0.5)

        def __call__(self, inertial):
            return self.mu_s + self.b * inertial**0.5

    result = gf.fit_points(INERTIAL, noisy(4, law=Power(0.3, 0.25)), Power())
    assert result.values == pytest.approx({"mu_s": 0.3, "b": 0.25}, rel=0.02)
    gf.save(result, tmp_path)
    loaded = gf.load(tmp_path)
    assert loaded.law(INERTIAL) == pytest.approx(Power(**result.values)(INERTIAL), rel=1e-4)
    assert (loaded.parameters, str(loaded)) == (result.parameters, str(result))
    assert "<table>" in loaded._repr_html_()


def test_particle_simulation_points(run, reference_data, tmp_path):
    assert (
        run("fit-points", *(reference_data / "exports" / "dem_mu_i").iterdir(), "--out", "r")[0]
        == 0
    )
    record = json.loads((tmp_path / "r" / "result.json").read_text())
    assert all(check["passed"] for check in record["checks"])
    assert [entry["value"] for entry in record["parameters"].values()] == pytest.approx(
        [0.335, 0.94, 0.41], rel=0.01
    )
    assert record["correlations"]["mu_2"]["I0"] == pytest.approx(0.99, abs=0.01)
