"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import atexit
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cyclopts import App, CycloptsError, Parameter
from cyclopts.config import Dict

from grainflow.cli.data import convert, inspect
from grainflow.cli.fit import demo, fit, fit_points
from grainflow.cli.segregate import segregate
from grainflow.cli.simulate import simulate
from grainflow.cli.study import study
from grainflow.errors import ConvergenceError, GrainflowError

BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 2, 3, 130


def _version() -> str:
    from importlib.metadata import version

    return version("grainflow")


def _from_case_file(app: App, commands: tuple[str, ...], arguments: Any) -> None:
    """Fills in the options that no flag gave."""
    for argument in arguments:
        if argument.name == "--case" and argument.tokens:
            from grainflow.store.case import read_case

            path = Path(argument.tokens[0].value)
            case = read_case(path, takes_conditions=commands[-1] in ("fit", "inspect", "convert"))
            options = {key.replace("_", "-"): value for key, value in case.items()}
            Dict(options, source=str(path), use_commands_as_keys=False)(app, commands, arguments)
            return


app = App(
    name="grainflow",
    help="The μ(I) rheology, the pressure and size segregation of granular flows.",
    version=_version,
    config=_from_case_file,
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for order, command in enumerate(
    (demo, fit, fit_points, inspect, convert, segregate, simulate, study)
):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    # Collecting garbage among the libraries' objects, as they load and at exit, takes 0.8 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, print_error=False, exit_on_error=False)
    except KeyboardInterrupt as stop:
        print("\nInterrupted.", *getattr(stop, "__notes__", ()), file=sys.stderr)
        return INTERRUPTED
    except (GrainflowError, CycloptsError, OSError) as error:
        print(f"grainflow: {error}", file=sys.stderr)
        return NOT_CONVERGED if isinstance(error, ConvergenceError) else BAD_INPUT
    return 0
