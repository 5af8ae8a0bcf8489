"""The main job, against the Basilisk simulation that ships with the package."""

import json
import os
import pickle
import re
import shutil
import subprocess
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import grainflow as gf
from grainflow.cli import main
from grainflow.data.observations import observations_of
from grainflow.report.fit import _figures
from grainflow.rheology.network.run import pose_problem
from grainflow.rheology.network.subsets import draw_by_shear
from grainflow.rheology.options import Options
from grainflow.rheology.stress.solve import solve_stress

pytestmark = pytest.mark.xdist_group("fit")  # so that its module fixtures run once


@pytest.fixture(scope="module")
def saved(demo_folder, tmp_path_factory, train_once):
    folder = tmp_path_factory.mktemp("fit")
    data = shutil.copy(demo_folder / "observed.nc", folder / "<i>&run.nc")
    truth, out = demo_folder / "truth.nc", folder / "out"
    arguments = "fit", data, "--fix", "I0=0.3", "--truth", truth, "--verify", "--out", out
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("grainflow.rheology.network.run.train", train_once)
        assert main(list(map(str, arguments))) == 0
    return folder / "out"


def test_every_figure_can_go_to_the_helper(saved):
    verified = xr.load_dataset(saved / "verification.nc")
    figures = dict(_figures(gf.load(saved), None, verified))
    assert figures.keys() == {path.stem for path in saved.glob("*.png")}
    assert all(map(pickle.dumps, figures.values()))


def test_parameters_and_pressure(saved):
    record = json.loads((saved / "result.json").read_text())
    for name, true, error, width in ("mu_s", 0.3, 0.01, 0.02), ("mu_2", 0.54, 0.02, 0.05):
        entry = record["parameters"][name]
        low, high = entry["interval"]
        assert entry["value"] == pytest.approx(true, rel=error)
        assert low < true < high < low + 2 * width * true
        assert entry["verdict"] == "identified"
    assert record["parameters"]["I0"] == {"value": 0.3, "interval": [0.3, 0.3], "verdict": "fixed"}
    assert record["errors"]["p_flowing"] < 0.02
    assert {"format_version", "settings", "seed", "versions", "input_hash"} <= record.keys()
    assert next(rival["law"] for rival in record["laws"] if not rival["consistent"]) == "constant"


def test_the_fitted_law_predicts_the_run_out(saved):
    verified = xr.load_dataset(saved / "verification.nc")
    predicted, observed = verified.predicted_run_out.values, verified.observed_run_out.values
    assert predicted[-1] == pytest.approx(observed[-1], rel=0.1)  # its front rides on air
    assert observed[-1] > 1
    assert "run-out" in (saved / "report.html").read_text(encoding="utf-8")


def test_what_a_referee_asks_for(saved):
    result, law = gf.load(saved), gf.MuI(0.3, 0.54, 0.3)
    points = pd.read_csv(saved / "points.csv")
    assert len(points) > 5
    assert (abs(points.mu - law(points.I.values)) < 3 * points.error).all()
    assert (points.error < 0.03 * points.mu).all()
    varied = result.fixed_I0.swap_dims(point="I0")
    assert float(varied.mu_2.interp(I0=0.3)) == pytest.approx(result.values["mu_2"], rel=0.01)
    assert (np.diff(varied.mu_2) > 0).all()
    shown = result.profiles
    fitted = result.evaluate(shown.x.values, shown.y.values, shown.t.values)
    np.testing.assert_allclose([shown.u, shown.u_fit], [fitted["u"]] * 2, atol=0.05)
    methods = (saved / "methods.txt").read_text(encoding="utf-8")
    assert f"μs = {result.rows()[0][1]} (" in methods and "Nature 441" in methods
    assert "side walls" not in methods.lower() and "Kanade" not in methods


def test_a_fit_is_a_flow(saved, demo_folder):
    truth = xr.load_dataset(demo_folder / "truth.nc").interp(x=0.8, y=0.3, t=1.5)
    state = gf.load(saved).flow.at(0.8, [0.3, 0.99], 1.5)
    assert state.grains.tolist() == [True, False]
    assert state.p[0] == pytest.approx(truth.p.item(), rel=0.02)


def test_a_result_keeps_the_constants_that_made_it(saved):
    stored = json.loads((saved / "result.json").read_text())["tuning"]
    assert stored == json.loads(json.dumps(asdict(gf.Tuning())))


