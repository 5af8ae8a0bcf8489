"""The free numbers that an optimiser moves in place of bounded parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.errors import InputError
from grainflow.physics.parameters import Parameter, Parametric, Unknown


@dataclass(frozen=True)
class Coordinates:
    """Maps an unconstrained vector to parameters that keep their bounds and their order."""

    parameters: Mapping[str, Parameter]
    increasing: tuple[str, ...] = ()

    @classmethod
    def of(cls, formula: Parametric, **extra: Parameter) -> Coordinates:
        return cls(formula.parameters | extra, formula.increasing)

    @property
    def unknowns(self) -> dict[str, Unknown]:
        return {k: value for k, value in self.parameters.items() if isinstance(value, Unknown)}

    def values(self, free: Array) -> dict[str, Array]:
        xp = namespace(free)
        values = dict(self.parameters)
        for index, name in enumerate(self.unknowns):
            low, high = self._limits(name, values)
            if high < math.inf:
                values[name] = low + (high - low) * (1 + xp.tanh(free[index] / 2)) / 2
            elif self.unknowns[name].bounds[0] > -math.inf:
                values[name] = low + xp.exp(free[index])
            else:
                values[name] = free[index]
        return values

    def free(self, near: Mapping[str, float] | None = None) -> np.ndarray:
        """The vector closest to `near`, or to the starts, that a solver can still move from."""
        values, free = dict(self.parameters), np.zeros(len(self.unknowns))
        for index, (name, unknown) in enumerate(self.unknowns.items()):
            low, high = self._limits(name, values)
            if low >= high:
                raise InputError(f"The bounds and fixed values leave no room for {name}.")
            value = (near or {}).get(name, unknown.start)
            if near is None and not low < value < high:
                value = min(1.5 * low, (low + high) / 2) if value <= low else (low + 2 * high) / 3
            margin = 1e-3 * min(abs(unknown.start) or 1.0, high - low)
            values[name] = value = min(max(value, low + margin), high - margin)
            if high < math.inf:
                free[index] = math.log((value - low) / (high - value))
            else:
                free[index] = math.log(value - low) if low > -math.inf else value
        return free

    def _limits(self, name: str, values: Mapping[str, Array]) -> tuple[Array, float]:
        low, high = self.unknowns[name].bounds
        if name not in self.increasing:
            return low, high
        place = self.increasing.index(name)
        if place:
            previous = values[self.increasing[place - 1]]
            low = namespace(previous).maximum(low, previous)
        later = (self.parameters[other] for other in self.increasing[place + 1 :])
        return low, min([high, *(p.bounds[1] if isinstance(p, Unknown) else p for p in later)])
