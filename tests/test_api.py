"""What an editor, and a reader of docs/api.md, are told about the library."""

import inspect
import json
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pytest

import grainflow as gf
from grainflow import keywords
from grainflow.data.conditions import Conditions
from grainflow.rheology.options import Options
from grainflow.segregation.settings import SegregationSettings
from grainflow.simulation.settings import SimulationSettings

ROOT = Path(__file__).parents[1]


def test_every_keyword_in_the_reference_exists():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    calls = re.findall(r"^\| `(\w+)\((.*?)\)`", reference, re.MULTILINE)
    calls = [(name, listed) for name, listed in calls if name in gf.__all__]
    assert len(calls) > 15
    for name, listed in calls:
        taken = inspect.signature(getattr(gf, name)).parameters.keys()
        written = set(re.findall(r"(?:^|, )\**(\w+)", re.sub(r"\(.*?\)", "", listed)))
        if name == "simulate":
            written -= keywords.SimulationKeywords.__annotations__.keys()
        assert written <= taken, name


@pytest.mark.parametrize(
    ("typed", "groups"),
    [
        (keywords.ConditionKeywords, [Conditions]),
        (keywords.FitKeywords, [Conditions, Options]),
        (keywords.SegregationKeywords, [SegregationSettings]),
        (keywords.SimulationKeywords, [SimulationSettings]),
    ],
)
def test_an_editor_is_offered_exactly_the_settings(typed, groups):
    assert typed.__required_keys__ | typed.__optional_keys__ == {
        field.name for one in groups for field in fields(one)
    }


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pyright"), reason="needs pyright on the PATH")
def test_an_editor_marks_a_misspelt_name_and_nothing_else(tmp_path):
    lines = [
        "import grainflow as gf",
        "result = gf.fit('frames', gf.MuI(I0=0.3), grain_diameter='2mm', wall_gap='none')",
        "print(result.parameters['mu_s'].interval, result.flow.at(0, 0, 0).p, gf.__version__)",
        "gf.fit('frames', grain_diamter=1)",
        "print(result.paramters)",
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    command = ["pyright", "--outputjson", "--pythonpath", sys.executable, script]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120).stdout
    found = json.loads(report)["generalDiagnostics"]
    assert {one["range"]["start"]["line"] for one in found} == {3, 4}


def test_every_constant_of_the_tuning_is_used():
    package = Path(gf.__file__).parent
    files = [path for path in package.rglob("*.py") if path.parent.name != "tuning"]
    code = "".join(path.read_text(encoding="utf-8") for path in files)
    names = [name for group in asdict(gf.Tuning()).values() for name in group]
    assert [name for name in names if not re.search(rf"\.{name}\b", code)] == []


def test_a_simulation_and_a_formula_give_the_same_bagnold_layer():
    law, height = gf.MuI(0.38, 0.64, 0.279), 0.05
    grains = {"grain_density": 2500, "packing": 0.6}
    simulated = gf.simulate(
        gf.Incline(height, "25deg"), law, grain_diameter=0.003, until=20, interval=10, **grains
    )
    formula = gf.segregate(
        d_large=0.004, d_small=0.002, mean_large=0.5, height=height, slope="25deg", rheology=law,
        **grains,
    )  # fmt: skip
    y = height * np.array([0.2, 0.5, 0.8])
    ours, exact = (one.flow.at(0.0, y, 20.0) for one in (simulated, formula))
    assert all(isinstance(one.flow, gf.Flow) for one in (simulated, formula))
    for name in "u", "p", "shear_rate":
        assert getattr(ours, name) == pytest.approx(getattr(exact, name), rel=0.02), name
    assert exact.grains.all()
    assert not formula.flow.at(0.0, 1.1 * height, 20.0).grains