@pytest.mark.slow
def test_sensors_alone_set_the_level_of_the_pressure(collapse, demo_folder):
    """In a window that shows no free surface."""
    truth = xr.load_dataset(demo_folder / "truth.nc")
    window = {"x": slice(0, 1.0), "y": slice(0, 0.33), "t": slice(0, 2.5)}
    flow, truth = collapse[["u", "v"]].sel(window), truth.sel(window)
    read = truth.p.isel(y=[1, -2], x=slice(2, None, 5)).to_dataframe().dropna().reset_index()
    sensors = {f"sensor_{name}": ("sensor_point", read[name].values) for name in "xytp"}
    with pytest.raises(gf.InputError, match="--sensors"):
        gf.fit(flow, gf.MuI(I0=0.3))
    result = gf.fit(flow.assign(sensors), gf.MuI(I0=0.3))
    assert abs(result.fields.p / truth.p - 1).where(truth.flowing == 1).median() < 0.03
    low, high = result.parameters["mu_s"].interval
    assert low < 0.3 < high


def test_the_error_budget_adds_up_to_the_intervals(saved):
    record = json.loads((saved / "result.json").read_text())
    budget, page = record["error_budget"], (saved / "report.html").read_text(encoding="utf-8")
    shares = [part["share"] for part in budget]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=1e-3)
    for name in "mu_s", "mu_2":
        low = record["parameters"][name]["value"] - record["parameters"][name]["interval"][0]
        parts = [part["parameters"][name] for part in budget]
        assert np.linalg.norm(parts) == pytest.approx(low, rel=1e-2)
    assert "Error budget" in page
    summary = str(gf.load(saved))
    assert "no side walls" in summary
    assert "no creep" in summary
    assert "Corrected" not in summary


def test_the_pressure_is_positive_and_within_its_deviation(saved, demo_folder):
    fields, truth = xr.load_dataset(saved / "fields.nc"), xr.load_dataset(demo_folder / "truth.nc")
    flowing = (fields.flowing == 1) & np.isfinite(truth.p)
    assert fields.p.min() >= 0
    assert (abs(fields.p - truth.p) < 2 * fields.p_sd).where(flowing).mean() > 0.9
    relative = fields.p_sd / fields.p
    assert relative.where(flowing).median() < 0.04 < relative.where(~flowing).median()


def test_fields_cover_the_grains_and_reload(saved, collapse, demo_folder):
    fields, truth = xr.load_dataset(saved / "fields.nc"), xr.load_dataset(demo_folder / "truth.nc")
    grains = np.isfinite(collapse.u)
    assert all(np.isfinite(field.values[grains]).all() for field in fields.values())
    nearly_all, at_the_tip = np.nanpercentile(abs(fields.u - collapse.u), [99.9, 100])
    assert nearly_all < 0.02 and at_the_tip < 0.1
    assert (fields.flowing == truth.flowing).values[grains].mean() > 0.95
    result = gf.load(saved)
    xr.testing.assert_allclose(result.fields, fields)
    between = result.evaluate(x=0.8, y=[0.3, 0.4], t=1.525)["p"]
    assert between == pytest.approx(truth.p.interp(x=0.8, y=[0.3, 0.4], t=1.525).values, rel=0.02)


def test_a_resting_base_carries_the_grains_above_it(saved, collapse):
    """The wall is frictionless, so the base alone bears the weight and stops the fall."""
    braking = float(collapse.v.mean(("x", "y"))[-10:].differentiate("t").mean())
    on = np.isclose(collapse.surface_t, 5)
    x, level = np.linspace(0, 3, 600), 0.1
    depth = np.interp(x, collapse.surface_x[on], collapse.surface_y[on]) - level
    base = gf.load(saved).evaluate(x[depth > 0], level, 5)
    assert np.sum(base["p"] + base["tau_xx"]) == pytest.approx(
        (1 + braking) * depth[depth > 0].sum(), rel=0.02
    )


def test_a_finely_drawn_surface_does_not_move_the_law(saved, collapse):
    result, surface = gf.load(saved), collapse[[f"surface_{name}" for name in "txyp"]]
    (along,) = surface.dims
    starts = np.flatnonzero(np.diff(surface.surface_t) == 0)
    finer = surface.interp({along: np.add.outer(starts, np.arange(6) / 6).ravel()}).drop_vars(along)
    flow = gf.prepare(collapse.drop_dims(along).assign(finer))
    problem = pose_problem(flow, gf.MuI(I0=0.3), Options())
    held = result.runs[0].reconstruction
    start = result.values | {"wall_friction": 0.0, "surface_offset": 0.0}
    solved = solve_stress(problem, held.network, held.scaling, start)
    assert solved.values["mu_2"] == pytest.approx(result.values["mu_2"], rel=0.003)


