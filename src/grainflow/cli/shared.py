"""Options and behaviour that several commands have."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from grainflow.data.conditions import Conditions
from grainflow.progress import Progress, Watcher
from grainflow.settings import key


@dataclass(frozen=True, kw_only=True)
class _Output:
    out: Path
    """Folder for the results."""
    overwrite: bool = False
    """Replace earlier results there."""
    case: Path | None = None
    """TOML file with any of these options. Flags override it."""
    case_amended: Annotated[bool, Parameter(show=False)] = False
    """Whether flags add to the case file, so that it alone would not repeat the run."""


Output = Annotated[_Output, Parameter(name="*", group="Output")]
Experiment = Annotated[
    Conditions, Parameter(name="*", group="Conditions, as SI numbers or with a unit")
]


@contextmanager
def claim_output(
    output: Output, product: Any, names: Iterable[str], options: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Hold --out for a run that writes `names`, and yield the keywords that save it there."""
    from grainflow.io.inputs import inputs_of
    from grainflow.store.folder import Destination
    from grainflow.store.manifest import CASE

    own = output.out / CASE
    in_place = output.case and own.exists() and own.samefile(output.case)
    case = own if in_place and not output.case_amended else options
    inputs = inputs_of(options) + ([output.case] if output.case else [])
    with Destination(output.out, product, output.overwrite, inputs, case).claim(names):
        yield {"folder": output.out, "overwrite": output.overwrite, "case": case}


def tune_jax(recipe: str = "fast", runs: int = 1) -> None:
    """Process-wide settings, which the library leaves alone and a user's own override."""
    import os

    from platformdirs import user_cache_path

    # XLA's other threads gain only on the published recipes' wide layers, and on other runs.
    if key(recipe) != "paper":
        os.environ.setdefault("PJRT_NPROC", str(min(runs, os.cpu_count() or 1)))
    cache = user_cache_path("grainflow")
    if os.access(next(folder for folder in (cache, *cache.parents) if folder.exists()), os.W_OK):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


@contextmanager
def progress_bar(title: str) -> Iterator[Watcher]:
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    columns = TextColumn(title), BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)

        def show(progress: Progress) -> None:
            done, planned, values = progress
            text = "  ".join(f"{name} {value:.4g}" for name, value in list(values.items())[:4])
            # A finished task would stop the clock, and another stage may follow.
            bar.update(task, completed=min(done, 0.999 * planned), total=planned, description=text)

        yield show


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        stop.add_note("Run the same command with --resume to continue.")
        raise
