"""Any number of sizes, chutes, the default closure, bands, samples and searches."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import fsolve
from scipy.special import softmax

import grainflow as gf
from grainflow.physics.closures import Pairwise
from grainflow.segregation.measures import relative_deviations
from grainflow.tuning import TUNING

SPHERES = Path(__file__).parents[1] / "benchmarks" / "spheres"
THREE = {"sizes": "1mm,2mm,3mm", "fractions": "0.2,0.5,0.3"}
TWO = {"d_large": 0.003, "d_small": 0.0015, "mean_large": 0.4}
COLUMN, HEAP = {"height": 0.02, "shear_rate": 20}, {"feed_rate": 15e-4, "heap_length": 0.43}


class Stokes(Pairwise):
    """Each size has a velocity of its own, v_i = 0.2 d_i shear rate."""

    def pair(self, larger, smaller):
        return 0.2 * (larger - smaller)


@pytest.mark.parametrize(
    ("solver", "until"),
    [("classical", None), ("classical", 300), pytest.param("pinn", None, marks=pytest.mark.slow)],
)
def test_several_sizes_reach_the_exact_steady_state(solver, until, monkeypatch):
    """c_i is proportional to a_i exp(v_i z / D) (Gray & Ancey 2011)."""
    monkeypatch.setitem(vars(TUNING.segregation_networks), "steady_rounds", (4, 15))  # for time
    sizes, fractions, z = np.array([1, 2, 3]) / 1000, [0.2, 0.5, 0.3], np.linspace(0, 0.02, 1001)

    def exact(logs):
        return softmax(
            np.append(0, logs)[:, None] + np.outer(0.2 * sizes, z) / 0.042 / 0.0021**2, 0
        )

    logs = fsolve(lambda logs: np.trapezoid(exact(logs))[1:] / 1000 - fractions[1:], [-5, -15])
    model = Stokes(diffusion_at="mean")
    found = gf.segregate(**THREE, **COLUMN, model=model, solver=solver, until=until).profile
    assert np.abs(found.values - exact(logs)).max() < 1e-4


@pytest.mark.parametrize("model", ["linear", "percolation"])
@pytest.mark.parametrize("flow", [COLUMN, HEAP])
def test_a_class_that_is_split_in_two_changes_nothing(model, flow):
    split = gf.segregate(
        sizes=[0.0015, 0.003, 0.003], fractions=[0.6, 0.3, 0.1], model=model, **flow
    )
    whole = gf.segregate(**TWO, model=model, **flow)
    assert np.abs(split.outcome[1:].sum("size") - whole.outcome).max() < 1e-4
    assert np.abs(split.outcome[1] - 3 * split.outcome[2]).max() < 1e-4


@settings(max_examples=8)
@given(st.lists(st.tuples(st.floats(1, 3), st.integers(0, 50)), min_size=3, max_size=6))
def test_every_size_keeps_its_mean_and_the_grains_coarsen_upward(classes):
    sizes, amounts = np.transpose(sorted([*classes, (1.0, 1)]))
    c = gf.segregate(sizes=sizes / 1000, fractions=amounts / amounts.sum(), **COLUMN).c
    assert c.min() >= 0 and np.allclose(c.sum("size"), 1)
    assert np.trapezoid(c) / 1000 == pytest.approx(amounts / amounts.sum(), abs=1e-5)
    assert np.diff(sizes @ c.values).min() > -1e-12


def test_shocks_along_a_chute_are_where_gray_and_thornton_put_them():
    """The flux below z goes as z^2, and each shock passes an equal share of it in each metre."""
    drift, large = 0.26 * 0.0015 * np.log(2), 0.4
    complete = 0.02**2 / 2 / drift
    result = gf.segregate(
        **TWO, **COLUMN, model="linear", fix={"diffusion": 1e-7}, length=1.25 * complete
    )
    half, after = result.c.sel(x=complete / 2, method="nearest"), result.c[-1]
    shocks = [np.interp(level, c, c.z) for c, level in ((half, 0.2), (half, 0.7), (after, 0.5))]
    exact = 0.02 * np.sqrt([(1 - large) / 2, 1 - large / 2, 1 - large])
    assert shocks == pytest.approx(exact, rel=0.01)
    assert result.degree == pytest.approx(1, abs=0.02) and result.deposit is None


def test_the_default_follows_a_chute_that_set_no_coefficient():
    case = tomllib.loads((SPHERES / "cases.toml").read_text(encoding="utf-8"))["chute"]["chute-i"]
    table = pd.read_csv(SPHERES / "chute-i.csv", comment="#")
    result = gf.segregate(
        d_small=0.0015,
        d_large=0.0015 * case["ratio"],
        mean_large=case["large"],
        slope=f"{case['slope']}deg",
        height=table.z_high.max(),
        until=table.t.max(),
    )
    measured = table.c_large.values.reshape(-1, 10)
    binned = result.c.interp(t=np.unique(table.t)).values[:, 1:].reshape(len(measured), 10, -1)
    degree = measured[-1].var() / (case["large"] * (1 - case["large"]))
    assert "tuned" not in case and np.sqrt(np.mean((binned.mean(2) - measured) ** 2)) < 0.1
    assert result.band.degree[0] < degree < result.band.degree[1]


def test_a_faster_feed_deepens_the_layer_and_segregates_less():
    slow, fast = (gf.segregate(**TWO, **HEAP | {"feed_rate": q}) for q in (1e-3, 128e-3))
    assert fast.settings["height"] / slow.settings["height"] == pytest.approx(4)
    assert fast.degree < slow.degree / 2


def test_a_model_is_the_same_by_name_and_as_an_object():
    named, made, stated = (
        gf.segregate(**TWO, **HEAP, model=model).degree
        for model in ("linear", gf.Linear(), gf.Linear(diffusion=0.042))
    )
    assert named == made != stated
    law, slope = gf.MuI(0.3, 0.6, 0.3), {"height": 0.03, "slope": "25deg"}
    own = gf.segregate(**TWO, **slope, model=gf.ForceModel(law=law)).settings["inertial"]
    assert law(own) == pytest.approx(np.tan(np.radians(25)), rel=1e-4)


def test_nearly_like_grains_stay_mixed_and_ranges_are_named():
    alike = {"d_large": 0.002, "d_small": 0.002, "mean_large": 0.5, "height": 0.1, "shear_rate": 20}
    assert gf.segregate(**alike, density_ratio=1.001).degree < 1e-3
    assert "density ratio = 0.5" in str(gf.segregate(**alike, density_ratio=0.5))
    notes = gf.segregate(**alike | {"d_large": 0.008}, model="linear").notes
    assert "size ratio = 4" in notes[0] and "depth/d" in notes[1]


@pytest.mark.slow
def test_the_pinn_solves_a_slope_at_a_ratio_of_three():
    slope = {
        "d_large": 0.003,
        "d_small": 0.001,
        "mean_large": 0.5,
        "height": 0.04,
        "slope": "25deg",
    }
    assert gf.segregate(**slope, model="force", solver="pinn").checks[0].value < 2e-3


def test_chance_alone_gives_the_deviation_of_drawn_samples():
    sizes, shares, sample = np.array([1, 2, 3]) / 1000, np.array([0.2, 0.5, 0.3]), 3e-6
    volumes = np.pi / 6 * sizes**3
    drawn = np.random.default_rng(0).poisson(shares * sample / volumes, (20_000, 3)) * volumes
    drawn /= drawn.sum(1, keepdims=True)
    found = relative_deviations(np.outer(shares, [1, 1]), None, sizes, sample)
    assert found == pytest.approx(drawn.std(0) / shares, rel=0.02)


def test_larger_samples_hide_the_layers():
    column = TWO | COLUMN | {"mean_large": 0.5, "grain_density": 2500, "packing": 0.6}
    small, large, same = (gf.segregate(**column, sample_size=s) for s in ("0.2mL", "8mL", "12g"))
    assert large.rsd == pytest.approx(same.rsd) and large.rsd < 0.8 * small.rsd
    assert small.rsd == pytest.approx(small.degree**0.5, rel=0.1)


def test_a_search_ends_at_the_limit_or_says_that_it_cannot():
    column = {"d_small": 0.001, "mean_large": 0.5, "sample_size": "1mL"} | COLUMN
    found = gf.segregate(**column, rsd_limit="20%", vary="d_large=1.01mm:2mm")
    ((least, most),) = found.settings["within_limit"]
    assert least == 0.00101 and 0.195 < gf.segregate(**column, d_large=most).rsd <= 0.2
    assert "No --d-large" in str(
        gf.segregate(**column, rsd_limit="1%", vary={"d_large": (0.0015, 0.002)})
    )


@pytest.mark.parametrize(
    "table",
    [
        "Sieve [mm];Retained [g]\n4;0\n2;30,0\n1;50,0\nPan;20,0\n",
        "aperture [um],passing [%]\n1000,20\n2000,70\n4000,100\n",
        "size [mm],fraction\n0.707107,0.2\n2.828427,0.3\n1.414214,0.5\n",
    ],
)
def test_a_sieve_analysis_gives_a_column_for_each_class(run, table):
    Path("sieves.csv").write_text(table)
    flags = "--sieve", "sieves.csv", "--height", 0.03, "--slope", "25deg", "--sample-size", "1mL"
    status, output, _ = run("segregate", *flags, "--out", "r")
    profile, result = pd.read_csv("r/profile.csv"), gf.load("r")
    assert (status, list(profile)) == (0, ["z", "c_1", "c_2", "c_3"]) and str(result) in output
    assert profile.mean()[1:].values == pytest.approx([0.2, 0.5, 0.3], abs=1e-3)
    assert result.c.diameter.values == pytest.approx(np.array([1, 2, 4]) / 1000 / 2**0.5)
    band = pd.read_csv("r/band.csv")
    assert ((band.c_2_low <= profile.c_2 + 1e-9) & (profile.c_2 <= band.c_2_high + 1e-9)).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"fractions": "0.2,0.5,0.2"}, "add up to 0.9"),
        ({"fractions": "0,2,0,5,0,3"}, "fraction from 0 to 1"),
        ({"fractions": "0.5,0.5"}, "one for each"),
        ({"fractions": None}, "needs --fractions"),
        ({"sizes": "3mm,2mm,1mm"}, "smallest first"),
        ({"sizes": "1,2,3mm"}, "unit on only some"),
        ({"d_large": 0.003}, "Leave out --d-large"),
        ({"model": "force"}, "for two sizes"),
        ({"solver": "pinn", "until": 1}, "--solver classical"),
        ({"sample_size": "5"}, "with its unit"),
        ({"sample_size": "5g"}, "--grain-density"),
        ({"rsd_limit": "5%"}, "Give all three"),
        ({"turns": 3}, "--flow of a drum"),
        ({"length": 1, "until": 1}, "steady chute"),
    ],
)
def test_refusals(change, words):
    with pytest.raises(gf.InputError, match=words):
        gf.segregate(**THREE | COLUMN | change)
