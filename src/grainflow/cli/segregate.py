"""The segregation command."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import grainflow as gf
from grainflow.cli.shared import Output, claim_output, progress_bar, tune_jax
from grainflow.errors import ConvergenceError, InputError
from grainflow.report.printing import helper_for_figures
from grainflow.segregation.settings import SegregationSettings, settings_of

_NOTHING_STATED = SegregationSettings()


def segregate(
    *,
    settings: Annotated[SegregationSettings, Parameter(name="*")] = _NOTHING_STATED,
    measured: Path | None = None,
    free: tuple[str, ...] = (),
    output: Output,
) -> None:
    """Predict how a mixture of sizes separates, or fit a model to measured profiles.

    Parameters
    ----------
    measured
        A table of z, c_large and, if transient, t, to fit the model's coefficients to.
    free
        A coefficient to fit. By default, segregation and diffusion.
    """
    from grainflow.store.manifest import segregation_files

    if free and not measured:
        raise InputError("--free needs profiles to fit. Pass them with --measured.")
    case = vars(settings) | {"measured": measured, "free": free}
    trained = settings_of(vars(settings)).solver == "pinn"
    names = segregation_files(heap=settings.feed_rate is not None, trained=trained, every=True)
    tune_jax(settings.recipe)
    helper = helper_for_figures() if trained else nullcontext()
    with helper, claim_output(output, "result", names, case) as saving:
        try:
            with progress_bar("Solving") as show:
                if measured:
                    result = gf.fit_segregation(measured, free, **vars(settings))
                else:
                    result = gf.segregate(watch=show, **vars(settings))
        except ConvergenceError as error:
            if error.partial:
                gf.save(error.partial, **saving)
            raise
        gf.save(result, **saving)
    print(result, f"Report: {output.out / 'report.html'}", sep="\n")
