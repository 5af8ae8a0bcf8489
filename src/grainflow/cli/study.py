"""The command that runs many jobs."""

from collections import Counter
from pathlib import Path

import grainflow as gf
from grainflow.cli.shared import progress_bar, tune_jax
from grainflow.errors import InputError


def study(
    file: Path,
    *,
    out: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> None:
    """Run a grid of simulations, fits and segregation jobs, and tabulate them.

    Parameters
    ----------
    file
        The study, in TOML.
    out
        Folder for the jobs and the table. By default, the file's name with -results.
    workers
        Local processes. By default, one for each core.
    scheduler
        Address of a Dask scheduler to use instead, such as tcp://HOST:8786.
    overwrite
        Replace a table that has jobs which this study lacks.
    """
    out = out or Path(f"{file.stem}-results")
    tune_jax()
    with progress_bar("Running") as show:
        table = gf.run_study(
            file, out, workers=workers, scheduler=scheduler, overwrite=overwrite, watch=show
        )
    statuses = table["status"].tolist()
    print(f"{statuses.count('done')} of {len(table)} jobs done.")
    unfinished = (row for row in table.to_dict("records") if row["status"] != "done")
    for (status, why), count in Counter((row["status"], row["why"]) for row in unfinished).items():
        print(f"{count} {status}: {why}")
    print(f"Table: {out / 'table.csv'}")
    if set(statuses) == {"failed"}:
        raise InputError(f"Every job failed. Mend {file}, and run it again.")
