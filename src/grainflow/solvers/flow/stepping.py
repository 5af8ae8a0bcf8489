"""Advances a flow in time: the surface explicitly, and the momentum by BDF2 along paths."""

import math
from typing import NamedTuple

import numpy as np

from grainflow.errors import ConvergenceError
from grainflow.solvers.flow.advection import advect
from grainflow.solvers.flow.box import Box, dilate, face_velocities, faces_of
from grainflow.solvers.flow.interface import fill_pockets, move_interface
from grainflow.solvers.flow.mesh import Mesh
from grainflow.solvers.flow.momentum import Balance, Material, solve_momentum
from grainflow.tuning import TUNING

_TUNING = TUNING.forward


class State(NamedTuple):
    """All that the next step needs. The last four are a `Balance`'s, on `cells`.

    A checkpoint stores them in this order.
    """

    time: float
    taken: int
    step: float
    fill: np.ndarray
    stream: np.ndarray
    trend: np.ndarray
    """The rate of change of `stream`."""

    u_rate: np.ndarray
    v_rate: np.ndarray
    """Acceleration along the grains' paths, over the last step."""

    cells: np.ndarray
    pressure: np.ndarray
    load: np.ndarray
    contact_pressure: np.ndarray
    direction: np.ndarray


def start_flow(
    box: Box, material: Material, fill: np.ndarray, u: np.ndarray, v: np.ndarray
) -> State:
    """The first state, from velocities on the faces that need not be free of divergence."""
    mesh = Mesh(box, dilate(dilate(fill > 0)))
    step, count = _TUNING.first_step / material.depth**0.5, len(mesh.cells)
    share, advected = fill[mesh.i, mesh.j], mesh.in_quarters(u, v)
    rest = np.zeros(box.nodes)
    balance = Balance(
        rest, np.zeros(count), np.zeros(count), np.zeros((4, count)), np.zeros((4, 4, count))
    )
    # The first solve has no pressure and so no friction: it only removes the divergence.
    balance = solve_momentum(mesh, material, share, advected, 1e-3 * step, balance, 1)[0]
    stream, advected = balance.stream, mesh.motion(balance.stream).vector
    balance = balance._replace(contact_pressure=np.zeros((4, count)))
    for _ in range(_TUNING.first_iterations):
        balance = solve_momentum(mesh, material, share, advected, step, balance, 1)[0]
    trend = (balance.stream - stream) / step
    return State(0.0, 0, 5 * step, fill, stream, trend, 0 * u, 0 * v, mesh.cells, *balance[1:])


def advance(box: Box, material: Material, state: State, until: float) -> State:
    """The state one step later. Steps are even, so that one of them ends at `until`.

    BDF2 along the paths, with the ratio r of this step to the last and m = r / (1 + 2 r):

        (u - u_old - m step a_old) / ((1 - m) step) = force per unit mass
    """
    steps = math.ceil((until - state.time) / _next_step(box, material, state) - 1e-9)
    step = (until - state.time) / steps
    ratio = step / state.step if state.taken else 0.0
    memory = ratio / (1 + 2 * ratio)

    fill, u_rate, v_rate = state.fill.copy(), 0 * state.u_rate, 0 * state.v_rate
    cells, upright, level, nodes = _window(state.fill)
    u, v = face_velocities(state.stream[nodes])
    u, v = np.array([u, state.u_rate[upright]]), np.array([v, state.v_rate[level]])
    if not box.periodic:
        shifts = face_velocities(step * (state.stream[nodes] + step / 2 * state.trend[nodes]))
        known = faces_of(dilate(fill[cells] > 0))
        fill[cells] = move_interface(fill[cells], shifts, x_first=state.taken % 2 == 0)
        fill[cells] = fill_pockets(fill[cells], box.vents[cells[0]])
        u = advect(u, known[0], *shifts)
        v = advect(v.swapaxes(1, 2), known[1].T, shifts[1].T, shifts[0].T).swapaxes(1, 2)

    mesh = Mesh(box, dilate(dilate(fill[cells] > 0)))
    advected = mesh.in_quarters(u[0] + memory * step * u[1], v[0] + memory * step * v[1])
    earlier = np.minimum(np.searchsorted(state.cells, mesh.cells), len(state.cells) - 1)
    guess = Balance(
        state.stream + step * state.trend,
        *(held[..., earlier] for held in (getattr(state, name) for name in Balance._fields[1:])),
    )
    share = fill[mesh.i, mesh.j]
    (stream, *held), unsettled = solve_momentum(
        mesh, material, share, advected, (1 - memory) * step, guess, _TUNING.iterations
    )
    if not unsettled < _TUNING.failed:
        raise ConvergenceError("the momentum balance did not settle")

    new_u, new_v = face_velocities(stream[nodes])
    u_rate[upright], v_rate[level] = (new_u - u[0]) / step, (new_v - v[0]) / step
    trend = np.zeros_like(stream)
    trend.ravel()[mesh.nodes] = (stream - state.stream).ravel()[mesh.nodes] / step
    time = until if steps == 1 else state.time + step
    return State(
        time, state.taken + 1, step, fill, stream, trend, u_rate, v_rate, mesh.cells, *held
    )


def _window(fill: np.ndarray) -> tuple[tuple[slice, slice], ...]:
    """The corner of the box that one step can touch: its cells, both kinds of face, and nodes."""
    columns, rows = (
        min(np.flatnonzero(fill.any(other))[-1] + 4, size)
        for other, size in zip((1, 0), fill.shape, strict=True)
    )
    margins = (0, 0), (1, 0), (0, 1), (3, 3)
    return tuple((slice(columns + right), slice(rows + above)) for right, above in margins)


def longest_step(box: Box, material: Material) -> float:
    """However slowly the grains move."""
    wave_speed = material.depth**0.5
    return (
        _TUNING.layer_step * wave_speed
        if box.periodic
        else _TUNING.courant / (_TUNING.slowest * wave_speed)
    )


def _next_step(box: Box, material: Material, state: State) -> float:
    longest = min(longest_step(box, material), _TUNING.step_growth * state.step)
    if box.periodic:
        return longest
    cells, *_, nodes = _window(state.fill)
    velocities = face_velocities(state.stream[nodes] + state.step / 2 * state.trend[nodes])
    touching = faces_of(state.fill[cells] > 1e-3)
    fastest = max(
        np.abs(velocity[faces]).max(initial=0)
        for velocity, faces in zip(velocities, touching, strict=True)
    )
    return min(_TUNING.courant / fastest, longest) if fastest else longest
