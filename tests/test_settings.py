"""A setting means the same in every command."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import grainflow as gf
from grainflow.settings import choice, quantity
from grainflow.threads import one_blas_thread

COLUMN = {"d_large": "4mm", "d_small": "2mm", "height": 0.1, "mean_large": 0.5, "shear_rate": 10}
TIMES = {"grain_diameter": 0.03, "until": 1, "interval": 1}
LAW = gf.MuI(0.3, 0.54, 0.3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"packing": 60}, "--packing is a fraction from 0 to 1, not 60"),
        ({"packing": 0}, "--packing must be positive"),
        ({"grain_density": "0"}, "--grain-density must be positive"),
        ({"packing": "0.6m"}, "not a unit of the right kind"),
        ({"colour": "red"}, "has no --colour"),
    ],
)
def test_the_three_problems_refuse_alike(setting, message, collapse):
    for call in (
        lambda: gf.fit(collapse, **setting),
        lambda: gf.segregate(**COLUMN, **setting),
        lambda: gf.simulate(gf.Collapse(1, 1, 3), LAW, **TIMES, **setting),
    ):
        with pytest.raises(gf.InputError, match=message):
            call()


def test_what_is_missing_or_not_whole_is_named(collapse):
    with pytest.raises(gf.InputError, match="needs --until and --interval"):
        gf.simulate(gf.Collapse(1, 1, 3), LAW, grain_diameter=0.03)
    with pytest.raises(gf.InputError, match="--seed must be a whole number"):
        gf.fit(collapse, seed=0.5)
    with pytest.raises(gf.InputError, match="--coarsen must be a whole number"):
        gf.degraded(collapse, coarsen=0)


@given(millimetres=st.floats(1e-3, 900))
def test_a_length_is_the_same_in_any_unit(millimetres):
    typed = f"{millimetres}mm", f"{millimetres / 10} cm", millimetres / 1000
    assert [quantity("width", one) for one in typed] == pytest.approx([millimetres / 1000] * 3)


def test_choices_ignore_letter_case_and_dashes():
    assert choice("law", " Barker_Gray", ["mu-i", "barker-gray"]) == "barker-gray"
    assert (
        gf.segregate(**COLUMN, model="LINEAR", diffusion_at="Local").settings["diffusion_at"]
        == "local"
    )


@pytest.mark.parametrize(
    ("module", "extra", "command"),
    [
        ("lvpyio", "davis", "inspect a.vc7"),
        ("vtkmodules", "vtk", "inspect a.vtk"),
        ("distributed", "study", "study a.toml"),
    ],
)
def test_a_missing_package_names_its_extra(module, extra, command, run, tmp_path, monkeypatch):
    (tmp_path / command.split()[1]).write_text("[segregate]\nheight = 1")
    monkeypatch.setitem(sys.modules, module, None)
    status, _, errors = run(*command.split())
    assert (status, errors.count("\n")) == (2, 1)
    assert f"pip install '.[{extra}]'" in errors


def test_overlapping_limits_leave_the_threads_as_they_were():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info()}

    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert counts() <= {1}
        second.__exit__(None, None, None)
        assert counts() <= {2}


@pytest.mark.parametrize(
    ("name", "typed", "si"),
    [
        ("width", "2 MM", 0.002),
        ("width", "2Mm", 0.002),
        ("until", "5 MS", 0.005),
        ("grain_density", "2.5 G/CM3", 2500),
        ("shear_rate", "3 hz", 3),
        ("overburden", "2 KPA", 2000),
        ("overburden", "2 MPa", 2e6),
        ("overburden", "2 mPa", 0.002),
        ("overburden", "2 N/m2", 2),
    ],
)
def test_units_in_any_letter_case(name, typed, si):
    assert quantity(name, typed) == pytest.approx(si)
