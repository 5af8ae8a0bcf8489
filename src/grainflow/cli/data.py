"""Commands that look at data and convert them."""

import json as json_text
from pathlib import Path

import grainflow as gf
from grainflow.cli.shared import Experiment, progress_bar
from grainflow.data.conditions import NOTHING_STATED
from grainflow.errors import InputError
from grainflow.files import hold_lock, refuse_inputs


def inspect(
    data: Path,
    *,
    json: bool = False,
    figure: Path | None = None,
    overwrite: bool = False,
    case: Path | None = None,
    conditions: Experiment = NOTHING_STATED,
) -> None:
    """Say what the data hold and what a fit still needs, and draw them.

    Parameters
    ----------
    data
        A film, a file, a folder of frames or a quoted pattern.
    json
        Print the facts as JSON, and draw only if --figure is given.
    figure
        Where to draw. By default, inspect.png, or inspect-2.png and so on if that exists.
    overwrite
        Replace the file given with --figure.
    case
        TOML file with any of these options. Flags override it.
    """
    if figure:
        refuse_to_replace(figure, overwrite, data, case, conditions)
        if figure.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"--figure {figure} must end in .png, .pdf or .svg.")
    from grainflow.io.preparation import open_flow

    with progress_bar("Reading") as show:
        flow = open_flow(data, conditions, show)
    facts = gf.inspect(flow, **vars(conditions))
    if json:
        print(json_text.dumps(facts, indent=1))
    else:
        for name, value in facts.items():
            if name not in ("missing", "notes", "snapshots") and value is not None:
                print(f"{name:<8} {value}")
        needs = [f"A fit needs {question}" for question in facts["missing"]]
        print(*facts["notes"], *needs or ["Nothing is missing for a fit."], sep="\n")
    if figure or not json:
        from grainflow.report.preview import draw_preview

        names = (Path(f"inspect-{n}.png" if n > 1 else "inspect.png") for n in range(1, 10**6))
        figure = figure or next(name for name in names if not name.exists())
        draw_preview(flow, conditions, figure)
        if not json:
            print(f"Figure: {figure}")


def convert(
    data: Path,
    *,
    out: Path,
    overwrite: bool = False,
    case: Path | None = None,
    conditions: Experiment = NOTHING_STATED,
) -> None:
    """Write data as grainflow's NetCDF, with their conditions and free surface.

    Parameters
    ----------
    data
        A film, a file, a folder of frames, a quoted pattern or a particle dump.
    out
        The file to write, such as run7.nc.
    overwrite
        Replace that file.
    case
        TOML file with any of these options. Flags override it.
    """
    from grainflow.data.layout import notes_of
    from grainflow.store.netcdf import write_netcdf

    out = out if out.suffix.lower() == ".nc" else out / "observed.nc"
    with hold_lock(out.parent, out.name):
        refuse_to_replace(out, overwrite, data, case, conditions)
        with progress_bar("Reading") as show:
            flow = gf.prepare(data, watch=show, **vars(conditions))
        write_netcdf(flow, out)
    print(*notes_of(flow), f"Wrote {out}", sep="\n")


def refuse_to_replace(
    path: Path,
    overwrite: bool,
    data: Path,
    case: Path | None = None,
    conditions: Experiment = NOTHING_STATED,
) -> None:
    if path.exists():
        from grainflow.io.inputs import inputs_of

        inputs = inputs_of({"data": data} | vars(conditions))
        refuse_inputs([path], inputs + ([case] if case else []))
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or pass --overwrite.")
