"""Predicting a flow from its first frame."""

import numpy as np
import pytest
import xarray as xr

import grainflow as gf
from grainflow.report.verification import verification_figure
from grainflow.simulation.verification import verify

LAW = gf.MuI(0.3, 0.54, 0.3)
OWN_UNITS = {"grain_diameter": 1 / 30, "gravity": 1, "until": 2, "interval": 0.1}


def bare(flow):
    """As a laboratory has it: vectors, with no surface and no walls declared."""
    kept = {name: value for name, value in flow.attrs.items() if not name.startswith("boundary")}
    return flow[["u", "v"]].drop_attrs().assign_attrs(kept)


def mirrored(flow):
    return flow.assign(u=-flow.u).assign_coords(x=-flow.x).sortby("x")


def last_run_outs(verified):
    return float(verified.predicted_run_out[-1]), float(verified.observed_run_out[-1])


def test_the_true_law_predicts_basilisks_collapse_and_a_wrong_one_does_not(collapse):
    flow = gf.prepare(collapse)
    right, wrong = verify(flow, LAW), verify(flow, gf.MuI(0.45, 0.7, 0.3))
    predicted, observed = last_run_outs(right)
    assert observed == pytest.approx(float(collapse.surface_x.max()) - 1, rel=0.05)
    assert predicted == pytest.approx(observed, rel=0.1)
    assert right.mismatch[-1] < 0.06 < 0.15 < wrong.mismatch[-1]
    assert len(verification_figure(right).axes[1].lines) == 2


@pytest.mark.parametrize("both_ways", [False, True])
def test_walls_and_the_direction_of_flow_are_found(collapse, both_ways):
    half = bare(collapse).sel(t=slice(0, 2))
    flow = xr.concat([mirrored(half), half], "x") if both_ways else mirrored(half)
    verified = verify(gf.prepare(flow), LAW)
    assert verified.assumed_walls == "right free-slip, " * (not both_ways) + "bottom no-slip"
    assert not verified.unknown_walls
    predicted, observed = last_run_outs(verified)
    assert predicted == pytest.approx(observed, rel=0.1)
    assert verified.mismatch.max() < 0.05


def test_a_wall_beside_grains_at_rest_is_simulated_as_both_kinds():
    wide = gf.simulate(gf.Collapse(3, 1, 6), LAW, cells=72, **OWN_UNITS).observed
    verified = verify(gf.prepare(bare(wide)), LAW)
    assert (verified.unknown_walls, verified.assumed_walls) == ("left", "bottom no-slip")
    assert verified.no_slip_run_out[-1] == pytest.approx(last_run_outs(verified)[0], rel=0.1)
    assert len(verification_figure(verified).axes[1].lines) == 3


def test_a_bed_on_which_everything_slides_must_be_declared(collapse):
    sliding = bare(collapse).sel(t=slice(0, 1))
    with pytest.raises(gf.InputError, match="--wall bottom"):
        verify(gf.prepare(sliding.assign(u=0 * sliding.u + 0.3 * sliding.x)), LAW)


def test_a_simulated_flow_slides_again_on_the_bed_that_it_states():
    settings = OWN_UNITS | {"cells": 72, "until": 1.5, "bed_friction": 0.15}
    flow = gf.simulate(gf.Collapse(1, 1, 3), LAW, **settings).observed
    predicted, observed = last_run_outs(verify(flow, LAW))
    assert predicted == pytest.approx(observed, rel=0.05)


@pytest.mark.slow
def test_a_sloping_channel_filmed_upside_down_from_mid_flow():
    column, walls = (
        gf.Collapse("8cm", "10cm", "40cm", "12deg"),
        {"wall_gap": 0.05, "wall_friction": 0.2},
    )
    settings = {"grain_diameter": "2mm", "packing": 0.6, "until": 0.3, "interval": 0.01} | walls
    flow = bare(gf.simulate(column, LAW, cells=128, **settings).observed).isel(t=slice(10, None))
    flow = flow.assign(v=-flow.v).assign_coords(y=0.5 - flow.y)
    prepared = gf.prepare(flow, y_axis="down", wall_friction="fit")
    with pytest.raises(gf.InputError, match="fitted value"):
        verify(prepared, LAW)
    verified = verify(prepared, LAW, wall_friction=0.2)
    predicted, observed = last_run_outs(verified)
    assert predicted == pytest.approx(observed, rel=0.06)
    assert verified.mismatch.max() < 0.04
    assert np.nanmax(verified.predicted_y) == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (gf.Silo(1, 0.8, 0.25), "cross the bottom edge"),
        (gf.Incline(1, "25deg"), "cross the left edge"),
    ],
)
def test_a_flow_through_the_picture_is_refused(scenario, message):
    flow = gf.simulate(scenario, LAW, cells=24, **OWN_UNITS | {"until": 4}).observed
    with pytest.raises(gf.InputError, match=message):
        verify(gf.prepare(flow), LAW)


def test_a_flow_partly_out_of_view_or_in_one_frame_is_refused(collapse):
    with pytest.raises(gf.InputError, match="top of the picture"):
        verify(gf.prepare(bare(collapse).sel(y=slice(0, 0.8))), LAW)
    with pytest.raises(gf.InputError, match="one frame"):
        verify(gf.prepare(collapse.isel(t=[20])), LAW)


def test_a_front_beyond_the_picture_has_no_observed_run_out(collapse):
    verified = verify(gf.prepare(collapse.sel(x=slice(0, 2), t=slice(0, 2.5))), LAW)
    predicted, observed = last_run_outs(verified)
    assert predicted > 1.2
    assert np.isnan(observed)
