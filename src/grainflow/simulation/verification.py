"""`verify`: does a fitted law predict the flow that it was fitted to?"""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data.layout import FORMAT_VERSION
from grainflow.data.region import evenly
from grainflow.errors import ConvergenceError, InputError
from grainflow.io.preparation import prepare
from grainflow.physics.laws import Law
from grainflow.simulation.measured import MeasuredFlow
from grainflow.simulation.outlines import front_of, outline_of
from grainflow.simulation.placement import Placement, place_box
from grainflow.simulation.solver import ForwardSolver, refuse_too_large
from grainflow.threads import one_blas_thread
from grainflow.tuning import TUNING


def verify(flow: xr.Dataset, law: Law, wall_friction: float | None = None) -> xr.Dataset:
    """Simulate `law` from the first frame of a flow that states its conditions, and compare.

    `wall_friction` is the fitted value, where the flow left it to the fit. The result is in the
    flow's units and axes. Its attribute `stopped` says why it ends early, if it does. A wall whose
    kind the data cannot show is simulated as both, and `no_slip_run_out` is the second outcome.
    """
    flow = prepare(flow)
    flow = flow if wall_friction is None else flow.assign_attrs(wall_friction=wall_friction)
    facts = flow.attrs
    if facts.get("wall_friction") == "fit":
        raise InputError("The side walls' friction was left to the fit. Pass its fitted value.")
    film = MeasuredFlow.of(flow)
    grid = place_box(film)
    verified = _compare(film, grid, law, facts)
    if not grid.unknown:
        return verified
    rough = grid.roughen()
    return verified.assign(no_slip_run_out=_compare(film, rough, law, facts)["predicted_run_out"])


def _compare(film: MeasuredFlow, grid: Placement, law: Law, facts: dict[str, Any]) -> xr.Dataset:
    solver = ForwardSolver.of(grid.box, grid.cell, grid.depth, law, facts)
    refuse_too_large(
        grid.box,
        film.area / grid.cell**2,
        TUNING.verification.frames * grid.box.columns * grid.box.rows,
    )

    frames = evenly(len(film.region.t), TUNING.verification.frames)
    times, (x, y) = film.region.t[frames], grid.axes()
    solver.check_times(times[-1] - times[0], np.diff(times).min())
    centres = x[1:] - grid.cell / 2, y[1:] - grid.cell / 2
    in_view = _in_view(film, grid)
    observed = [film.share_at(frame, *centres, grid.cell) * in_view for frame in frames]
    velocity = film.first_velocity(0, x, centres[1]), film.first_velocity(1, centres[0], y)
    predicted, stopped = [observed[0]], ""
    try:
        with one_blas_thread():
            state = solver.start(observed[0], velocity)
            for time in times[1:]:
                state = deque(solver.steps(state, time - times[0]), maxlen=1).pop()
                predicted.append(state.fill)
    except ConvergenceError:
        if len(predicted) < 2:
            raise InputError(f"The first frame of {film.source} cannot be advanced.") from None
        stopped = (
            f"The prediction left its domain or failed after t = {times[len(predicted) - 1]:g}."
        )

    # A front thinner than a grain, or than the data's own step, cannot be seen.
    thickness = max(facts["grain_diameter"], film.region.steps[1])
    heading = -1 if film.velocity[0].sum() < 0 and grid.box.is_open("left") else 1
    seen = np.array(observed[: len(predicted)])
    differing = np.abs(np.array(predicted) * in_view - seen).sum((1, 2))
    found = {"mismatch": ("t", differing / seen.sum((1, 2)))}
    for name, fills in (("predicted", predicted), ("observed", list(seen))):
        fronts = np.array([front_of(fill[::heading], thickness / grid.cell) for fill in fills])
        if name == "observed" and film.gridded:  # at the picture's edge, it may lie beyond
            fronts[fronts > np.flatnonzero(in_view[::heading])[-1]] = np.nan
        outline_x, outline_y = _outlines(fills, grid)
        found |= {
            f"{name}_run_out": ("t", (fronts - fronts[0]) * grid.cell),
            f"{name}_x": (("t", f"{name}_point"), outline_x),
            f"{name}_y": (("t", f"{name}_point"), film.y_sign * outline_y),
        }
    attributes = {name: facts[name] for name in ("y_axis", "unit_system")} | {
        "front_thickness": thickness,
        "assumed_walls": ", ".join(grid.assumed),
        "unknown_walls": " and ".join(grid.unknown),
        "stopped": stopped,
        "format_version": FORMAT_VERSION,
    }
    return xr.Dataset(found, {"t": times[: len(predicted)]}, attributes)


def _in_view(film: MeasuredFlow, grid: Placement) -> np.ndarray:
    """The columns that the picture shows, or that lie between it and a wall."""
    x, seen = grid.axes()[0][1:] - grid.cell / 2, film.region.x
    margin = film.region.steps[0] / 2
    after_left = (x > seen[0] - margin) | (not grid.box.is_open("left"))
    return (after_left & ((x < seen[-1] + margin) | (not grid.box.is_open("right"))))[:, None]


def _outlines(fills: Sequence[np.ndarray], grid: Placement) -> np.ndarray:
    """(x, y) on (frame, point), padded with NaN."""
    lines = [outline_of(fill) for fill in fills]
    padded = np.full((2, len(lines), max(line.shape[1] for line in lines)), np.nan)
    for frame, line in enumerate(lines):
        padded[:, frame, : line.shape[1]] = line
    return padded * grid.cell + np.array(grid.origin)[:, None, None]
