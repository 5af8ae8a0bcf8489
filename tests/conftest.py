import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import settings

import grainflow

for library in "PJRT_NPROC", "OPENBLAS_NUM_THREADS":  # each core has a worker of its own
    os.environ.setdefault(library, "1")
# Workers and the commands that tests start all inherit these, and so share their compiled code.
if "PYTEST_XDIST_WORKER" not in os.environ:
    SHARED = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = SHARED.name
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True)
settings.load_profile("quick")

DEMO = Path(grainflow.__file__).parent / "demo"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def draft_figures(request, monkeypatch):
    """Print quality doubles the time to save, and is tested where a test is marked for it."""
    if not request.node.get_closest_marker("print_quality"):
        monkeypatch.setattr("grainflow.report.printing._DPI", 40)
        monkeypatch.setattr("grainflow.report.printing._TRUETYPE", 3)
        monkeypatch.setattr("grainflow.report.printing.process_cpu_count", lambda: 1)


@pytest.fixture(scope="session")
def train_once():
    """Like `train`, but a plan that this worker has run before gives the same outcome again."""
    import jax

    from grainflow.pinn.loop import train

    done = {}

    def remembered(plan, seed, *rest):
        digest = hashlib.sha256(repr((plan.residuals, seed)).encode())
        problem = plan.review.args[0]
        first = plan.sample(np.random.default_rng(0), np.arange(2))
        for leaf in jax.tree.leaves((plan.model, plan.context, first, dict(problem.deviations))):
            digest.update(np.asarray(leaf).tobytes())
        if (key := digest.digest()) not in done:
            done[key] = train(plan, seed, *rest)
        return done[key]

    return remembered


@pytest.fixture
def trained_once(train_once, monkeypatch):
    """For tests that fit the same flows. They share a worker, as the group "fit"."""
    monkeypatch.setattr("grainflow.rheology.network.run.train", train_once)


@pytest.fixture(scope="session")
def reference_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GRAINFLOW_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the reference data: set GRAINFLOW_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def demo_folder():
    return DEMO


@pytest.fixture
def collapse():
    """A collapse simulated with Basilisk, with mu_s = 0.3, mu_2 = 0.54 and I0 = 0.3."""
    return xr.load_dataset(DEMO / "observed.nc")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its status, output and errors."""
    from grainflow.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
