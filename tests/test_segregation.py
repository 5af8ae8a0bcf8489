import itertools
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_bvp
from scipy.special import expit
from test_exports import INPUTS

import grainflow as gf
from grainflow.apparatus import Apparatus, Lid
from grainflow.apparatus.layers import UniformShear
from grainflow.segregation.classical import solve_classically
from grainflow.solvers.marching import centres, march

COLUMN = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5}
COLUMN |= {"shear_rate": 100, "grain_density": 1000, "packing": 0.55, "overburden": 53.955}
COLUMN |= {"model": "force"}
HEAP = {
    "d_large": 0.003,
    "height": 0.015,
    "feed_rate": 15e-4,
    "heap_length": 0.43,
    "model": "size-density",
}
LAYER = UniformShear(
    mixture=gf.Mixture(0.004, 0.002, 0.5, 1000),
    height=0.1,
    packing=0.55,
    apparatus=Apparatus(lid=Lid(53.955)),
    shear_rate=100,
)


def solve(**changes):
    return gf.segregate(**COLUMN | changes)


def published(folder, name):
    return pd.read_csv(folder / "segregation" / name, comment="#")


@pytest.mark.parametrize(
    ("ratio", "table"),
    [
        (1.5, (2.254, 0.493, 1.176, -0.410)),
        (2, (2.343, 0.625, 0.677, -0.565)),
        (3, (2.154, 0.588, 0.019, -0.680)),
    ],
)
def test_force_table_of_duan_2024(ratio, table):
    model = gf.ForceModel()
    assert [f(r) for r in (ratio, 1 / ratio) for f in (model.f_g, model.f_k)] == pytest.approx(
        table, abs=1e-3
    )


def test_simulated_forces_of_duan_2024(reference_data):
    forces = published(reference_data, "published/duan2024_fig1_force.csv").groupby("species")
    for index, (species, rows) in enumerate(forces):
        c = rows.c_i.values if species == "large" else 1 - rows.c_i.values
        assert (
            np.sqrt(
                np.mean((gf.ForceModel().forces(LAYER.local(c, 0.05))[index] - rows.F_hat) ** 2)
            )
            < 0.045
        )


@pytest.mark.slow
def test_heap_deposits_of_duan_2021(reference_data):
    errors = []
    deposits = published(reference_data, "published/duan2021_fig13_heap_dem.csv")
    for (size, density, feed), rows in deposits.groupby(["R_d", "R_rho", "c_feed"]):
        deposit = gf.segregate(
            **HEAP, d_small=0.003 / size, density_ratio=density, mean_large=feed
        ).deposit
        assert float(deposit.mean()) == pytest.approx(feed, abs=0.005)
        bins = deposit.coarsen(x=10).mean().values  # the simulations report twenty bins
        errors.append(
            np.sqrt(np.mean((bins[(20 * rows.x_over_L).astype(int)] - rows.c_large) ** 2))
        )
    assert len(errors) == 12
    assert np.mean(errors) < 0.07


@pytest.mark.parametrize(("solver", "tolerance"), [("classical", 1e-6), ("pinn", 1e-4)])
class TestSteadyProfiles:
    def test_logistic_front(self, solver, tolerance):
        c = solve(model="linear", solver=solver).c
        width = 0.042 * 0.003**2 / (0.26 * 0.002 * np.log(2))
        assert np.abs(c - expit((c.z - 0.05) / width)).max() < tolerance

    def test_force_model(self, solver, tolerance, reference_data):
        true = published(reference_data, "steady/force_model.csv").c_large
        assert np.abs(solve(solver=solver).c.values - true).max() < tolerance


def test_the_listing_as_written_from_public_parts(reference_data):
    """Its pressure grows with z, and its tanh holds the ratio of the grains' masses."""
    model = gf.ForceModel()

    def listing(at):
        up, down = model.excesses(at._replace(pressure_gradient=-at.pressure_gradient))
        return model.net_force(up, 8 * down, at.c) * model.mobility(at)

    upside_down = {"z": [0, 0.1], "shear_rate": [100, 100], "pressure": [53.955, 593.505]}
    c = solve(model=listing, shear_rate=None, profiles=upside_down).c.values
    assert (
        np.abs(c - published(reference_data, "steady/listing_as_written.csv").c_large).max() < 1e-6
    )


@pytest.mark.parametrize(
    "model",
    [gf.Trewhela(0.3744), gf.PressureCorrected(0.05, reference_pressure=100), gf.SizeDensity(0.2)],
)
def test_steady_solver_agrees_with_scipy(model):
    def slopes(z, state):
        at = LAYER.local(expit(state[0]), z)
        return [model.velocity(at) / (1 - at.c) / model.diffusivity(at), at.c]

    c = solve(model=model).c
    guess = [np.log(c / (1 - c)).clip(-20, 20), c.z / 2]
    other = solve_bvp(
        slopes,
        lambda a, b: [a[1], b[1] - 0.05],
        c.z.values,
        np.array(guess),
        tol=1e-5,
        max_nodes=50_000,
    )
    assert other.success
    assert np.abs(expit(other.sol(c.z)[0]) - c).max() < 1e-6


