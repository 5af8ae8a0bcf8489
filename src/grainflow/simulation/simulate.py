"""`simulate`: the flow that a law gives in a scenario."""

import math
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from grainflow.apparatus import Apparatus
from grainflow.apparatus.wall_kinds.coulomb import stated_kind
from grainflow.errors import ConvergenceError, InputError
from grainflow.keywords import SimulationKeywords
from grainflow.physics.laws import Law, name_of
from grainflow.progress import Progress, Watcher
from grainflow.settings import build_settings, count, quantity
from grainflow.simulation.output import gather_frames, sample_state
from grainflow.simulation.result import Simulation
from grainflow.simulation.scenarios import Collapse, Incline, Silo, block
from grainflow.simulation.settings import SimulationSettings
from grainflow.simulation.solver import ForwardSolver, refuse_too_large
from grainflow.solvers.flow.box import Box
from grainflow.solvers.flow.stepping import State
from grainflow.store.checkpoint import Checkpoint, drop_checkpoints
from grainflow.threads import one_blas_thread
from grainflow.tuning import TUNING


def simulate(
    scenario: Collapse | Silo | Incline,
    law: Law,
    *,
    checkpoints: str | PathLike[str] | None = None,
    resume: bool = True,
    watch: Watcher | None = None,
    **settings: Unpack[SimulationKeywords],
) -> Simulation:
    """Simulate grains of `grain_diameter` from rest, with a frame every `interval` up to `until`.

    If it has to stop, the ConvergenceError's `partial` holds its frames.

    Parameters
    ----------
    scenario
        The apparatus, and the grains in it at the start.
    law
        With a value for every parameter.
    checkpoints
        A folder in which the run saves itself.
    resume
        Whether to continue from what that folder holds, or to start again.
    watch
        Called with the progress.
    **settings
        The grains, the times and the grid, as `grainflow simulate --help` lists them.
    """
    if not isinstance(scenario, Collapse | Silo | Incline):
        raise InputError(f"Give gf.Collapse(...), gf.Silo(...) or gf.Incline(...), not {scenario}.")
    given = build_settings(SimulationSettings, settings, "A simulation")
    facts = _facts(scenario, given)
    end, step = quantity("until", given.until), quantity("interval", given.interval)
    if step > end:
        raise InputError(f"--interval {given.interval} exceeds --until {given.until}. Lower it.")

    asked = None if given.cells is None else count("cells", given.cells)
    layout = scenario.layout(asked)
    cell, width, cells, usual = layout.cell, layout.width, layout.cells, layout.output_cells
    walls = tuple(replace(w, kind=stated_kind(facts, w.shape.side) or w.kind) for w in layout.walls)
    apparatus = Apparatus.from_attributes(facts, walls=walls, periodic=layout.periodic)
    box = Box.around(apparatus, (0.0, 0.0), cell, layout.columns, layout.rows)
    _check_janssen_depth(box, cells)
    written = usual if given.output_cells is None else count("output_cells", given.output_cells)
    stride, coarsest = cells / written, max(1, min(cells, box.rows) / 4)
    if not 1 <= stride <= coarsest:
        raise InputError(f"Keep --output-cells between {math.ceil(cells / coarsest)} and {cells}.")
    solver = ForwardSolver.of(box, cell, scenario.height, law, facts)
    solver.check_times(end, step)
    shown = box.rows * (box.rows if box.periodic else box.columns)
    refuse_too_large(box, width / cell * scenario.height / cell, end / step * shown)
    times = step * np.arange(1, int(end / step + 1e-9) + 1)
    job = _describe_job(scenario, law, facts, box, step)
    checkpoint = Checkpoint(Path(checkpoints), "simulation", job) if checkpoints else None
    if checkpoints and not resume:
        drop_checkpoints(Path(checkpoints))
    frames: list[np.ndarray] = []

    def so_far() -> Simulation:
        observed, truth = gather_frames(
            solver, times[: len(frames)], frames[: len(times)], stride, facts
        )
        return Simulation(
            observed, truth.assign_attrs(layout.facts, solver_cells=cells, law=name_of(law))
        )

    try:
        with one_blas_thread():
            fill = block(box, width / cell, scenario.height / cell)
            _collect(frames, solver, fill, times, checkpoint, watch)
    except ConvergenceError as error:
        error.partial = so_far() if frames else None
        raise
    return so_far()


def _check_janssen_depth(box: Box, cells: int) -> None:
    """Side walls bear falling grains within a depth W / (2 mu_w), which the grid must resolve."""
    walls = box.apparatus.side_walls
    if box.periodic or not (walls and walls.friction):
        return
    needed = cells * TUNING.forward.least_janssen_depth * 2 * walls.friction / walls.gap
    if cells < round(needed, 9):
        raise InputError(
            "Side walls this close bear the grains' weight within a fraction of a cell. "
            f"Raise --cells to {math.ceil(needed)} or more, or check the unit of --wall-gap."
        )


def _describe_job(scenario: Any, law: Law, facts: dict[str, Any], box: Box, step: float) -> str:
    """As a checkpoint of format 1 spells it."""
    walls = {side: box.apparatus.wall_on(side) for side in ("left", "right", "bottom")}
    bare = "periodic" if box.periodic else "open"
    sides = ", ".join(
        f"{side}={wall.kind.name if wall else bare!r}" for side, wall in walls.items()
    )
    grid = f"Box(columns={box.columns}, rows={box.rows}, {sides}, outlet={box.outlet})"
    return f"({scenario!r}, {name_of(law)!r}, {law.parameters!r}, {facts!r}, {grid}, {step!r})"


def _collect(
    frames: list[np.ndarray],
    solver: ForwardSolver,
    fill: np.ndarray,
    times: np.ndarray,
    checkpoint: Checkpoint | None,
    watch: Watcher | None,
) -> None:
    if stored := checkpoint and checkpoint.load():
        state = State._make(stored[0][: len(State._fields)])
        frames += stored[0][len(state) :]
    else:
        state = solver.start(fill)
    try:
        for time in times[len(frames) :]:
            for state in solver.steps(state, time):  # noqa: B020
                if checkpoint and checkpoint.due:
                    checkpoint.save([*state, *frames])
                if watch:
                    watch(Progress(solver.time_of(state), times[-1], {"t": solver.time_of(state)}))
            frames.append(sample_state(solver, state))
    except KeyboardInterrupt:
        if checkpoint:
            checkpoint.save([*state, *frames])
        raise


def _facts(scenario: Collapse | Silo | Incline, given: SimulationSettings) -> dict[str, Any]:
    facts = given.attributes()
    for name, size in vars(scenario).items():
        if name != "slope" and facts["grain_diameter"] > size / 2:
            raise InputError(
                f"The grain diameter, {facts['grain_diameter']:g}, is over half of --{name} "
                f"{size:g}, so the grains are no continuum. Check the units of both."
            )
    scenario.check(facts)
    title = f"{type(scenario).__name__}, simulated with grainflow"
    return {"title": title, "slope": getattr(scenario, "slope", 0.0)} | facts
