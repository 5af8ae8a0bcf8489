"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Sequence, Set
from pathlib import Path
from typing import Any

from cyclopts import App, CycloptsError, Parameter
from cyclopts.config import Dict

import grainflow as gf
from grainflow.cli.compare import compare
from grainflow.cli.concentration import concentration
from grainflow.cli.data import convert, inspect
from grainflow.cli.fit import demo, fit, fit_points
from grainflow.cli.segregate import segregate
from grainflow.cli.simulate import simulate
from grainflow.cli.study import study
from grainflow.errors import ConvergenceError, GrainflowError, InputError, explain
from grainflow.rheology.options import Options
from grainflow.settings import flag, names_in

BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 2, 3, 130
_ON_ONE_RUN = ("inspect", "convert")


def _from_case_file(app: App, commands: tuple[str, ...], arguments: Any) -> None:
    """Fills in the options that no flag gave."""
    typed = {argument.name: argument.tokens for argument in arguments if argument.tokens}
    if "--case" not in typed:
        return

    from grainflow.store.case import read_case

    path, command = Path(typed["--case"][0].value), commands[-1]
    case: dict[str, Any] = read_case(path, takes_conditions=command in ("fit", *_ON_ONE_RUN))
    if command in _ON_ONE_RUN:
        named = typed.get("--data") or typed.get("DATA")
        case = _for_one_run(case, path, Path(named[0].value) if named else None, command)
    elif typed.keys() - {"--case", "--out", "--overwrite", "--resume"}:
        case["case_amended"] = "true"
    if "run" in case and command == "fit":
        case["run"] = _runs_as_texts(case, path, typed.keys())
    options = {key.replace("_", "-"): value for key, value in case.items()}
    Dict(options, source=str(path), use_commands_as_keys=False)(app, commands, arguments)


def _runs_as_texts(case: dict[str, Any], path: Path, flags: Set[str]) -> list[str]:
    """Options reach a command as texts."""
    if "data" in case or flags & {"--data", "DATA"}:
        raise InputError(f"{path} lists its runs. Give all data there, each in a [[run]].")
    for name in (name for run in case["run"] for name in run if flag(name) in flags):
        raise InputError(
            f"{path} gives {name} run by run, so change it there, not by {flag(name)}."
        )
    return list(map(json.dumps, case["run"]))


def _for_one_run(
    case: dict[str, Any], path: Path, data: Path | None, command: str
) -> dict[str, Any]:
    """A fit's case file serves to look at its data, and to convert them."""
    runs = case.pop("run", [])
    if own := [
        run for run in runs if not data or data.resolve() == Path(run.get("data", "")).resolve()
    ]:
        case = case | own[0] | {"data": [run.get("data", "") for run in own]}
    of_fit = {"law", "fix", "truth", "verify", "resume", *names_in(Options)}
    of_fit |= {"data"} if data else set()
    of_fit |= {"out", "overwrite"} if command == "inspect" else set()
    case = {key: value for key, value in case.items() if key not in of_fit}
    if isinstance(runs := case.get("data"), list):
        if len(runs) != 1:
            raise InputError(
                f"{path} has {len(runs)} runs in data. Name one of them after {command}."
            )
        case["data"] = runs[0]
    return case


app = App(
    name="grainflow",
    help="The mu(I) rheology, the pressure and size segregation of granular flows.",
    version=lambda: gf.__version__,
    config=_from_case_file,
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for order, command in enumerate(
    (demo, fit, fit_points, compare, inspect, convert, segregate, concentration, simulate, study)
):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    # Collecting garbage among the libraries' objects, as they load and at exit, takes 0.8 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Our matrices are small, and idle BLAS threads spin on the cores that compile and draw.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it lacks most letters
            stream.reconfigure(errors="backslashreplace")
    try:
        app(arguments, print_error=False, exit_on_error=False)
    except KeyboardInterrupt as stop:
        print("\nInterrupted.", *getattr(stop, "__notes__", ()), file=sys.stderr)
        return INTERRUPTED
    except (GrainflowError, CycloptsError) as error:
        print(f"grainflow: {error}", file=sys.stderr)
        return NOT_CONVERGED if isinstance(error, ConvergenceError) else BAD_INPUT
    except Exception as error:
        if not (cause := explain(error)):
            raise
        print(f"grainflow: {cause}", file=sys.stderr)
        return BAD_INPUT
    return 0
