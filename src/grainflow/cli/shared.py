"""Options and behaviour that several commands have."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cyclopts import Parameter

from grainflow.data import units
from grainflow.data.conditions import Conditions

if TYPE_CHECKING:
    from grainflow.physics.parameters import Parametric

Formula = TypeVar("Formula", bound="Parametric")


@dataclass(frozen=True, kw_only=True)
class _Output:
    out: Path
    """Folder for the results."""
    overwrite: bool = False
    """Replace earlier results there."""
    case: Path | None = None
    """TOML file with any of these options. Flags override it."""


Output = Annotated[_Output, Parameter(name="*", group="Output")]
Experiment = Annotated[
    Conditions, Parameter(name="*", group="Conditions, as SI numbers or with a unit")
]
NOTHING_STATED = Conditions()


def fixed(formula: Formula, assignments: Sequence[str], label: str = "--fix") -> Formula:
    given = units.assignments(assignments, label)
    return formula.given(
        {name: units.magnitude(text, "", f"{label} {name}") for name, text in given.items()}
    )


def tune_jax() -> None:
    """Process-wide settings, which the library leaves alone and a user's own override."""
    import os

    from platformdirs import user_cache_path

    # Handing such small matrices between threads costs more than it gains.
    os.environ.setdefault("PJRT_NPROC", "1")
    cache = user_cache_path("grainflow")
    if os.access(next(folder for folder in (cache, *cache.parents) if folder.exists()), os.W_OK):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[tuple[float, float, Mapping[str, Any]]], None]]:
    """Yields a function that takes (done, planned, current values)."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn(title), BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)

        def show(progress: tuple[float, float, Mapping[str, Any]]) -> None:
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
