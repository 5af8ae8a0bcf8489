"""What format version 1 wrote still opens, whole. Never write these files again."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import grainflow as gf

STORED = Path(__file__).parent / "stored" / "1"


def test_a_fit_gives_the_fields_that_it_wrote(tmp_path):
    result = gf.load(STORED / "fit")
    assert result.parameters["mu_s"].verdict == "identified"
    assert result.law(0.1) == pytest.approx(0.36, rel=0.02)
    written = xr.load_dataset(STORED / "fit" / "fields.nc")
    xr.testing.assert_allclose(result.fields.sel(t=written.t), written, rtol=1e-3, atol=1e-3)
    gf.save(result, tmp_path)
    assert repr(gf.load(tmp_path)) == repr(result)


def test_a_segregation_case_repeats_its_result(run, tmp_path):
    assert run("segregate", "--case", STORED / "column" / "case.toml", "--out", "again")[0] == 0
    old, new = gf.load(STORED / "column"), gf.load(tmp_path / "again")
    np.testing.assert_allclose(new.c, old.c, atol=1e-6)
    assert new.time == pytest.approx(old.time, rel=1e-3)


def test_loading_waits_for_neither_jax_nor_matplotlib():
    script = f"""
import sys, grainflow
grainflow.load({str(STORED / "fit")!r}).evaluate(0.5, 0.2, 1)
assert not {{"jax", "matplotlib"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
