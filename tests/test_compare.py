"""Comparisons of curves that are known to agree or to differ."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import grainflow as gf

STORED = Path(__file__).parent / "stored"
BEADS = gf.MuI(0.38, 0.64, 0.28)


def measured(law=BEADS, seed=0, span=(0.005, 1.0)):
    inertial = np.geomspace(*span, 30)
    return gf.fit_points(inertial, law(inertial) + np.random.default_rng(seed).normal(0, 0.002, 30))


def test_repeats_of_one_material_pass_their_errors_one_time_in_twenty():
    fits = [fit for seed in range(24) if (fit := measured(seed=seed)).sound]
    pairs = [*gf.compare(*fits[:12]).differences, *gf.compare(*fits[12:]).differences]
    beyond = np.mean([abs(one.gap.mu) > one.gap.half_width for one in pairs])
    assert 0.005 < beyond < 0.1
    assert "agree within their errors" in str(next(one for one in pairs if not one.ranges))


def test_curves_that_cross_differ_on_both_sides_and_not_between():
    other = gf.MuI(0.36, 0.70, 0.28)  # equal where I / (I + I0) = 1 / 4
    (found,) = gf.compare(measured(), measured(other, 1), labels=["glass", "sand"]).differences
    (_, below), (above, _) = found.ranges
    assert below < 0.28 / 3 < above < 1.5 * below
    true = other(found.gap.I.values) - BEADS(found.gap.I.values)
    assert found.gap.mu.values == pytest.approx(true, abs=0.004)
    said = re.search(r"sand is up to (.*)% lower .* up to (.*)% higher", str(found)).groups()
    ends = np.array([0.005, 1.0])
    assert np.array(said, float) == pytest.approx(100 * abs(other(ends) / BEADS(ends) - 1), abs=0.4)


def test_an_extrapolation_is_not_compared():
    slow, fast = measured(span=(0.005, 0.2)), measured(gf.MuI(0.5, 0.9, 0.28), 1, (0.25, 1.5))
    (found,) = gf.compare(slow, fast).differences
    assert not found.ranges
    assert "share no range of I" in str(found)


@pytest.mark.print_quality
def test_the_command_compares_stored_results_and_keeps_labels_as_text(run, tmp_path):
    folders = STORED / "1" / "fit", STORED / "1" / "points"
    labels = "--label", "=1+1", "--label", r"_$\bad$"
    status, output, _ = run("compare", *folders, *labels)
    assert status == 0
    assert output.startswith(r"=1+1 and _$\bad$ differ")
    table = pd.read_csv(tmp_path / "comparison" / "comparison.csv")
    assert table.result.unique().tolist() == ["'=1+1", r"_$\bad$"]
    assert table.mu[:302].values == pytest.approx(gf.load(folders[0]).curve.mu.values)
    with Image.open(tmp_path / "comparison" / "comparison.png") as picture:
        assert picture.info["dpi"][0] == pytest.approx(300, abs=0.1)
    pdf = (tmp_path / "comparison" / "comparison.pdf").read_bytes()
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)
    assert "--overwrite" in run("compare", *folders)[2]


def test_folders_of_one_name_are_told_apart_by_their_paths():
    first, second = gf.compare(STORED / "1" / "fit", STORED / "2" / "fit" / "result.json").results
    assert (first[-5:], second[-5:]) == ("1/fit", "2/fit")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1/fit"], "2 to 12 results"),
        (["1/fit", "1/column"], "column is no fitted rheology"),
        (["1/fit", "1/absent"], "no readable result.json"),
        (["1/fit", "1/fit"], "label of its own"),
    ],
)
def test_what_cannot_be_compared(run, tmp_path, arguments, message):
    status, _, errors = run("compare", *(STORED / name for name in arguments))
    assert status == 2
    assert message in errors
    assert not list(tmp_path.iterdir())


def test_a_fit_that_failed_a_check_is_refused():
    inertial = np.geomspace(0.005, 1, 30)
    with pytest.raises(gf.InputError, match="result 2 failed its check"):
        gf.compare(measured(), gf.fit_points(inertial, BEADS(inertial), gf.ConstantFriction()))
