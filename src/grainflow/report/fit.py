"""The figures and the page of a rheology fit."""

from pathlib import Path
from typing import Any

from grainflow.report.display import film_of
from grainflow.report.evidence import budget_figure, fixed_I0_figure, layers_figure, velocity_figure
from grainflow.report.methods import methods_of
from grainflow.report.page import write_page
from grainflow.report.rheology import curve_figure, packing_figure, pressure_figure
from grainflow.report.style import save_figure
from grainflow.report.training import training_figure
from grainflow.report.verification import verification_figure
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.result.runs import ESTIMATED
from grainflow.rheology.result.score import reference_for, score
from grainflow.store.netcdf import write_netcdf


def write(
    result: RheologyResult, folder: Path, truth: Any = None, verified: Any = None
) -> dict[str, Any]:
    """Returns what result.json gains: the errors against `truth`."""
    reference = None if truth is None else reference_for(result, truth)
    true = {} if reference is None else reference.attrs
    errors = None if reference is None else score(result, reference)
    if result.history:
        save_figure(training_figure(result, true), folder / "training")
    if result.converged:
        save_figure(curve_figure(result, true), folder / "curve")
    if result.converged and any(run.is_layer for run in result.runs):
        save_figure(layers_figure(result), folder / "layers")
    mapped = result.first_field is not None
    shown = result.converged and mapped
    if shown:
        save_figure(
            pressure_figure(result, None if result.first_field else reference), folder / "pressure"
        )
    if shown and any(run.record.packing for run in result.runs):
        save_figure(packing_figure(result), folder / "packing")
    if shown and result.profiles is not None:
        save_figure(velocity_figure(result, result.profiles), folder / "velocities")
    if result.sound and mapped and result.budget:
        save_figure(budget_figure(result), folder / "budget")
    if result.sound and mapped and result.fixed_I0 is not None:
        save_figure(fixed_I0_figure(result, result.fixed_I0), folder / "fixed_I0")
    described = result.sound and result.runs and result.runs[0].record.conditions
    if methods := methods_of(result) if described else []:
        (folder / "methods.txt").write_text("\n\n".join(methods) + "\n", encoding="utf-8")
    if verified is not None:
        write_netcdf(verified, folder / "verification.nc")
        save_figure(verification_figure(verified), folder / "outlines")
    film = film_of(result) if shown else None
    write_page(
        folder,
        "rheology.html",
        result,
        film=film,
        methods=methods,
        verified=verified,
        errors=errors,
        estimated=ESTIMATED,
    )
    return {} if errors is None else {"errors": errors}
