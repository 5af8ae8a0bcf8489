"""Long series of fields, and jobs that run side by side."""

import itertools
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import grainflow as gf
from grainflow.data.layout import positions
from grainflow.pinn.together import together
from grainflow.progress import Progress
from grainflow.rheology.result.spans import sample_in_time
from grainflow.store.netcdf import write_netcdf


def test_a_long_series_has_the_networks_own_values_and_is_read_back_whole(tmp_path):
    result = gf.load(Path(__file__).parent / "stored" / "2" / "fit")
    (run,) = result.runs
    count = 2_100_000 // run.grains[0].size
    times = np.linspace(*run.grains.t.values[[0, -1]], count)
    grains = run.grains.sel(t=times, method="nearest").assign_coords(t=times)
    fields = run.reconstruction.tabulate(grains, result.law, {"L": "m", "T": "s", "P": "Pa"})
    chosen = np.flatnonzero(grains.values)[::101]
    for name in "u", "p", "shear_rate":
        direct = result.evaluate(*positions(grains, chosen))[name]
        assert np.abs(fields[name].values.flat[chosen] - direct).max() < 1e-3 * direct.max()
    write_netcdf(fields, tmp_path / "fields.nc")
    xr.testing.assert_identical(
        xr.load_dataset(tmp_path / "fields.nc").drop_attrs(deep=False), fields
    )


def test_cells_that_change_too_fast_to_interpolate_are_sampled():
    def wave(points):
        asked.append(points.shape[1])
        return np.sin(points[:1] * points[2:])

    asked, (x, t) = [], np.meshgrid([1.0, 2.0, 90.0], np.linspace(0, 1, 200))
    points = np.array([x.ravel(), 0 * x.ravel(), t.ravel()])
    found = sample_in_time(wave, points, x.ravel())
    assert asked == [30, 200] and np.abs(found - wave(points)).max() < 1e-6


def counting(limit, ended):
    def job(report):
        try:
            for step in itertools.islice(itertools.count(1), limit):
                report(Progress(step, 5, {}))
                time.sleep(0.01)
            return limit
        finally:
            ended.append(limit)

    return job


def test_jobs_keep_their_order_and_add_up_their_progress():
    heard = []
    assert together([counting(5, []), counting(3, [])], heard.append) == [5, 3]
    assert max(one.step for one in heard) > 5 and heard[-1].planned == 10


def test_an_interrupt_or_an_error_stops_endless_jobs():
    def interrupt(progress):
        if progress.planned == 10:
            raise KeyboardInterrupt

    ended = []
    with pytest.raises(KeyboardInterrupt):
        together([counting(None, ended)] * 2, interrupt)
    assert ended == [None, None]
    with pytest.raises(ZeroDivisionError):
        together([counting(None, ended), lambda _: 1 / 0], None)
