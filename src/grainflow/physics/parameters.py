"""Parameters that are either given or to be fitted."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from numbers import Real
from typing import Any, ClassVar, Self, TypeAlias, dataclass_transform

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.errors import InputError

Parameter: TypeAlias = Any
"""A number, or an `Unknown`."""


@dataclass(frozen=True)
class Unknown:
    """A parameter to fit, from `start`, strictly inside `bounds`."""

    start: float
    bounds: tuple[float, float] = (0.0, math.inf)

    def __post_init__(self) -> None:
        if not self.bounds[0] < self.start < self.bounds[1]:
            raise InputError(f"The start {self.start} must lie inside the bounds {self.bounds}.")


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Parametric:
    """A formula whose annotated attributes are its parameters."""

    positive: ClassVar[tuple[str, ...]] = ()
    increasing: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def __post_init__(self) -> None:
        for name, value in self.parameters.items():
            if isinstance(value, Unknown):
                if name in self.positive and value.bounds[0] < 0:
                    raise InputError(f"{name} is positive: raise its lower bound to 0 or more.")
            elif not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{name} must be a finite number or an Unknown, not {value!r}.")
            elif name in self.positive and value <= 0:
                raise InputError(f"{name} must be positive, not {value}.")
        given = [name for name in self.increasing if name not in self.unknowns]
        for lower, upper in pairwise(given):
            if getattr(self, lower) >= getattr(self, upper):
                raise InputError(f"{lower} must be smaller than {upper}.")

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Keyword-only fields are options, not parameters."""
        return {f.name: getattr(self, f.name) for f in fields(self) if not f.kw_only}

    @property
    def unknowns(self) -> dict[str, Unknown]:
        return {k: value for k, value in self.parameters.items() if isinstance(value, Unknown)}

    def spelled(self, name: str) -> str:
        """The parameter that a user means by `name`, whatever its letter case."""
        for known in self.parameters:
            if known.lower() == name.strip().lower().replace("-", "_"):
                return known
        raise InputError(
            f"{type(self).__name__} has no parameter {name!r}. "
            f"Choose from: {', '.join(self.parameters)}."
        )

    def given(self, values: Mapping[str, Parameter]) -> Self:
        """A checked copy with these parameters replaced."""
        return replace(self, **{self.spelled(name): value for name, value in values.items()})

    def at(self, values: Mapping[str, Array]) -> Self:
        """An unchecked copy for solvers, which pass traced values and names of their own."""
        trial = copy.copy(self)
        vars(trial).update({name: values[name] for name in self.parameters if name in values})
        return trial


@dataclass(frozen=True)
class Coordinates:
    """Maps an unconstrained vector to parameters that keep their bounds and their order."""

    parameters: Mapping[str, Parameter]
    increasing: tuple[str, ...] = ()

    @classmethod
    def of(cls, formula: Parametric, **extra: Parameter) -> "Coordinates":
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
