"""Commands that identify a law."""

import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import grainflow as gf
from grainflow.cli.shared import (
    Experiment,
    Output,
    claim_output,
    progress_bar,
    resumable,
    tune_jax,
)
from grainflow.data.conditions import NOTHING_STATED
from grainflow.errors import ConvergenceError, InputError
from grainflow.report.printing import helper_for_figures
from grainflow.rheology.options import Options

_DEFAULTS = Options()
_DEMO = Path(__file__).parents[1] / "demo"
_FILM = _DEMO / "film"


@helper_for_figures()
def fit(
    data: tuple[Path, ...] = (),
    *,
    run: Annotated[tuple[str, ...], Parameter(show=False)] = (),
    law: str = "mu-i",
    fix: tuple[str, ...] = (),
    truth: Path | None = None,
    verify: bool = False,
    resume: bool = False,
    options: Annotated[Options, Parameter(name="*")] = _DEFAULTS,
    conditions: Experiment = NOTHING_STATED,
    output: Output,
) -> None:
    """Identify the friction law and the pressure from measured velocities.

    Parameters
    ----------
    data
        A film, a file, a profile, a folder of frames or a quoted pattern. Several are runs of one
        material. Runs with conditions of their own go in a --case file, each as a [[run]].
    law
        mu-i, constant, linear, barker-gray, free-form, or fluidity for non-local profiles.
    fix
        A parameter that is known, such as I0=0.3.
    truth
        A known answer, to score the finished fit against.
    verify
        Simulate the fitted law from the first frame, and compare the outlines in the report.
    resume
        Continue an interrupted run.
    """
    from grainflow.physics.laws import law_named
    from grainflow.rheology.result.score import reference_for
    from grainflow.rheology.series import list_runs
    from grainflow.store.checkpoint import check_resumable, drop_checkpoints
    from grainflow.store.manifest import rheology_files

    options = options.resolve()
    tune_jax(options.recipe, max(len(data) + len(run), 1))
    chosen = law_named(law).fixed(fix)
    if truth and not truth.is_file():
        raise InputError(f"--truth {truth} is not a file. Check the path.")
    settings = vars(options) | vars(conditions)
    series = list(map(json.loads, run))
    runs = list_runs([*data, *series], vars(conditions))
    case = {"data": data, "law": law, "fix": fix, "truth": truth, "verify": verify} | settings
    case["run"] = series
    names = rheology_files(len(runs), verified=verify, packing=True, layers=True)
    with claim_output(output, "result", names, case) as saving:
        check_resumable(output.out, resume, output.overwrite)

        def save(result: Any, **beside: Any) -> None:
            gf.save(result, **saving, **beside)
            drop_checkpoints(output.out)

        try:
            with resumable():
                result = _fit(
                    [*data, *series], chosen, checkpoints=output.out, resume=resume, **settings
                )
        except ConvergenceError as error:
            if error.partial:
                save(error.partial)
            raise
        try:
            reference = reference_for(result, truth) if truth else None
            verified = _verify(result, *runs[0]) if verify and result.sound else None
        except InputError as error:
            save(result)  # a wrong reference, or a flow that cannot be simulated, costs no fit
            raise InputError(f"{error} The fit itself is in {output.out}.") from error
        save(result, truth=reference, verified=verified)
    print(result)
    if reference is not None:
        _print_errors(gf.score(result, reference))
    print(f"Report: {output.out / 'report.html'}")


def demo(*, film: bool = False, out: Path | None = None, overwrite: bool = False) -> None:
    """Fit a simulated column collapse that ships with grainflow.

    Parameters
    ----------
    film
        Start from a film, which is rendered from a simulation of spheres between glass walls.
    out
        Folder for the fields, the figures and the report. Without it, nothing is written.
    overwrite
        Replace earlier results there.
    """
    from grainflow.store.folder import Destination
    from grainflow.store.manifest import rheology_files

    with ExitStack() as held:
        if out:
            held.enter_context(Destination(out, "result", overwrite).claim(rheology_files(1)))
            held.enter_context(helper_for_figures())
        tune_jax()
        result, truth = _demo_of_film() if film else _demo_of_fields()
        if out:
            gf.save(result, out, overwrite=overwrite, truth=truth)
            print(f"Report: {out / 'report.html'}")


def _demo_of_fields() -> tuple[Any, Any]:
    from grainflow.store.netcdf import read_netcdf

    result = _fit(_DEMO / "observed.nc", gf.MuI(I0=0.3))
    truth = read_netcdf(_DEMO / "truth.nc")
    true = (f"{name} {truth.attrs[name]:g}" for name in result.parameters)
    print(result, f"True values: {', '.join(true)}", sep="\n")
    _print_errors(gf.score(result, truth))
    return result, truth


def _demo_of_film() -> tuple[Any, None]:
    from grainflow.io.points import read_points
    from grainflow.store.case import read_case

    conditions = read_case(_FILM / "case.toml", takes_conditions=True)
    result = _fit(conditions.pop("data"), None, **conditions)
    print(
        result, "The film is rendered from a particle simulation, and is no photograph.", sep="\n"
    )
    (inertial, mu), _ = read_points([_FILM / "shear.csv"], False)
    seen = (inertial >= result.visited[0]) & (inertial <= result.visited[1])
    print("The same spheres in plane shear, which the fit did not see:")
    for at, true in zip(inertial[seen], mu[seen], strict=True):
        print(f"  I = {at:.3f}: mu = {true:.3f}, and {float(result.law(at)):.3f} from the film")
    return result, None


def fit_points(
    data: list[Path],
    *,
    law: str = "mu-i",
    fix: tuple[str, ...] = (),
    weighted: bool = False,
    output: Output,
) -> None:
    """Fit a friction law to (I, mu) points from a rheometer or a particle simulation.

    Parameters
    ----------
    data
        Tables with columns I, mu and optionally the standard error of mu.
    law
        mu-i, constant, linear, barker-gray or free-form.
    fix
        A parameter that is known, such as I0=0.3.
    weighted
        Weight the points by their standard errors.
    """
    from grainflow.io.points import read_points
    from grainflow.physics.laws import law_named
    from grainflow.store.manifest import rheology_files

    chosen = law_named(law).fixed(fix)
    case = {"data": data, "law": law, "fix": fix, "weighted": weighted}
    with claim_output(output, "result", rheology_files(runs=0), case) as saving:
        (inertial, mu, *error), notes = read_points(data, weighted)
        result = replace(gf.fit_points(inertial, mu, chosen, *error), reading=notes)
        gf.save(result, **saving)
    print(result, f"Report: {output.out / 'report.html'}", sep="\n")


def _fit(data: Any, law: Any, **settings: Any) -> Any:
    with progress_bar("Fitting") as show:
        return gf.fit(data, law, watch=show, **settings)


def _verify(result: Any, data: Any, conditions: dict[str, Any]) -> Any:
    flow = gf.prepare(data, **conditions)
    if result.runs[0].is_layer or "drum_rate" in flow.attrs:
        raise InputError("--verify cannot simulate a drum or a steady layer. Leave it out.")
    walls = result.runs[0].record.estimated.get("wall_friction")
    return gf.verify(flow, result.law, walls and max(walls.value, 0.0))


def _print_errors(errors: dict[str, float]) -> None:
    print("Errors:", ", ".join(f"{name} {error:.2%}" for name, error in errors.items()))
