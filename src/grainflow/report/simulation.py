"""What a simulation writes."""

from os import PathLike
from pathlib import Path

from grainflow.report.animation import write_animation
from grainflow.simulation.result import Simulation
from grainflow.store.folder import Case, Destination
from grainflow.store.netcdf import write_netcdf


def save_simulation(
    simulation: Simulation,
    folder: str | PathLike[str],
    *,
    overwrite: bool = False,
    case: Case = None,
) -> None:
    """Write observed.nc, truth.nc and animation.gif."""
    with Destination(Path(folder), "simulation", overwrite, case=case).stage_files() as stage:
        write_netcdf(simulation.observed, stage / "observed.nc")
        write_netcdf(simulation.truth, stage / "truth.nc")
        write_animation(simulation, stage / "animation.gif")
