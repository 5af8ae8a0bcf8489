"""The command that runs the forward solver."""

from dataclasses import MISSING, dataclass, fields
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import grainflow as gf
from grainflow.cli.shared import Output, fixed, progress_bar, resumable
from grainflow.data import units
from grainflow.errors import ConvergenceError, InputError
from grainflow.store.folder import claim, claim_checkpoints, drop_checkpoints


@dataclass(frozen=True, kw_only=True)
class _Shape:
    width: str | None = None
    """Of the column, or of the silo."""
    height: str | None = None
    """Of the grains at the start."""
    length: str | None = None
    """Of the bed that a column spreads on."""
    outlet: str | None = None
    """Width of the silo's outlet."""
    slope: str | None = None
    """Of the bed, such as 22deg."""


@dataclass(frozen=True, kw_only=True)
class _Settings:
    grain_diameter: str
    """Mean diameter of the grains."""
    until: str
    """Time at which the run ends."""
    interval: str
    """Time between frames."""
    cells: int | None = None
    """Cells along the bed, across the silo or through the layer. Chosen from the shape."""
    output_cells: int | None = None
    """The same for the frames that are written, which may be coarser."""
    gravity: str | None = None
    """Give it to work in any consistent units. Without it, all is in SI."""
    grain_density: str | None = None
    """Density of the grains' material: 2500 in SI, and 1 with --gravity."""
    packing: str = "1"
    """Share of the volume that grains fill. About 0.6 in a laboratory."""
    wall_gap: str | None = None
    """Distance between two side walls."""
    wall_friction: str | None = None
    """Friction coefficient of the side walls."""


_NO_SHAPE = _Shape()


def simulate(
    scenario: Literal["collapse", "silo", "incline"],
    *,
    mu_s: str | None = None,
    mu_2: Annotated[str | None, Parameter(name="--mu-2")] = None,
    i0: Annotated[str | None, Parameter(name=("--I0", "--i0"))] = None,
    law: str = "mu-i",
    fix: tuple[str, ...] = (),
    resume: bool = False,
    shape: Annotated[_Shape, Parameter(name="*", group="Shape")] = _NO_SHAPE,
    settings: Annotated[_Settings, Parameter(name="*", group="Grains, time and grid")],
    output: Output,
) -> None:
    """Simulate a flow with a known friction law.

    Parameters
    ----------
    scenario
        A collapse takes --width, --height, --length and optionally --slope. A silo takes --width,
        --height and --outlet. An incline takes --height and --slope.
    mu_s
        Friction at rest.
    mu_2
        Friction at high rates.
    i0
        Inertial number halfway between the two.
    law
        mu-i, constant, linear, barker-gray or free-form.
    fix
        Any other parameter of the law, such as b=0.6.
    resume
        Continue an interrupted run.
    """
    from grainflow.physics.laws import law_named
    from grainflow.report.simulation import OUTPUTS, save_simulation

    named = {"mu_s": mu_s, "mu_2": mu_2, "I0": i0}
    values = {k: units.magnitude(v, "", units.flag(k)) for k, v in named.items() if v is not None}
    chosen = fixed(law_named(law).given(values), fix)
    flow = _scenario(scenario, {k: v for k, v in vars(shape).items() if v is not None})
    claim(output.out, output.overwrite, OUTPUTS)
    claim_checkpoints(output.out, resume, output.overwrite)
    case = {"scenario": scenario, "law": law, "fix": fix} | values | vars(shape) | vars(settings)

    def save(simulation: Any) -> None:
        save_simulation(simulation, output.out, overwrite=output.overwrite, case=case)
        drop_checkpoints(output.out)

    try:
        with resumable(), progress_bar("Simulating") as show:
            simulation = gf.simulate(
                flow, chosen, **vars(settings), checkpoints=output.out, watch=show
            )
    except ConvergenceError as error:
        if error.partial is None:
            raise
        save(error.partial)
        raise ConvergenceError(f"{error} The frames so far are in {output.out}.") from error
    save(simulation)
    print(simulation, f"Animation: {output.out / 'animation.gif'}", sep="\n")


def _scenario(name: str, sizes: dict[str, str]) -> Any:
    from grainflow.simulation.scenarios import SCENARIOS

    takes = {field.name: field.default is MISSING for field in fields(SCENARIOS[name])}
    if strangers := [size for size in sizes if size not in takes]:
        raise InputError(f"The {name} has no {units.flag(strangers[0])}. Leave it out.")
    if absent := [size for size, needed in takes.items() if needed and size not in sizes]:
        raise InputError(f"The {name} needs {' and '.join(map(units.flag, absent))}.")
    return SCENARIOS[name](**sizes)
