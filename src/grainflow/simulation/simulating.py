"""`simulate`: the flow that a law gives in a scenario."""

import math
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import ConvergenceError, InputError
from grainflow.physics.laws import Law, name_of
from grainflow.progress import Progress, Watcher
from grainflow.settings import built, count, quantity
from grainflow.simulation.result import Simulation
from grainflow.simulation.running import Run, refuse_too_large
from grainflow.simulation.sampling import datasets, frame_of
from grainflow.simulation.scenarios import Collapse, Incline, Silo, block
from grainflow.simulation.settings import Settings
from grainflow.solvers.flow.stepping import State
from grainflow.store.checkpoint import Checkpoint, drop_checkpoints
from grainflow.threads import one_blas_thread


def simulate(
    scenario: Collapse | Silo | Incline,
    law: Law,
    *,
    checkpoints: str | PathLike[str] | None = None,
    resume: bool = True,
    watch: Watcher | None = None,
    **settings: Any,
) -> Simulation:
    """Simulate grains of `grain_diameter` from rest, with a frame every `interval` up to `until`.

    `settings` are those of `Settings`. The run saves itself in the folder `checkpoints`, and
    continues from what it finds there unless `resume` is false. If it has to stop, the
    ConvergenceError's `partial` holds its frames.
    """
    if not isinstance(scenario, Collapse | Silo | Incline):
        raise InputError(f"Give gf.Collapse(...), gf.Silo(...) or gf.Incline(...), not {scenario}.")
    given = built(Settings, settings, "A simulation")
    facts = _facts(scenario, given)
    end, step = quantity("until", given.until), quantity("interval", given.interval)
    if step > end:
        raise InputError(f"--interval {given.interval} exceeds --until {given.until}. Lower it.")

    asked = None if given.cells is None else count("cells", given.cells)
    box, cell, width, sizes, cells, usual = scenario.layout(asked)
    written = usual if given.output_cells is None else count("output_cells", given.output_cells)
    stride, coarsest = cells / written, max(1, min(cells, box.rows) / 4)
    if not 1 <= stride <= coarsest:
        raise InputError(f"Keep --output-cells between {math.ceil(cells / coarsest)} and {cells}.")
    run = Run.of(box, cell, scenario.height, law, facts)
    run.check_times(end, step)
    shown = box.rows * (box.rows if box.periodic else box.columns)
    refuse_too_large(box, width / cell * scenario.height / cell, end / step * shown)
    times = step * np.arange(1, int(end / step + 1e-9) + 1)
    job = repr((scenario, name_of(law), law.parameters, facts, box, step))
    checkpoint = Checkpoint(Path(checkpoints), "simulation", job) if checkpoints else None
    if checkpoints and not resume:
        drop_checkpoints(Path(checkpoints))
    frames: list[np.ndarray] = []

    def so_far() -> Simulation:
        observed, truth = datasets(run, times[: len(frames)], frames[: len(times)], stride, facts)
        return Simulation(observed, truth.assign_attrs(sizes, solver_cells=cells, law=name_of(law)))

    try:
        with one_blas_thread():
            fill = block(box, width / cell, scenario.height / cell)
            _collect(frames, run, fill, times, checkpoint, watch)
    except ConvergenceError as error:
        error.partial = so_far() if frames else None
        raise
    return so_far()


def _collect(
    frames: list[np.ndarray],
    run: Run,
    fill: np.ndarray,
    times: np.ndarray,
    checkpoint: Checkpoint | None,
    watch: Watcher | None,
) -> None:
    if stored := checkpoint and checkpoint.load():
        state = State._make(stored[0][: len(State._fields)])
        frames += stored[0][len(state) :]
    else:
        state = run.start(fill)
    try:
        for time in times[len(frames) :]:
            for state in run.steps(state, time):  # noqa: B020
                if checkpoint and checkpoint.due:
                    checkpoint.save([*state, *frames])
                if watch:
                    watch(Progress(run.time_of(state), times[-1], {"t": run.time_of(state)}))
            frames.append(frame_of(run, state))
    except KeyboardInterrupt:
        if checkpoint:
            checkpoint.save([*state, *frames])
        raise


def _facts(scenario: Collapse | Silo | Incline, given: Settings) -> dict[str, Any]:
    facts = given.attributes()
    for name, size in vars(scenario).items():
        if name != "slope" and facts["grain_diameter"] > size / 2:
            raise InputError(
                f"The grain diameter, {facts['grain_diameter']:g}, is over half of --{name} "
                f"{size:g}, so the grains are no continuum. Check the units of both."
            )
    title = f"{type(scenario).__name__}, simulated with grainflow"
    return {"title": title, "slope": getattr(scenario, "slope", 0.0)} | facts
