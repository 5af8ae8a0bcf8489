"""A mixture in a plane flow: rigid rotation, diffusion in a disc, a column, and a silo."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from scipy.special import j0, jn_zeros

import grainflow as gf
from grainflow.tuning import TUNING

AXIS = np.linspace(-0.6, 0.6, 41)
X, Y = np.meshgrid(AXIS, AXIS)
RADIUS = np.hypot(X, Y)
ALIKE = {"d_large": 0.04, "d_small": 0.04}


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    monkeypatch.setitem(vars(TUNING.parcels), "frames", 6)


def disc(rate=1.0, **more):
    fields = {"u": -rate * Y, "v": rate * X, "p": 1 - Y} | more
    fields = {k: (("y", "x"), np.where(RADIUS < 0.5, one, np.nan)) for k, one in fields.items()}
    return xr.Dataset(fields, {"x": AXIS, "y": AXIS}, {"density": 1, "gravity": 1})


def blob(x, y):
    return np.exp(-((x - 0.25) ** 2 + y**2) / 0.01)


@pytest.mark.parametrize("frames", [None, [0, 2 * np.pi]])
def test_a_blob_comes_back_from_a_rigid_turn(frames):
    flow = disc() if frames is None else disc().expand_dims(t=frames)
    c = gf.segregate(flow=flow, d_large=0.04, d_small=0.02, initial=blob, until=2 * np.pi).c
    assert abs(c[-1] - c[0]).max() < 0.02
    assert c[3].sel(x=-0.25, y=0, method="nearest") > 0.9


def test_rings_diffuse_at_the_exact_rate_while_they_are_sheared():
    wave = jn_zeros(1, 1)[0] / 0.5
    degrees = gf.segregate(
        flow=disc(1 + RADIUS, shear_rate=20.0),
        initial=lambda x, y: 0.5 + 0.4 * j0(wave * np.hypot(x, y)),
        until=8,
        **ALIKE,
    ).degrees
    rate = 2 * wave**2 * 0.042 * 20 * 0.04**2
    assert np.log(degrees[0] / degrees[-1]) / 8 == pytest.approx(rate, rel=0.1)


def test_a_box_that_is_sheared_in_place_separates_as_a_column_does():
    centres = (np.arange(30) + 0.5) / 30 * 0.03
    still = xr.DataArray(np.zeros((30, 30)), {"y": centres, "x": centres})
    facts = {"density": 2500, "packing": 0.6, "gravity": 9.81, "unit_system": "SI"}
    pressure = still + 2500 * 0.6 * 9.81 * (0.03 - still.y)
    box = xr.Dataset({"u": still, "v": still, "p": pressure, "shear_rate": still + 20}, attrs=facts)
    blend = {"sizes": "1mm,1.5mm,2mm", "fractions": "0.3,0.4,0.3", "until": 4}
    plane = gf.segregate(flow=box, **blend)
    column = gf.segregate(height=0.03, shear_rate=20, **blend)
    across = plane.c.isel(t=-1).mean("x")
    assert np.abs(across.values - column.profile.interp(z=across.y.values).values).mean() < 0.015
    assert plane.degree == pytest.approx(column.degree, rel=0.1)


def test_a_silo_discharges_every_grain_that_it_loses(run):
    law, grains = gf.MuI(0.38, 0.64, 0.279), {"grain_diameter": 0.002, "packing": 0.6}
    silo = gf.simulate(gf.Silo(0.06, 0.05, 0.02), law, **grains, until=0.3, interval=0.03, cells=15)
    gf.save_simulation(silo, "silo")
    pd.DataFrame({"z": [0, 0.02, 0.025, 0.05], "c_large": [0, 0, 1, 1]}).to_csv(
        "layers.csv", index=False
    )
    mixture = "--d-large", "3mm", "--d-small", "1mm", "--initial", "layers.csv"
    status, output, _ = run(
        "segregate", "--flow", "silo", *mixture, "--sample-size", "1g", "--out", "r"
    )
    result, table = gf.load("r"), pd.read_csv("r/discharge.csv")
    assert status == 0 and str(result) in output and "does not feel the composition" in output
    held = (result.c * result.volume).sum(("x", "y")).values
    assert held[-1] + table.c_large @ table.volume == pytest.approx(held[0], rel=1e-8)
    assert table.volume.sum() == pytest.approx(np.ptp(silo.truth.area.values), rel=0.1)
    assert table.c_large.iloc[0] < 0.05 < 0.5 < table.c_large.iloc[-1]
    assert 0 <= result.c.min() < result.c.max() <= 1
    assert Image.open("r/animation.gif").n_frames == 7


@pytest.mark.parametrize(
    ("flow", "change", "words"),
    [
        (disc().drop_vars("p"), {}, "no pressure"),
        (disc(), {"until": None}, "--until"),
        (disc(), {"until": None, "turns": 1}, "flow of a drum"),
        (disc(), {"until": 1e9}, "the limit"),
        (disc(), {"slope": "20deg"}, "Leave out --slope"),
        (disc(), {"d_small": "1mm"}, "units of its own"),
        (disc(), {"d_large": 0.4}, "too large"),
        (disc(), {"model": "force"}, "in SI"),
        (disc(u=1 + Y, v=0 * X), {}, "do not close"),
        (disc().expand_dims(t=[0, 0.5]), {}, "runs from t = 0 to 0.5"),
    ],
)
def test_refusals(flow, change, words):
    with pytest.raises(gf.InputError, match=words):
        gf.segregate(flow=flow, **ALIKE | {"mean_large": 0.5, "until": 1} | change)
