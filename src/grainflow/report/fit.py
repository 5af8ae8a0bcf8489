"""The figures and the page of a rheology fit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from grainflow.report.display import film_of
from grainflow.report.evidence import budget_figure, fixed_I0_figure, layers_figure, velocity_figure
from grainflow.report.methods import methods_of
from grainflow.report.page import write_page
from grainflow.report.printing import save_figures
from grainflow.report.rheology import curve_figure, packing_figure, pressure_figure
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
    errors = None if reference is None else score(result, reference)
    save_figures(dict(_figures(result, reference, verified)), folder)
    described = result.sound and result.runs and result.runs[0].record.conditions
    if methods := methods_of(result) if described else []:
        (folder / "methods.txt").write_text("\n\n".join(methods) + "\n", encoding="utf-8")
    if verified is not None:
        write_netcdf(verified, folder / "verification.nc")
    film = film_of(result) if result.converged and result.first_field is not None else None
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


def _figures(result: RheologyResult, reference: Any, verified: Any) -> Iterator[tuple[str, Figure]]:
    """By name. The slowest come first, so that two who share them end together."""
    true, mapped = {} if reference is None else reference.attrs, result.first_field is not None
    if result.converged and mapped:
        if result.profiles is not None:
            yield "velocities", velocity_figure(result, result.profiles)
        yield "pressure", pressure_figure(result, None if result.first_field else reference)
        if any(run.record.packing for run in result.runs):
            yield "packing", packing_figure(result)
    if result.history:
        yield "training", training_figure(result, true)
    if result.converged:
        yield "curve", curve_figure(result, true)
        if any(run.is_layer for run in result.runs):
            yield "layers", layers_figure(result)
    if result.sound and mapped and result.budget:
        yield "budget", budget_figure(result)
    if result.sound and mapped and result.fixed_I0 is not None:
        yield "fixed_I0", fixed_I0_figure(result, result.fixed_I0)
    if verified is not None:
        yield "outlines", verification_figure(verified)
