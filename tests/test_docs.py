"""The manual's examples run, and its links and flags exist."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import grainflow as gf
from grainflow.study.plan import jobs_in

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def desk(demo_folder, tmp_path, monkeypatch):
    """A folder with the collapse that the pages speak of."""
    shutil.copytree(demo_folder, tmp_path / "collapse")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def measurements(desk, collapse):
    """The other inputs that they name. The frames are of that collapse, 45 mm high."""
    (desk / "frames").mkdir()
    metres, speed = 0.045, (9.81 * 0.045) ** 0.5
    frames = collapse[["u", "v"]].interp(t=np.arange(0.1, 3, 0.005 * speed / metres))
    for number, (_, frame) in enumerate(frames.groupby("t")):
        table = frame.to_dataframe().reset_index()[["x", "y", "u", "v"]]
        table = table * [metres, -metres, speed, -speed]
        headings = ["x [m]", "y [m]", "u [m/s]", "v [m/s]"]
        table.to_csv(desk / "frames" / f"{number}.csv", header=headings, index=False)
    (desk / "run7.toml").write_text(blocks("docs/vectors.md", "toml")[0])
    shutil.copy(ROOT / "examples" / "particle-collapse" / "shear.csv", desk)
    column = {"d_large": 0.004, "d_small": 0.002, "height": 0.1, "mean_large": 0.5}
    gf.segregate(**column, shear_rate=100).c[::20].to_series().to_csv(desk / "profiles.csv")


def slow(*arguments):
    return pytest.param(*arguments, marks=pytest.mark.slow)


def shared(*arguments):
    return pytest.param(*arguments, marks=pytest.mark.xdist_group("fit"))


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        slow("docs/fit.md", "mu_s  0.30"),
        ("docs/segregation.md", "Degree of segregation: 0.47"),
        ("docs/concentration.md", "0.260"),
        ("docs/simulate.md", "100 frames"),
    ],
)
def test_python_examples(page, printed, desk, capsys, trained_once):
    exec("\n".join(blocks(page, "python")), {"__name__": __name__})
    assert printed in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [shared("fit"), slow("vectors"), slow("segregation"), slow("simulate")]
)
def test_commands(page, measurements, run, trained_once):
    """All but those with a placeholder, and the one that needs a particle simulation."""
    lines = "".join(blocks(f"docs/{page}.md", "sh")).replace("\\\n", "").splitlines()
    commands = [line.split() for line in lines if "..." not in line and ".dump" not in line]
    assert len(commands) >= 2
    if page == "simulate":  # which makes its own
        shutil.rmtree("collapse")
    for program, *arguments in commands:
        status, output, errors = run(*arguments, "--overwrite")
        assert (program, status, errors) == ("grainflow", 0, "")
        assert "Failed check" not in output


def test_each_apparatus(desk, run, capsys):
    shutil.copytree(ROOT / "examples" / "layers", desk, dirs_exist_ok=True)
    assert blocks("docs/apparatus.md", "toml") == [(desk / "series.toml").read_text()]
    lines = "".join(blocks("docs/apparatus.md", "sh")).replace("\\\n", "").splitlines()
    assert [run(*line.split()[1:])[0] for line in lines if "..." not in line] == [0] * 6
    for name in "heap", "cell", "ring", "series":
        assert gf.load(name).values["mu_s"] == pytest.approx(0.382, rel=0.01)
    assert gf.load("creep").values["A"] == pytest.approx(0.48, rel=0.1)
    exec(*blocks("docs/apparatus.md", "python"), {})
    assert "Identified: mu_s" in capsys.readouterr().out


@pytest.mark.slow
def test_from_the_film_to_the_report(desk, demo_folder, run, trained_once):
    """The README's route, against the same spheres in plane shear."""
    shutil.copy(demo_folder / "film" / "film.mp4", desk)
    for line in "".join(blocks("docs/experiments.md", "sh")).replace("\\\n", "").splitlines():
        assert run(*line.split()[1:])[0] == 0
    scope = {}
    exec("\n".join(blocks("README.md", "python")), scope)
    assert "rendered from a particle simulation" in run("demo", "--film")[1]
    result, shear = gf.load("result"), pd.read_csv(demo_folder / "film" / "shear.csv")
    assert scope["result"].values == pytest.approx(result.values)
    shear = shear.query("0.03 <= I <= 0.3")
    curve = result.curve.interp(I=shear.I)
    assert curve.mu.values == pytest.approx(shear.mu.values, rel=0.06)
    assert ((curve.low.values < shear.mu) & (shear.mu < curve.high.values)).all()
    assert ((curve.high - curve.low) / 2 / curve.mu).max() < 0.12
    assert result.runs[0].pictures.std() > 20
    page = (desk / "result" / "report.html").read_text(encoding="utf-8")
    assert 'picture_edges": [' in page and "Kanade" in page


@pytest.mark.xdist_group("fit")
def test_the_demo(run, trained_once):
    assert "True values: mu_s 0.3," in run("demo")[1]


def test_studies_are_valid(tmp_path):
    (tmp_path / "a.toml").write_text(blocks("docs/studies.md", "toml")[0])
    studies = [tmp_path / "a.toml", *ROOT.glob("examples/studies/*.toml")]
    assert [len(jobs_in(path)) > 1 for path in studies] == [True] * 4


def test_links_and_flags_exist(run):
    commands = "demo", "fit", "fit-points", "compare", "inspect", "convert", "segregate"
    commands += "concentration", "simulate", "study"
    known = set(re.findall(r"--[\w-]+", "".join(run(command, "--help")[1] for command in commands)))
    known |= {"--help", "--basilisk"}  # the second is a benchmark's
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"(?<![\w-])--[a-zA-Z][\w-]+", text)) <= known, page
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)


def test_the_method_points_at_code_that_exists():
    rows = re.findall(r"\| `(\S+\.py)` \| (.*)", (ROOT / "docs" / "method.md").read_text("utf-8"))
    assert len(rows) > 15
    for file, names in rows:
        code = (Path(gf.__file__).parent / file).read_text(encoding="utf-8")
        for name in re.findall(r"`(\w+)`", names):
            assert re.search(rf"(def|class) {name}\b", code), (file, name)


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in gf.__all__ if not re.search(rf"`{name}\b", reference)] == []
