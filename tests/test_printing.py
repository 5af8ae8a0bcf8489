"""A helper process shares the figures, and nothing depends on whether it does."""

import pytest
from matplotlib.figure import Figure

from grainflow.report import printing


@pytest.fixture(autouse=True)
def two_cores(draft_figures, monkeypatch):
    monkeypatch.setattr(printing, "process_cpu_count", lambda: 2)


def figures():
    made = {name: Figure((2, 2), layout="constrained") for name in "abcd"}
    for slope, figure in enumerate(made.values()):
        figure.subplots().plot([0, slope])
    return made


def pictures(folder):
    folder.mkdir()
    printing.save_figures(figures(), folder)
    assert len(list(folder.glob("*.pdf"))) == 4
    return {path.name: path.read_bytes() for path in folder.glob("*.png")}


def test_the_helper_draws_the_same_pictures(tmp_path, monkeypatch):
    alone, here, save = pictures(tmp_path / "alone"), [], printing._save
    monkeypatch.setattr(printing, "_save", lambda *job: here.append(save(*job)))
    with printing.helper_for_figures():
        assert pictures(tmp_path / "shared") == alone
        helper = printing._helper.get()
    assert len(here) < 4
    assert helper.poll() is not None


def test_a_helper_that_died_loses_no_figure(tmp_path):
    with printing.helper_for_figures():
        printing._helper.get().kill()
        assert len(pictures(tmp_path / "shared")) == 4


def test_its_failure_shows_the_cause(tmp_path):
    with printing.helper_for_figures(), pytest.raises(FileNotFoundError):
        printing.save_figures(figures(), tmp_path / "absent")
