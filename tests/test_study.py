import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import grainflow as gf
from grainflow.report.study import draw_study
from grainflow.study.plan import jobs_in

distributed = pytest.importorskip("distributed", reason="needs the study extra")
psutil = pytest.importorskip("psutil", reason="comes with the study extra")

MIXTURES = """
[segregate]
d_large = ["4mm", "1mm"]
d_small = "2mm"
height = 0.1
shear_rate = 100
mean_large = 0.5
model = ["linear", "=cmd()"]
"""
COLLAPSE = """
[simulate]
mu_s = 0.3
mu_2 = 0.54
I0 = 0.3
grain_diameter = 0.03333
width = 1
height = 1
length = 3.5
gravity = 1
until = 2
interval = 0.05
cells = 70

[degrade]
noise = 0.02

[fit]
fix = [{ I0 = 0.3 }, { mu_3 = 1 }]
"""


def test_cases_and_lists_make_the_grid(tmp_path):
    (path := tmp_path / "s.toml").write_text(
        MIXTURES + "cases = [{height = [1, 2]}, {Model = 'force'}]"
    )
    assert len(jobs_in(path)) == 2 * 2 * 2 + 2
    path.write_text(MIXTURES + "hieght = 3")
    with pytest.raises(gf.InputError, match="hieght"):
        jobs_in(path)


def test_the_figure_joins_series_and_has_no_empty_panel():
    options = {"segregate.feed_rate": [1e-2, 1e-4, 1e-3] * 2}
    options |= {"segregate.d_large": ["3mm"] * 3 + ["10mm"] * 3}
    table = pd.DataFrame(options | {"degree": [0.3, 0.7, 0.5, 0.4, 0.9, 0.6], "time": None})
    by_rate, by_size = draw_study(table, list(options)).axes
    assert [list(line.get_ydata()) for line in by_rate.lines] == [[0.7, 0.5, 0.3], [0.9, 0.6, 0.4]]
    assert [list(line.get_xdata()) for line in by_size.lines] == [[3, 10]] * 3
    assert (by_rate.get_xscale(), by_size.get_xscale()) == ("log", "linear")
    assert draw_study(table.assign(degree=None), list(options)) is None


def test_failures_are_rows_and_finished_jobs_are_kept(run):
    Path("s.toml").write_text(MIXTURES)
    status, output, _ = run("study", "s.toml", "--out", "r", "--workers", 1)
    assert (status, output.splitlines()[0]) == (0, "1 of 4 jobs done.")
    table = pd.read_csv("r/table.csv")
    assert table.status.tolist() == ["done", "failed", "failed", "failed"]
    assert table.degree[0] == pytest.approx(1 - 4 * 0.0104873, abs=1e-4)  # the logistic front's
    assert table["degree low"][0] < table.degree[0] < table["degree high"][0]
    assert "Swap" in table.why[2]
    assert table["segregate.model"][1] == "'=cmd()"
    assert Path("r/study.png").exists()

    (row,) = Path("r/jobs").glob("*/row.json")
    written = row.stat().st_mtime_ns
    Path("s.toml").write_text(MIXTURES.replace(', "1mm"', "").replace(', "=cmd()"', ""))
    assert run("study", "s.toml", "--out", "r")[0] == 2
    assert run("study", "s.toml", "--out", "r", "--overwrite")[0] == 0
    assert row.stat().st_mtime_ns == written


def test_a_study_in_which_every_job_fails_says_why(run):
    Path("s.toml").write_text(COLLAPSE.replace("width = 1", ""))
    status, output, errors = run("study", "s.toml", "--workers", 1)
    assert status == 2
    assert "2 failed: The collapse needs --width." in output
    assert "Every job failed" in errors


@pytest.mark.slow
def test_a_killed_worker_loses_nothing(tmp_path):
    """A scheduler on loopback with two worker processes. The one that fits is killed midway."""
    (tmp_path / "s.toml").write_text(COLLAPSE)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **local) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor() as pool,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            study = pool.submit(
                gf.run_study,
                tmp_path / "s.toml",
                tmp_path / "r",
                scheduler=cluster.scheduler_address,
            )
            fit = tmp_path / "r" / "jobs" / jobs_in(tmp_path / "s.toml")[0].name
            deadline = time.monotonic() + 200
            while not (
                list(fit.glob("checkpoint-*")) or study.done() or time.monotonic() > deadline
            ):
                time.sleep(0.1)
            busy = next(
                address for address, tasks in client.processing().items() if fit.name in str(tasks)
            )
            psutil.Process(client.run(os.getpid, workers=[busy])[busy]).kill()
            table = study.result(timeout=200)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert table.status.tolist() == ["done", "failed"]
    assert "mu_3" in table.why[1]
    assert abs(table["mu_s error"][0]) < 0.03


def test_a_plain_script_runs_a_study_and_mends_a_damaged_row(tmp_path):
    one = MIXTURES.replace(', "1mm"', "").replace(', "=cmd()"', "")
    (tmp_path / "s.toml").write_text(one)
    row = tmp_path / "r" / "jobs" / jobs_in(tmp_path / "s.toml")[0].name / "row.json"
    row.parent.mkdir(parents=True)
    row.write_text('{"format_version": 1, "row": {"sta')
    (tmp_path / "go.py").write_text(
        "import grainflow\nprint(*grainflow.run_study('s.toml', 'r').status)"
    )
    done = subprocess.run([sys.executable, "go.py"], cwd=tmp_path, capture_output=True, timeout=90)
    assert (done.stdout.split(), done.stderr) == ([b"done"], b"")


def test_renumbered_frames_are_another_job(tmp_path):
    (tmp_path / "s.toml").write_text("[fit]\ndata = 'frames'")
    (frames := tmp_path / "frames").mkdir()
    for number in 1, 2, 3:
        (frames / f"f{number}.csv").write_text(f"x,y,u,v\n0,0,{number},0\n")
    names = [jobs_in(tmp_path / "s.toml")[0].name]
    (frames / "f3.csv").rename(frames / "f5.csv")
    assert jobs_in(tmp_path / "s.toml")[0].name not in names
    assert names == ["bd7633fe5460"]  # as version 1 named it, whose rows must still be found
