import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grainflow as gf
from grainflow.physics.coordinates import Coordinates


@pytest.mark.parametrize(
    ("parameters", "low", "high"),
    [
        ((0.3, 0.54, 0.3), 0.0097, 1.6),
        ((0.382, 0.643, 0.279), 0.019, 0.85),
        ((0.5, 0.74, 0.3), 0.092, 0.31),
    ],
)
def test_well_posed_range_follows_barker_2015(parameters, low, high):
    inertial = np.geomspace(1e-4, 10, 5000)
    stable = inertial[gf.MuI(*parameters).growth(inertial) < 0]
    assert stable[[0, -1]] == pytest.approx([low, high], rel=0.03)
    assert gf.BarkerGray(*parameters).onset() == pytest.approx(stable[0], rel=0.003)


def test_barker_gray_is_continuous_and_falls_toward_zero():
    law = gf.BarkerGray(0.3, 0.54, 0.3)
    onset = float(law.onset())
    below, above = law(np.array([0.9999, 1.0001]) * onset)
    assert below == pytest.approx(above, rel=1e-4)
    limit = onset * np.exp(1.9 / above**2)
    assert law(np.array(1e-6)) == pytest.approx(np.sqrt(1.9 / np.log(limit / 1e-6)), rel=1e-3)
    assert law(np.array(2.0)) == pytest.approx((0.09 + 1.08 + 0.2) / 2.3)
    assert law.objection() is None


def test_barker_gray_says_when_it_does_not_apply():
    assert "does not apply" in gf.BarkerGray(0.6, 0.84, 0.3).objection()


@given(
    st.lists(st.floats(-12, 12), min_size=3, max_size=3),
    st.sampled_from([{}, {"mu_2": 0.25}, {"mu_s": 0.9}]),
)
def test_fitted_parameters_stay_physical(free, fixed):
    coordinates = Coordinates.of(gf.MuI(**fixed))
    for values in coordinates.values(np.array(free)), coordinates.values(coordinates.free()):
        assert 0 < values["mu_s"] < values["mu_2"]
        assert values["I0"] > 0
        assert fixed.items() <= values.items()


@given(st.floats(0.05, 1), st.floats(0.01, 1), st.floats(0.01, 3))
def test_coordinates_invert(mu_s, rise, I0):
    coordinates, values = Coordinates.of(gf.MuI()), {"mu_s": mu_s, "mu_2": mu_s + rise, "I0": I0}
    assert coordinates.values(coordinates.free(values)) == pytest.approx(values)


@pytest.mark.parametrize(
    "values",
    [{"mu_s": -0.1}, {"mu_s": 0.6, "mu_2": 0.5}, {"I0": 0}, {"I0": float("nan")}, {"mu3": 1}],
)
def test_impossible_parameters_are_refused(values):
    with pytest.raises(gf.InputError):
        gf.MuI().given(values)
