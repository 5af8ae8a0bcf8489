import os
from pathlib import Path

import pytest
import xarray as xr
from hypothesis import settings

import grainflow

os.environ.setdefault("PJRT_NPROC", "1")
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True)
settings.load_profile("quick")

DEMO = Path(grainflow.__file__).parent / "demo"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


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
