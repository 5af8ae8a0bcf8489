"""The manual's examples run, and its links and flags exist."""

import re
import shutil
from pathlib import Path

import pytest

import grainflow as gf
from grainflow.store.case import read_case
from grainflow.study.plan import jobs_in

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    )


@pytest.mark.parametrize(("page", "printed"), [("fit", "mu_s  0.30"), ("segregation", "0.260")])
def test_python_examples(page, printed, demo_folder, tmp_path, monkeypatch, capsys):
    shutil.copytree(demo_folder, tmp_path / "collapse")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(f"docs/{page}.md", "python")), {"__name__": __name__})
    assert printed in capsys.readouterr().out


def test_case_file_and_studies(tmp_path):
    (tmp_path / "a.toml").write_text(blocks("docs/experiments.md", "toml")[0])
    assert read_case(tmp_path / "a.toml")["fix"] == ["I0=0.279"]
    (tmp_path / "b.toml").write_text(blocks("docs/studies.md", "toml")[0])
    studies = [tmp_path / "b.toml", *ROOT.glob("examples/studies/*.toml")]
    assert [len(jobs_in(path)) > 1 for path in studies] == [True] * 4


def test_links_and_flags_exist(run):
    commands = "demo", "fit", "fit-points", "inspect", "convert", "segregate", "simulate", "study"
    known = set(re.findall(r"--[\w-]+", "".join(run(command, "--help")[1] for command in commands)))
    known |= {"--help", "--basilisk"}  # the second is a benchmark's
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"(?<![\w-])--[a-zA-Z][\w-]+", text)) <= known, page
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in gf.__all__ if not re.search(rf"`{name}\b", reference)] == []
