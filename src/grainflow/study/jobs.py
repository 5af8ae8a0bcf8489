"""What a worker does. It keeps each finished job in the study's folder."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import grainflow as gf
from grainflow.errors import ConvergenceError, GrainflowError, InputError, explain
from grainflow.files import atomic
from grainflow.physics.laws import known_laws, law_named
from grainflow.segregation.models import MODELS
from grainflow.settings import choice, pop_settings
from grainflow.simulation.scenarios import SCENARIOS, scenario_named
from grainflow.store.checkpoint import drop_checkpoints
from grainflow.store.netcdf import read_netcdf, write_netcdf
from grainflow.store.records import plain
from grainflow.study.plan import Job
from grainflow.uncertainty.result import Result

FORMAT_VERSION = 2
_FINISHED = ("done", "not converged")
Row = dict[str, Any]


def stored_in(folder: Path) -> dict[str, Any] | None:
    """What a finished job left in its folder. A damaged one counts as never run."""
    try:
        stored = json.loads((folder / "row.json").read_bytes())
        newer = stored["format_version"] > FORMAT_VERSION
        whole = newer or (stored["row"]["status"] in _FINISHED and "seconds" in stored["row"])
    except OSError, ValueError, KeyError, TypeError:
        return None
    if newer:
        raise InputError(f"{folder} was written by a newer grainflow. Upgrade to continue.")
    return _migrate(stored) if whole else None


def _migrate(stored: dict[str, Any]) -> dict[str, Any]:
    """In version 1 a row did not name its closure, and the default was the force model."""
    if stored["format_version"] == 1 and (options := stored.get("stages", {}).get("segregate")):
        stored["row"]["closure"] = MODELS[
            choice("model", options.get("model", "force"), MODELS)
        ].__name__
    return stored


def kept(job: Job, out: Path) -> Row | None:
    folder = out / "jobs" / job.name
    needed = ("observed.nc", "truth.nc") if job.stages.keys() == {"simulate"} else ()
    stored = stored_in(folder)
    if not (stored and all((folder / name).exists() for name in needed)):
        return None
    number = (
        "degree" if "segregate" in job.stages else "largest I" if "fit" in job.stages else "seconds"
    )
    return stored["row"] if isinstance(stored["row"].get(number), int | float) else None


def run(job: Job, out: Path, simulated: Row | None = None) -> Row:
    """The job's row. `simulated` is that of the simulation which it depends on."""
    if row := kept(job, out):
        return row
    if simulated and simulated["status"] != "done":
        return simulated
    folder, started = out / "jobs" / job.name, time.perf_counter()
    try:
        if "segregate" in job.stages:
            row = _segregate(**job.stages["segregate"])
        elif "fit" in job.stages:
            row = _fit(job, folder)
        else:
            row = _simulate(folder, **job.stages["simulate"])
    except Exception as error:  # one bad job must not end the study
        drop_checkpoints(folder)  # they may be the cause
        known = str(error) if isinstance(error, GrainflowError) else explain(error)
        return failure(known or f"{type(error).__name__}: {error}")
    row = plain({"status": "done"} | row | {"seconds": round(time.perf_counter() - started, 1)})
    with atomic(folder / "row.json") as path:
        path.write_text(
            json.dumps({"format_version": FORMAT_VERSION, "stages": plain(job.stages), "row": row})
        )
    drop_checkpoints(folder)
    return row


def failure(why: str) -> Row:
    return {"status": "failed", "why": why}


def _simulate(
    folder: Path, scenario: str = "collapse", law: str = "mu-i", fix: Any = (), **options: Any
) -> Row:
    flow = scenario_named(scenario, pop_settings(options, *SCENARIOS.values()))
    friction = law_named(law).fixed(pop_settings(options, *known_laws().values())).fixed(fix)
    done = gf.simulate(flow, friction, checkpoints=folder, **options)
    write_netcdf(done.observed, folder / "observed.nc")
    write_netcdf(done.truth, folder / "truth.nc")
    return {"front": float(done.truth["front"][-1])} if "front" in done.truth else {}


def _fit(job: Job, folder: Path) -> Row:
    options = dict(job.stages["fit"])
    data, truth = options.pop("data", None), options.pop("truth", None)
    if job.simulation:
        data = folder.with_name(job.simulation.name)
        truth = data / "truth.nc"
    law = law_named(options.pop("law", "mu-i")).fixed(options.pop("fix", ()))
    flow = gf.read(data)
    if "degrade" in job.stages:
        flow = gf.degraded(flow, **{"seed": options.get("seed", 0)} | job.stages["degrade"])
    try:
        result = gf.fit(flow, law, checkpoints=folder, **options)
    except ConvergenceError as error:
        if (result := error.partial) is None:
            raise
    # A fit that gives no answer is still scored, since how far off it ended is worth knowing.
    row = _findings(result) | ({} if result.converged else {"status": "not converged"})
    if truth:
        reference: xr.Dataset = read_netcdf(Path(truth)).sel({name: flow[name] for name in "tyx"})
        row |= {f"{name} error": error for name, error in gf.score(result, reference).items()}
    return row | {"largest I": result.visited[1]}


def _segregate(measured: str | None = None, free: Any = (), **options: Any) -> Row:
    result = gf.fit_segregation(measured, free, **options) if measured else gf.segregate(**options)
    low, high = result.band.degree if result.band else (None, None)
    row = {"degree": result.degree, "degree low": low, "degree high": high}
    row |= {"rsd": result.rsd, "time": result.time, "closure": result.settings["model"]}
    known = {name: value for name, value in row.items() if value is not None}
    return _findings(result) | known | {"notes": " ".join(result.notes)}


def _findings(answer: Result) -> Row:
    row: Row = {} if answer.sound else {"why": " ".join(answer.advice)}
    row |= {"reading": " ".join(answer.reading)} if answer.reading else {}
    for name, found in answer.parameters.items():
        if found.verdict != "fixed":
            row[f"{name} verdict"] = found.verdict
            if answer.sound:
                row |= {
                    name: found.value,
                    f"{name} low": found.interval[0],
                    f"{name} high": found.interval[1],
                }
                row[f"{name} half-width"] = np.ptp(found.interval) / 2 / found.value
    return row