def test_closures_at_a_point_worked_by_hand():
    at = gf.Local(gf.Mixture(0.004, 0.002, 0.5, 1000), c=0.25, shear_rate=10.0, pressure=400.0)
    assert gf.Trewhela().velocity(at) == pytest.approx(
        0.75 * 0.7125 * 0.613125 / 406.65118 * 1.523925
    )
    assert gf.PressureCorrected(reference_pressure=100).velocity(at) == pytest.approx(
        0.00135164, rel=1e-5
    )
    assert gf.Linear().small_velocity(at) == pytest.approx(-gf.Linear().velocity(at) / 3)
    a, b = gf.SizeDensity.coefficients(2, 4)
    assert 1 + a / b == pytest.approx(0.35, abs=0.03)  # where segregation reverses


@given(
    st.floats(1.2, 3),
    st.floats(0.1, 0.9),
    st.floats(5, 200),
    st.sampled_from(["percolation", "force", "linear", "trewhela"]),
)
def test_large_grains_rise_and_keep_their_mean(ratio, mean, rate, model):
    c = solve(d_large=0.002 * ratio, mean_large=mean, shear_rate=rate, model=model).c.values
    assert 0 <= c[0] < c[-1] <= 1
    assert (np.diff(c) >= 0).all()
    assert np.trapezoid(c) / 1000 == pytest.approx(mean, abs=1e-5)


@pytest.mark.parametrize("until", [None, 50])
@pytest.mark.parametrize(
    "change", [{"d_large": 0.002, "mean_large": 0.3}, {"mean_large": 0}, {"mean_large": 1}]
)
def test_equal_grains_stay_mixed_and_pure_species_pure(change, until):
    result = solve(until=until, **change)
    assert result.c.values == pytest.approx(change["mean_large"], abs=1e-12)
    assert (result.degree, result.time) == (pytest.approx(0), None)


def test_transient_conserves_and_converges_at_second_order():
    def start(height):
        return 0.5 + 0.3 * np.cos(np.pi * height)

    runs = [
        march(LAYER, gf.ForceModel(), start, np.array([5.0]), cells)[0] for cells in (50, 100, 200)
    ]
    assert [run.mean() for run in runs] == pytest.approx([0.5] * 3, abs=1e-10)
    coarse, fine = (
        np.abs(a - b.reshape(-1, 2).mean(1)).mean() for a, b in itertools.pairwise(runs)
    )
    assert np.log2(coarse / fine) == pytest.approx(2, abs=0.15)
    assert np.abs(runs[2] - start(centres(200))).max() > 0.1


def test_pure_diffusion_follows_the_exact_solution():
    result = solve(d_large=0.002, until=100, initial=lambda z: 0.5 + 0.4 * np.cos(np.pi * z / 0.1))
    rate, c = 0.042 * 100 * 0.002**2 * (np.pi / 0.1) ** 2, result.c
    assert np.abs(c - 0.5 - 0.4 * np.exp(-rate * c.t) * np.cos(np.pi * c.z / 0.1)).max() < 1e-5
    assert result.time == pytest.approx(np.log(10) / (2 * rate), rel=0.01)


def test_bagnold_layer_settles_to_its_steady_state():
    slope = {"shear_rate": None, "slope": "25deg", "height": 0.03}
    assert np.abs(solve(**slope, until=1e5).profile - solve(**slope).c).max() < 1e-4


def test_transient_pinn():
    found = solve(until=30, solver="pinn").c
    assert np.abs(found - solve(until=30).c).max() < 5e-3
    assert 0 < found.min() < found.max() < 1


@pytest.mark.parametrize(("errors", "kept"), [([4, 1], 4), ([8, 3], 3), ([8, 12], 8)])
def test_a_transient_pinn_tries_again_and_keeps_the_best(errors, kept, monkeypatch):
    def tries(problem, *_):
        return ((solve_classically(problem) + error / 1000, []) for error in errors)

    monkeypatch.setattr("grainflow.segregation.training.solve_by_pinn", tries)
    assert solve(until=1, solver="pinn").checks[0].value == pytest.approx(kept / 1000)


@pytest.mark.slow
def test_published_recipe_trains_and_admits_an_early_stop():
    with pytest.raises(gf.ConvergenceError) as error:
        solve(recipe="paper", steps=30)
    history = pd.DataFrame(error.value.partial.history).filter(like="loss").dropna().sum(axis=1)
    assert len(history) == 30
    assert history.iloc[-10:].mean() < history.iloc[:10].mean() / 2


