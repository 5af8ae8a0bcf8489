"""The command that runs the forward solver."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

import grainflow as gf
from grainflow.cli.shared import Output, claim_output, progress_bar, resumable
from grainflow.errors import ConvergenceError
from grainflow.settings import drop_unset, flag
from grainflow.simulation.settings import SimulationSettings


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


_NO_SHAPE = _Shape()


def simulate(
    scenario: str,
    *,
    mu_s: str | None = None,
    mu_2: Annotated[str | None, Parameter(name="--mu-2")] = None,
    i0: Annotated[str | None, Parameter(name=("--I0", "--i0"))] = None,
    law: str = "mu-i",
    fix: tuple[str, ...] = (),
    resume: bool = False,
    shape: Annotated[_Shape, Parameter(name="*", group="Shape")] = _NO_SHAPE,
    settings: Annotated[SimulationSettings, Parameter(name="*", group="Grains, time and grid")],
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
    from grainflow.physics.laws import Law, law_named
    from grainflow.simulation.scenarios import scenario_named
    from grainflow.store.checkpoint import check_resumable, drop_checkpoints
    from grainflow.store.manifest import SIMULATION

    named = drop_unset({"mu_s": mu_s, "mu_2": mu_2, "I0": i0})
    values = {name: Law.number(name, value, flag(name)) for name, value in named.items()}
    chosen = law_named(law).given(values).fixed(fix)
    flow = scenario_named(scenario, drop_unset(vars(shape)))
    case = {"scenario": scenario, "law": law, "fix": fix} | values | vars(shape) | vars(settings)
    with claim_output(output, "simulation", SIMULATION, case) as saving:
        check_resumable(output.out, resume, output.overwrite)

        def save(simulation: Any) -> None:
            gf.save_simulation(simulation, **saving)
            drop_checkpoints(output.out)

        running = {"checkpoints": output.out, "resume": resume} | vars(settings)
        try:
            with resumable(), progress_bar("Simulating") as show:
                simulation = gf.simulate(flow, chosen, watch=show, **running)
        except ConvergenceError as error:
            if error.partial is None:
                raise
            save(error.partial)
            raise ConvergenceError(f"{error} The frames so far are in {output.out}.") from error
        save(simulation)
    print(simulation, f"Animation: {output.out / 'animation.gif'}", sep="\n")
