"""Runs the solver in the user's units, and stops it when it can go no further."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grainflow.errors import ConvergenceError, InputError
from grainflow.physics.laws import Law
from grainflow.solvers.flow.box import Box
from grainflow.solvers.flow.momentum import Material
from grainflow.solvers.flow.stepping import State, advance, longest_step, start_flow

MAX_STEPS = 1_000_000
_SHORTEST = 1e-4
"""Of a usual step."""

_ARRIVED = 0.01
"""The share of a cell at an open edge that counts as grains."""


@dataclass(frozen=True)
class ForwardSolver:
    box: Box
    material: Material
    cell: float
    gravity: float

    @classmethod
    def of(
        cls, box: Box, cell: float, depth: float, law: Law, facts: Mapping[str, Any]
    ) -> ForwardSolver:
        """`facts` are the attributes of a flow, in the units of `cell` and `depth`."""
        _check(law)
        material = Material(law, facts["grain_diameter"] / cell, depth / cell, facts["packing"])
        return cls(box, material, cell, facts["gravity"])

    @property
    def speed(self) -> float:
        """The solver's unit of speed. Its unit of length is `cell`."""
        return (self.gravity * self.cell) ** 0.5

    def time_of(self, state: State) -> float:
        return float(state.time * self.cell / self.speed)

    def check_times(self, until: float, interval: float) -> None:
        """Refuse a run that would not end, and frames between which nothing moves."""
        step = longest_step(self.box, self.material) * self.cell / self.speed
        if until > MAX_STEPS * step:
            raise InputError(
                f"Reaching t = {until:g} takes {until / step:.1g} steps or more, and the limit is "
                f"{MAX_STEPS:,}. Keep --until below {MAX_STEPS * step:.2g}, and check its unit."
            )
        if interval < _SHORTEST * step:
            raise InputError(
                f"Nothing moves in {interval:g}. Keep --interval above {_SHORTEST * step:.2g}, "
                "and check its unit."
            )

    def start(self, fill: np.ndarray, velocity: tuple[np.ndarray, ...] | None = None) -> State:
        columns, rows = fill.shape
        u, v = velocity or (np.zeros((columns + 1, rows)), np.zeros((columns, rows + 1)))
        return start_flow(self.box, self.material, fill, u / self.speed, v / self.speed)

    def steps(self, state: State, until: float) -> Iterator[State]:
        """Each state after `state`, up to the time `until`."""
        end = until * self.speed / self.cell
        while state.time < end:
            try:
                with np.errstate(all="ignore"):  # what overflows fails to settle, which is reported
                    state = advance(self.box, self.material, state, end)
            except ConvergenceError as error:
                raise ConvergenceError(
                    f"The solve failed at t = {self.time_of(state):.4g}: {error}. "
                    "Try fewer --cells, since fine grids feel where the law is ill-posed."
                ) from error
            self._check_inside(state)
            yield state

    def _check_inside(self, state: State) -> None:
        edges = {
            "the top of the domain": state.fill[:, -1].max(),
            "the end of the bed": max(
                state.fill[0].max() * self.box.is_open("left"),
                state.fill[-1].max() * self.box.is_open("right"),
            ),
        }
        when = f"at t = {self.time_of(state):.4g}"
        for edge, share in edges.items():
            if share > _ARRIVED:
                remedy = "Raise --length, or lower" if "bed" in edge else "Lower"
                raise ConvergenceError(f"Grains reached {edge} {when}. {remedy} --until.")
        if state.fill.sum() < 1:
            raise ConvergenceError(f"The last grains left {when}. Lower --until.")


def _check(law: Law) -> None:
    if not isinstance(law, Law):
        raise InputError(f"Give a law, such as gf.MuI(0.3, 0.54, 0.3), not {law!r}.")
    if law.local is not law:
        raise InputError("The solver is local, and would leave out A. Use --law mu-i.")
    if law.unknowns:
        raise InputError(
            f"A simulation needs every parameter of its law. Give {', '.join(law.unknowns)}."
        )
    if objection := law.objection():
        raise InputError(f"{objection}. Choose another law.")
    mu = law(np.geomspace(1e-6, 1e3, 50))
    if not (np.isfinite(mu) & (mu >= 0)).all():
        raise InputError("The law's friction is negative or undefined at some I. Check its values.")


def refuse_too_large(box: Box, filled: float, stored: float) -> None:
    """`filled` cells hold grains, and `stored` values of each field are kept."""
    band = 2 * 8 * 2.0 * box.rows
    needed = filled * (band + 4000) + 150.0 * box.columns * box.rows + 60 * stored
    if needed > (available := _memory()):
        raise InputError(
            f"This run needs about {needed / 1e9:,.0f} GB of memory, and the machine has "
            f"{available / 1e9:.0f} GB. Lower --cells, or raise --interval."
        )


def _memory() -> float:
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except AttributeError, ValueError:  # Windows does not say
        return 16e9