@pytest.mark.slow
def test_an_interrupted_fit_resumes_to_the_same_result(saved, collapse, tmp_path):
    def interrupt(progress):
        if progress.step == 2000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gf.fit(collapse, gf.MuI(I0=0.3), checkpoints=tmp_path, watch=interrupt)
    with pytest.raises(gf.InputError, match="other data or settings"):
        gf.fit(collapse, gf.MuI(I0=0.3), checkpoints=tmp_path, seed=1)
    steps = []
    result = gf.fit(
        collapse, gf.MuI(I0=0.3), checkpoints=tmp_path, watch=lambda at: steps.append(at.step)
    )
    assert steps[0] == 2000 + gf.Tuning().network.round_steps
    assert result.parameters == gf.load(saved).parameters


@pytest.mark.slow
def test_scattered_points_in_si_units_with_an_uncertain_grain_size(saved, collapse):
    length, time = 0.1, (0.1 / 9.81) ** 0.5
    table = (
        collapse[["u", "v"]].to_dataframe().dropna().reset_index().sample(frac=0.9, random_state=0)
    )
    flow = gf.scattered(
        *(
            table[["x", "y", "t", "u", "v"]] * [length, length, time, length / time, length / time]
        ).values.T,
        surface={
            "x": collapse.surface_x * length,
            "y": collapse.surface_y * length,
            "t": collapse.surface_t * time,
        },
        grain_diameter=length / 30,
        density=1500,
        gravity=9.81,
    )
    result, exact = (
        gf.fit(flow, gf.MuI(I0=0.3), uncertainty={"grain_diameter": "10%"}),
        gf.load(saved),
    )
    assert result.values == pytest.approx(exact.values, rel=0.01)
    assert result.budget[0].source == "grain_diameter"
    assert "tilt 0.2 degrees" in str(result)
    pressure = result.evaluate(0.08, 0.03, 1.5 * time)["p"]
    assert pressure == pytest.approx(
        1500 * 9.81 * length * exact.evaluate(0.8, 0.3, 1.5)["p"], rel=0.01
    )
    # With I0 given, an error in d scales I, and mu_2 - mu_s by somewhat less.
    assert 0.025 < np.ptp(result.parameters["mu_2"].interval) / 2 < 0.06
    gf.save(result, saved.parent / "scattered")
    assert gf.load(saved.parent / "scattered").fields.p.dims == ("point",)


@pytest.mark.slow
def test_a_fit_that_does_not_converge_gives_no_numbers(run, demo_folder, tmp_path):
    options = "--recipe", "paper", "--epochs", 2, "--points", 2000, "--fix", "I0=0.3"
    status, output, errors = run("fit", demo_folder / "observed.nc", *options, "--out", "r")
    assert (status, output) == (3, "")
    assert "did not converge" in errors
    record = json.loads((tmp_path / "r" / "result.json").read_text())
    assert record["parameters"]["mu_s"]["value"] is None
    assert not (tmp_path / "r" / "fields.nc").exists()


def test_subsets_favour_the_shear(collapse, demo_folder):
    observations = observations_of(gf.prepare(collapse))
    flowing = xr.load_dataset(demo_folder / "truth.nc").flowing.values
    subset = draw_by_shear(observations, 3000, seed=0)
    assert len(np.unique(subset.points, axis=1).T) == 3000
    assert (
        flowing[observations.region.cell_of(subset.points)].mean()
        > 0.97
        > 0.75
        > flowing[observations.region.inside].mean()
    )


def test_segregation_takes_the_fitted_rheology(saved):
    layer = {
        "d_large": 0.004,
        "d_small": 0.002,
        "height": 0.05,
        "mean_large": 0.5,
        "slope": "20deg",
    }
    inertial = gf.segregate(rheology=saved, **layer).settings["inertial"]
    assert gf.MuI(0.3, 0.54, 0.3)(inertial) == pytest.approx(np.tan(np.radians(20)), rel=0.01)


def test_report_in_a_browser(saved, tmp_path):
    page = (saved / "report.html").read_text(encoding="utf-8")
    assert "<i>" not in page
    assert "&lt;i&gt;&amp;run.nc" in page
    assert not re.search(r"(src|href)=\"(?!data:)", page)
    assert {path.name for path in saved.glob("*.pdf")} == {
        "budget.pdf",
        "curve.pdf",
        "fixed_I0.pdf",
        "velocities.pdf",
        "pressure.pdf",
        "training.pdf",
        "outlines.pdf",
    }
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    probe = """<script>
    const painted = () => document.querySelector("canvas").toDataURL(), before = painted();
    slider.value = slider.max; slider.dispatchEvent(new Event("input"));
    document.title = `${maps.length} maps, ${before === painted() ? "still" : "moved"}`;
    </script></body>"""
    (tmp_path / "page.html").write_text(page.replace("</body>", probe), encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = subprocess.run(
        [browser, *flags, "--dump-dom", tmp_path / "page.html"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "<title>4 maps, moved</title>" in shown.stdout
    assert re.search(r"<output[^>]*>t = 5\b", shown.stdout)
