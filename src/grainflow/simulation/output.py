"""The solver's states as frames, and the frames as observed.nc and truth.nc."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from grainflow.data.layout import FORMAT_VERSION, GRID
from grainflow.physics.fields import length
from grainflow.simulation.outlines import front_of, outline_of
from grainflow.simulation.solver import ForwardSolver
from grainflow.solvers.flow.mesh import Mesh, Motion
from grainflow.solvers.flow.stepping import State
from grainflow.tuning import TUNING


class CellValues(NamedTuple):
    """Values at the cells' centres, in the solver's units."""

    fill: np.ndarray
    u: np.ndarray
    v: np.ndarray
    p: np.ndarray
    shear_rate: np.ndarray
    load: np.ndarray
    """The normal stress on the cell's floor."""


def sample_state(solver: ForwardSolver, state: State) -> np.ndarray:
    """The fields of a `CellValues`, stacked."""
    used = np.zeros(state.fill.shape, bool)
    used.ravel()[state.cells] = True
    motion = Motion(Mesh(solver.box, used).motion(state.stream).stacked.mean(1))
    # In a cut cell the solver holds the pressure in the middle of the grains, not of the cell.
    offset = (1 - state.fill[used]) / 2 * np.cos(solver.box.apparatus.slope)
    pressure = np.maximum(state.pressure - offset, np.minimum(state.pressure, 0))
    frame = np.zeros((len(CellValues._fields), *used.shape), np.float32)
    frame[:, used] = state.fill[used], *motion.vector, pressure, length(motion.tensor), state.load
    return frame


def gather_frames(
    solver: ForwardSolver,
    times: np.ndarray,
    frames: Sequence[np.ndarray],
    stride: float,
    facts: dict[str, Any],
) -> tuple[xr.Dataset, xr.Dataset]:
    """What an experiment would see, and what it would not, at points `stride` cells apart."""
    box, cell = solver.box, solver.cell
    if box.periodic:  # one column stands for all, and a square of them can be seen and fitted
        frames = [np.repeat(frame, box.rows, axis=1) for frame in frames]
    fine = [CellValues(*frame) for frame in frames]
    along, up = (_interpolation(count, stride) for count in fine[0].fill.shape)
    fields = CellValues(
        *np.stack([up @ (along @ frame).swapaxes(1, 2) for frame in frames], axis=1)
    )
    inside = fields.fill > 0.5
    coordinates = {"t": times} | {
        name: (np.arange(len(weights)) + 0.5) * stride * cell
        for name, weights in (("y", up), ("x", along))
    }

    def on_grains(field: np.ndarray, unit: float) -> tuple[tuple[str, ...], np.ndarray]:
        return GRID, np.where(inside, field * np.float32(unit), np.float32(np.nan))

    outlines = [outline_of(frame.fill) * cell for frame in fine]
    x, y = np.hstack(outlines)
    surface = {"t": np.repeat(times, [line.shape[1] for line in outlines]), "x": x, "y": y}
    # A fit has no condition for an outlet, nor for a wall on which grains both stick and slide.
    declared = (w for w in box.apparatus.walls if not (w.shape.opening or w.kind.friction))
    observed = xr.Dataset(
        {"u": on_grains(fields.u, solver.speed), "v": on_grains(fields.v, solver.speed)}
        | {f"surface_{k}": ("surface_point", a) for k, a in (surface | {"p": 0 * x}).items()},
        coordinates,
        facts
        | {f"boundary_{wall.shape.side}": wall.kind.name for wall in declared}
        | {"format_version": FORMAT_VERSION},
    )

    stress = facts["density"] * facts["packing"] * solver.speed**2
    # Averaged rather than sampled, so that its sum stays the force on the bed.
    pushes = (np.append(0, frame.load[:, 0].cumsum(dtype=float)) for frame in fine)
    edges = stride * np.arange(len(along) + 1)
    bed = np.diff([np.interp(edges, np.arange(len(push)), push) for push in pushes]) / stride
    flowing = inside & (
        fields.shear_rate * solver.material.depth**0.5 > TUNING.forward.flowing_rate
    )
    tuning = json.dumps(asdict(TUNING.forward))
    truth = xr.Dataset(
        {
            "p": on_grains(fields.p, stress),
            "bed_pressure": (("t", "x"), stress * bed),
            "flowing": (GRID, flowing.astype(np.int8)),
            "fill": (GRID, fields.fill),
            "area": ("t", [frame.fill.sum(dtype=float) * cell**2 for frame in fine]),
        },
        coordinates,
        solver.material.law.parameters | {"format_version": FORMAT_VERSION, "tuning": tuning},
    )
    if box.is_open("right"):
        truth["front"] = "t", [front_of(f.fill, solver.material.diameter) * cell for f in fine]
    return observed, truth


def _interpolation(cells: int, stride: float) -> np.ndarray:
    """The matrix that takes values at cells' centres to those of cells `stride` times larger."""
    places = (np.arange(int(cells / stride + 1e-9)) + 0.5) * stride - 0.5
    return np.maximum(1 - np.abs(places[:, None] - np.arange(cells)), 0).astype(np.float32)
