"""The command that measures concentration."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import grainflow as gf
from grainflow.cli.data import refuse_to_replace
from grainflow.cli.shared import progress_bar
from grainflow.errors import InputError
from grainflow.files import atomic, hold_lock
from grainflow.io.concentration.settings import ConcentrationSettings

_NOTHING_STATED = ConcentrationSettings()


def concentration(
    source: Path,
    *,
    out: Path,
    overwrite: bool = False,
    settings: Annotated[ConcentrationSettings, Parameter(name="*")] = _NOTHING_STATED,
) -> None:
    """Measure the share of each size in a particle dump, or in a film of two colours.

    Parameters
    ----------
    source
        A dump, a film, a picture, a folder of them or a quoted pattern.
    out
        The table to write, such as profiles.csv. Its preview is then profiles-preview.png.
    overwrite
        Replace those files.
    """
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out {out} must end in .csv.")
    from grainflow.report.concentration import draw_concentration

    preview = out.with_name(f"{out.stem}-preview.png")
    with hold_lock(out.parent, out.name):
        for path in out, preview:
            refuse_to_replace(path, overwrite, source)
        with progress_bar("Measuring") as show:
            found = gf.concentration(source, watch=show, **vars(settings))
        with atomic(out) as table, atomic(preview) as figure:
            found.table.to_csv(table, index=False, float_format="%.6g")
            draw_concentration(found, figure)
    print(found, f"Wrote {out}. Check {preview}.", sep="\n")
