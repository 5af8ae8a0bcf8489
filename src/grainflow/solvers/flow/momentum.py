"""One implicit step of the momentum balance, by a primal-dual Newton iteration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from grainflow.physics.balances import side_wall_drag
from grainflow.physics.constitutive import inertial_number, shear_stress
from grainflow.physics.laws import Law
from grainflow.solvers.flow.friction import Friction
from grainflow.solvers.flow.janssen import borne_by_upright_walls, relief
from grainflow.solvers.flow.mesh import Mesh, Motion
from grainflow.solvers.flow.slip import Slip
from grainflow.solvers.flow.system import System, Tangent
from grainflow.tuning import TUNING

_TUNING = TUNING.forward
_STEP = 1e-3
"""In the logarithm of I, for the law's slope."""


@dataclass(frozen=True)
class Material:
    law: Law
    diameter: float
    depth: float
    """Of the grains at the start. It sets the scales of the regularisation and the tolerance."""

    packing: float = 1.0


class Balance(NamedTuple):
    """A solution, which is also the next step's first guess."""

    stream: np.ndarray
    pressure: np.ndarray
    """In each cell."""

    load: np.ndarray
    """The normal stress on each cell's floor."""

    contact_pressure: np.ndarray
    """The pressure that friction feels, in each quarter."""

    direction: np.ndarray
    """Stress and wall drag as shares of their limits, stacked as a `Motion`: the dual variables."""


def solve_momentum(
    mesh: Mesh,
    material: Material,
    fill: np.ndarray,
    advected: np.ndarray,
    step: float,
    guess: Balance,
    iterations: int,
) -> tuple[Balance, float]:
    """One backward step of the momentum balance, with a stream function that keeps div u = 0.

        fill (u - advected) / step = -grad p + div tau + fill g + the side walls' drag

    `fill`, (cell,), is each cell's share of grains, and `advected`, (2, quarter, cell), is the
    velocity that the grains bring along. Friction takes the previous iteration's pressure, less
    what the walls will bear of it. Also returns the last change of velocity, in tolerances.
    """
    stream, pressure, load, contact_pressure, _ = guess
    stream, direction = stream.copy(), Motion(guess.direction.copy())
    speed, apparatus = material.depth**0.5, mesh.box.apparatus
    falling = advected + step * np.array(apparatus.down)[:, None, None]
    inertia = fill / step
    friction = apparatus.side_walls and apparatus.side_walls.friction
    backward = np.array([-1.0, 0.0])
    drag_per_pressure, _ = side_wall_drag(backward, 1.0, (friction or 0) / apparatus.wall_gap, 0.0)
    slip = Slip(mesh, stream, _TUNING.creep_rate * speed)
    system, motion, unsettled = System(mesh, slip.nodes), mesh.motion(stream), np.inf
    of_inertia = np.array([1, 0, 1])[:, None, None] * np.broadcast_to(
        inertia, contact_pressure.shape
    )
    for _ in range(iterations):
        inner = Friction(motion.tensor, direction.tensor, _TUNING.creep_rate / speed)
        stress, of_stress, strength = _stress(material, inner, contact_pressure, fill)
        traction = slip.traction(stream, load, contact_pressure - strength * direction.tensor[0])
        force, of_force, walls = inertia * (motion.vector - falling), of_inertia, None
        if drag_per_pressure:
            walls = Friction(motion.vector, direction.vector, _TUNING.creep_rate * speed)
            force += drag_per_pressure * contact_pressure * walls.along
            of_force = of_force + walls.tangent(drag_per_pressure * contact_pressure)

        forces, tangent = Motion.of(stress, force), Tangent(of_stress, of_force)
        correction = system.solve(tangent, forces, traction)
        change = mesh.motion(correction)
        stream += correction
        motion.stacked[...] += change.stacked
        forces.stacked[...] += tangent.apply(change).stacked
        direction.tensor[...] = inner.direction(change.tensor)
        slip.follow(correction)
        if walls:
            direction.vector[...] = walls.direction(change.vector)
        pressure, load = mesh.pressure(forces)
        _, lifting = forces.vector
        felt, contact_pressure = contact_pressure, _contact_pressure(mesh, pressure, lifting, fill)
        borne = borne_by_upright_walls(mesh, forces.tensor[1], felt)
        if walls:
            borne -= drag_per_pressure * direction.vector[1].mean(0)
        lagging = False
        if borne.any():
            relieved = relief(mesh, borne, (contact_pressure - felt).mean(0))
            lagging = norm(relieved) > _TUNING.pressure_tolerance * norm(felt.mean(0))
            pressure, load = pressure + relieved, load + relieved
            contact_pressure = _contact_pressure(mesh, pressure, lifting, fill)
        mean_square = (fill * change.vector**2).sum() / (4 * fill.sum())
        if (unsettled := mean_square**0.5 / (_TUNING.tolerance * speed)) < 1 and not lagging:
            break
    return Balance(stream, pressure, load, contact_pressure, direction.stacked), unsettled


def _stress(
    material: Material, shear: Friction, pressure: np.ndarray, fill: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The deviator (xx, xy), its tangent (xx-xx, xx-xy, xy-xy), and its size where grains flow.

    tau = max(mu(I) p, eta_least rate) 2D / rate + eta_extension 2D
    """
    rate, along = shear.size, shear.along
    inertial = inertial_number(rate, pressure + 1e-9, material.diameter, 1 / material.packing)
    mu = material.law(inertial)
    rise = np.maximum(material.law(inertial * (1 + _STEP)) - mu, 0) / (_STEP * rate)
    least = fill * _TUNING.least_viscosity * material.diameter**1.5
    loose = shear_stress(mu, pressure) < least * rate
    pressure, viscosity = pressure * ~loose, _TUNING.extension + least * loose

    tangent = shear.tangent(shear_stress(mu, pressure))
    tangent[:2] += rise * pressure * along[0] * along
    tangent[2] += rise * pressure * along[1] ** 2
    tangent[::2] += viscosity
    strength = shear_stress(mu, pressure) + viscosity * rate
    return strength * along, tangent, strength


def _contact_pressure(
    mesh: Mesh, pressure: np.ndarray, lifting: np.ndarray, fill: np.ndarray
) -> np.ndarray:
    """The pressure at each quarter's corner. Grains bear no tension.

    The mean about the corner damps waves of two cells, which grow where the law is ill-posed.
    """
    half_cell = lifting * np.array([[0.5], [0.5], [-0.5], [-0.5]])
    contact_pressure = pressure + half_cell
    contact_pressure += fill * (mesh.corner_mean(contact_pressure, fill) - contact_pressure)
    return np.maximum(contact_pressure, 0) * (fill > 0)