def measured(seed, **changes):
    c = solve(fix={"segregation": 1.3, "diffusion": 0.06}, **changes).c
    c = c[5::5, 10::20] if c.ndim == 2 else c[10::20]
    return (c + np.random.default_rng(seed).normal(0, 0.02, c.shape)).to_dataframe().reset_index()


def test_transient_profiles_give_both_coefficients():
    result = gf.fit_segregation(measured(0, until=60), **COLUMN)
    for name, true in ("segregation", 1.3), ("diffusion", 0.06):
        found = result.parameters[name]
        assert found.value == pytest.approx(true, rel=0.03)
        assert found.interval[0] < true < found.interval[1]
        assert found.verdict == "identified"


def flags(**changes):
    return [f"--{name.replace('_', '-')}={value}" for name, value in (COLUMN | changes).items()]


def test_steady_profiles_give_only_the_ratio(run):
    measured(1).to_csv("c.csv", index=False, sep=";", decimal=",")
    status, output, _ = run("segregate", *flags(), "--measured", "c.csv", "--out", "r")
    assert status == 0
    assert "only the ratio" in output
    assert gf.load("r").values == {"segregation/diffusion": pytest.approx(1.3 / 0.06, rel=0.05)}


def test_upside_down_profiles_identify_nothing():
    table = measured(2).assign(z=lambda table: 0.1 - table.z)
    assert not gf.fit_segregation(table, **COLUMN).sound


def test_command_writes_its_files(run, tmp_path):
    status, output, _ = run("segregate", *flags(), "--until", "20", "--out", "r")
    assert status == 0
    assert "tested for I = 0 to 0.4" in output
    profile, history = pd.read_csv("r/profile.csv"), xr.load_dataset("r/concentration.nc").c_large
    assert list(profile) == ["z", "c_large"]
    assert profile.c_large.values == pytest.approx(history.sel(t=20).values)
    record = json.loads((tmp_path / "r" / "result.json").read_text())
    assert record["degree_of_segregation"] == pytest.approx(4 * profile.c_large.var(), rel=0.02)
    assert str(gf.load("r")) in output


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"d_small": 0.005}, "Swap"),
        ({"mean_large": 1.2}, "from 0 to 1"),
        ({"shear_rate": 0}, "positive"),
        ({"shear_rate": None}, "only when sheared"),
        ({"overburden": -1}, "0 or more"),
        ({"d_large": 0.009}, "does not hold"),
        ({"d_large": 0.0021, "packing": 0.6}, "does not hold"),
        ({"grain_density": None}, "--grain-density"),
        ({"density_ratio": 2}, "size-density"),
        ({"shear_rate": None, "slope": "10deg"}, "only on slopes"),
        ({"model": "pressure-corrected"}, "reference_pressure"),
        ({"model": "linear", "height": 100}, "limit"),
    ],
)
def test_impossible_input(change, cause):
    with pytest.raises(gf.InputError, match=cause):
        solve(**change)


def test_binned_profiles_are_means_over_their_bins():
    column = {"d_large": "3mm", "d_small": "2mm", "height": 0.03, "shear_rate": 20}
    fit = partial(gf.fit_segregation, **column, mean_large=0.5, model="linear")
    table = pd.read_csv(INPUTS / "binned-profiles/profiles.csv")
    result = fit(table)
    assert result.values == pytest.approx({"segregation": 0.2, "diffusion": 0.05}, rel=0.03)
    ends = table.assign(z_low=table.z - 0.0025, z_high=table.z + 0.0025).drop(columns="z")
    assert fit(ends).values == pytest.approx(result.values)


def test_a_column_that_starts_upside_down_settles_once_it_has_turned():
    column = {"d_large": "3mm", "d_small": "1mm", "height": 0.04, "slope": "25deg"}
    steady = gf.segregate(**column, initial=INPUTS / "small-on-top/start.csv")
    c = gf.segregate(**column, initial=INPUTS / "small-on-top/start.csv", until=steady.time).c
    left = abs(c - steady.c).mean("z")
    assert left[-1] / left[0] == pytest.approx(0.1, abs=0.005)


def test_noise_in_a_measured_shear_rate_is_smoothed():
    column = {"d_large": "4mm", "d_small": "2mm", "height": 0.1, "mean_large": 0.5}
    noisy = gf.segregate(**column, profiles=INPUTS / "noisy-shear/shear.csv")
    assert abs(noisy.c - gf.segregate(**column, shear_rate=20).c).max() < 0.02
    z = np.linspace(0, 0.1, 26)
    bagnold, scatter = 20 * np.sqrt(1 - z / 0.1), np.random.default_rng(0).normal(1, 0.05, 26)
    clean, noisy = (
        gf.segregate(**column, profiles={"z": z, "shear_rate": bagnold * factor})
        for factor in (1, scatter)
    )
    assert abs(noisy.c - clean.c).max() < 0.05
    assert (len(clean.reading), len(noisy.reading)) == (0, 1)
