"""`run_study`: hands the jobs to Dask, and gathers their rows."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from grainflow.errors import InputError, missing_extra
from grainflow.io.inputs import inputs_of
from grainflow.progress import Progress, Watcher
from grainflow.report.study import write_study
from grainflow.settings import count
from grainflow.store.case import PATHS
from grainflow.store.folder import Destination
from grainflow.store.manifest import STUDY
from grainflow.store.records import plain
from grainflow.study import jobs
from grainflow.study.plan import Job, jobs_in

_ONE_THREAD = {"PJRT_NPROC": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_study(
    file: str | PathLike[str],
    out: str | PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    watch: Watcher | None = None,
) -> pd.DataFrame:
    """Run the jobs of a study that its folder does not hold yet, and write its table and figures.

    Parameters
    ----------
    file
        The study, in TOML.
    out
        The folder.
    workers
        Local processes. By default, one for each core.
    scheduler
        The address of a Dask scheduler to use instead.
    overwrite
        Replace a table that has jobs which this study lacks.
    watch
        Called with the progress.
    """
    planned, out = jobs_in(Path(file)), Path(out).absolute()
    if workers is not None and count("workers", workers) and scheduler:
        raise InputError("--workers is for local processes. Leave it out beside --scheduler.")
    inputs = [Path(file), *inputs_of(_paths(planned))]
    destination = Destination(out, "study", overwrite or _covers(planned, out), inputs)
    with destination.claim(STUDY):
        rows = {job.name: row for job in planned if (row := jobs.kept(job, out))}
        if waiting := [job for job in planned if job.name not in rows]:
            for name, row in _on_dask(waiting, out, workers, scheduler):
                rows[name] = row
                if watch:
                    failed = sum(row["status"] != "done" for row in rows.values())
                    watch(Progress(len(rows), len(planned), {"jobs": len(rows), "failed": failed}))
        options = pd.DataFrame([_options(job) for job in planned])
        varied = options.loc[:, options.astype(str).nunique(dropna=False) > 1]
        results = pd.DataFrame([rows[job.name] | {"job": job.name} for job in planned])
        table = pd.concat([varied, results], axis=1)
        write_study(table, list(varied), destination)
    return table


def _paths(planned: list[Job]) -> dict[str, list[str]]:
    tables = [options for job in planned for options in job.stages.values()]
    return {key: list({table[key] for table in tables if key in table}) for key in PATHS}


def _covers(planned: list[Job], out: Path) -> bool:
    """Whether the new table has every job of the one in `out`, if perhaps on changed data."""
    try:
        listed = set(pd.read_csv(out / STUDY[0], dtype=str)["job"])
    except OSError, ValueError, KeyError:
        return False
    stages = [plain(job.stages) for job in planned]
    return all(
        (jobs.stored_in(out / "jobs" / str(name)) or {}).get("stages") in stages
        for name in listed - {job.name for job in planned}
    )


@contextmanager
def _hide_script() -> Iterator[None]:
    """A spawned worker would otherwise run the user's script again, which it does not need."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def _options(job: Job) -> dict[str, Any]:
    def shown(value: Any) -> Any:
        if isinstance(value, dict):
            return " ".join(f"{name}={item}" for name, item in value.items()) or "none"
        return " ".join(map(str, value)) if isinstance(value, list) else value

    return {
        f"{stage}.{key}": shown(value)
        for stage, options in job.stages.items()
        for key, value in options.items()
    }


def _on_dask(
    waiting: list[Job], out: Path, workers: int | None, scheduler: str | None
) -> Iterator[tuple[str, jobs.Row]]:
    try:
        from dask.system import CPU_COUNT
        from distributed import Client, KilledWorker, LocalCluster, as_completed
    except ImportError as error:
        raise missing_extra("A study", "study") from error
    with ExitStack() as stack:
        stack.enter_context(_hide_script())
        place: Any = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=min(workers or CPU_COUNT, len(waiting)),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                memory_limit=0,
                silence_logs=logging.CRITICAL,
                env=_ONE_THREAD,
            )
        )
        try:
            client = stack.enter_context(Client(place, timeout=10))
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Check the address."
            ) from error

        def submit(job: Job) -> Any:
            first = job.simulation if "fit" in job.stages else None
            key = f"grainflow-{job.name}-{client.id}"
            return client.submit(jobs.run, job, out, first and submit(first), key=key)

        names = {submit(job): job.name for job in waiting}
        for future in as_completed(names):
            future: Any
            try:
                row = future.result()
            except KilledWorker:
                row = jobs.failure("Its workers kept dying, perhaps for lack of memory.")
            if row["status"] == "done" and not (out / "jobs").exists():
                raise InputError(f"The workers do not share {out}. Choose a folder that they see.")
            yield names[future], row
