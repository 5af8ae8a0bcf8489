"""`simulate`: the flow that a law gives in a scenario."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from grainflow.data import units
from grainflow.data.units import Quantity
from grainflow.errors import ConvergenceError, InputError
from grainflow.physics.laws import Law, name_of
from grainflow.simulation.checkpoint import Checkpoint
from grainflow.simulation.running import Run, refuse_too_large
from grainflow.simulation.sampling import datasets, frame_of
from grainflow.simulation.scenarios import Collapse, Incline, Silo, block

Watch = Callable[[tuple[float, float, Mapping[str, Any]]], None]


@dataclass(frozen=True)
class Simulation:
    observed: xr.Dataset
    """Velocities and the free surface: what `fit` reads."""

    truth: xr.Dataset
    """The pressure and the law's parameters: what `score` reads."""

    def __str__(self) -> str:
        truth, sizes = self.truth, self.truth.sizes
        lines = [
            f"{self.observed.attrs['title']}: {sizes['t']} frames "
            f"to t = {truth['t'].values[-1]:g}, on {sizes['x']} × {sizes['y']} points."
        ]
        if "front" in truth:
            lines.append(f"The front, one grain thick, is at x = {truth['front'].values[-1]:.4g}.")
        if "outlet_width" in truth.attrs and sizes["t"] > 1:
            rate = -np.median(np.diff(truth["area"]) / np.diff(truth["t"]))
            width = truth.attrs["outlet_width"]
            lines.append(f"The outlet is {width:.4g} wide. Median flow rate, as area: {rate:.4g}.")
        if "layer_height" in truth.attrs:
            lines.append(f"The surface moves at {float(self.observed['u'][-1].max()):.4g}.")
        return "\n".join(lines)


def simulate(
    scenario: Collapse | Silo | Incline,
    law: Law,
    *,
    grain_diameter: Quantity,
    until: Quantity,
    interval: Quantity,
    cells: int | None = None,
    output_cells: int | None = None,
    gravity: Quantity | None = None,
    grain_density: Quantity | None = None,
    packing: Quantity = 1.0,
    wall_gap: Quantity | None = None,
    wall_friction: Quantity | None = None,
    checkpoints: str | PathLike[str] | None = None,
    watch: Watch | None = None,
) -> Simulation:
    """Simulate from rest, with a frame at every `interval` up to the time `until`.

    Without `gravity` all is in SI, and the grains' density is 2500. With it, any consistent units
    serve, and the density is 1. The run saves itself in the folder `checkpoints`, and continues
    from what it finds there. If it has to stop, the ConvergenceError's `partial` holds its frames.
    """
    if not isinstance(scenario, Collapse | Silo | Incline):
        raise InputError(f"Give gf.Collapse(...), gf.Silo(...) or gf.Incline(...), not {scenario}.")
    for flag, count in (("--cells", cells), ("--output-cells", output_cells)):
        if count is not None and not (isinstance(count, Integral) and count > 0):
            raise InputError(f"{flag} must be a positive whole number, not {count}.")
    facts = _facts(scenario, grain_diameter, gravity, grain_density, packing)
    facts |= _side_walls(wall_gap, wall_friction, facts["grain_diameter"])
    end, step = units.positive(until, "s", "--until"), units.positive(interval, "s", "--interval")
    if step > end:
        raise InputError(f"--interval {interval} exceeds --until {until}. Lower it to get a frame.")

    box, cell, width, sizes, cells, usual = scenario.layout(cells)
    stride, coarsest = cells / (output_cells or usual), max(1, min(cells, box.rows) / 4)
    if not 1 <= stride <= coarsest:
        raise InputError(f"Keep --output-cells between {math.ceil(cells / coarsest)} and {cells}.")
    run = Run.of(box, cell, scenario.height, law, facts)
    shown = box.rows * (box.rows if box.periodic else box.columns)
    refuse_too_large(box, width / cell * scenario.height / cell, end / step * shown)
    times = step * np.arange(1, int(end / step + 1e-9) + 1)
    job = repr((scenario, name_of(law), law.parameters, facts, box, step))
    checkpoint = Checkpoint(Path(checkpoints), job) if checkpoints else None
    frames: list[np.ndarray] = []

    def so_far() -> Simulation:
        observed, truth = datasets(run, times[: len(frames)], frames[: len(times)], stride, facts)
        return Simulation(observed, truth.assign_attrs(sizes, solver_cells=cells, law=name_of(law)))

    try:
        with threadpool_limits(1):  # threads only slow a band this narrow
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
    watch: Watch | None,
) -> None:
    state, earlier = (checkpoint and checkpoint.load()) or (run.start(fill), [])
    frames += earlier
    try:
        for time in times[len(frames) :]:
            for state in run.steps(state, time):  # noqa: B020
                if checkpoint:
                    checkpoint.save_if_due(state, frames)
                if watch:
                    watch((run.time_of(state), times[-1], {"t": run.time_of(state)}))
            frames.append(frame_of(run, state))
    except KeyboardInterrupt:
        if checkpoint:
            checkpoint.save(state, frames)
        raise


def _facts(
    scenario: Collapse | Silo | Incline,
    diameter: Quantity,
    gravity: Quantity | None,
    density: Quantity | None,
    packing: Quantity,
) -> dict[str, Any]:
    si = gravity is None
    density = (2500.0 if si else 1.0) if density is None else density
    facts: dict[str, Any] = {
        "title": f"{type(scenario).__name__}, simulated with grainflow",
        "grain_diameter": units.positive(diameter, "m", "--grain-diameter"),
        "density": units.positive(density, "kg/m**3", "--grain-density"),
        "packing": units.positive(packing, "", "--packing"),
        "gravity": units.positive(9.81 if gravity is None else gravity, "m/s**2", "--gravity"),
        "slope": getattr(scenario, "slope", 0.0),
        "unit_system": "SI" if si else "own",
    }
    if facts["packing"] > 1:
        raise InputError(f"--packing is a fraction of 1 at most, not {packing}.")
    for name, size in vars(scenario).items():
        if name != "slope" and facts["grain_diameter"] > size / 2:
            raise InputError(
                f"The grain diameter, {facts['grain_diameter']:g}, is over half of --{name} "
                f"{size:g}, so the grains are no continuum. Check the units of both."
            )
    return facts


def _side_walls(gap: Quantity | None, friction: Quantity | None, diameter: float) -> dict[str, Any]:
    if gap is None and friction is None:
        return {}
    if gap is None or friction is None:
        raise InputError("Side walls need both --wall-gap and --wall-friction. Give the other too.")
    walls = {
        "wall_gap": units.positive(gap, "m", "--wall-gap"),
        "wall_friction": units.magnitude(friction, "", "--wall-friction"),
    }
    if walls["wall_friction"] < 0:
        raise InputError(f"--wall-friction must be 0 or more, not {friction}.")
    if walls["wall_gap"] < diameter:
        raise InputError(f"--wall-gap {gap} is narrower than a grain. Check the units of both.")
    return walls
