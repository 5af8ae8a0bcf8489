"""Parameters that are either given or to be fitted."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from numbers import Real
from typing import Any, ClassVar, Self, dataclass_transform

from grainflow.arrays import Array
from grainflow.errors import InputError
from grainflow.settings import assignments, key
from grainflow.units import friction, magnitude

type Parameter = Any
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
    units: ClassVar[dict[str, str]] = {}
    """Of the parameters that have one, none of which has a default."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def __post_init__(self) -> None:
        for name, value in self.parameters.items():
            if isinstance(value, str):
                object.__setattr__(self, name, value := self.number(name, value, name))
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
            if key(known) == key(name):
                return known
        raise InputError(
            f"{type(self).__name__} has no parameter {name!r}. "
            f"Choose from: {', '.join(self.parameters)}."
        )

    def given(self, values: Mapping[str, Parameter]) -> Self:
        """A checked copy with these parameters replaced."""
        return replace(self, **{self.spelled(name): value for name, value in values.items()})

    def fixed(self, items: Any) -> Self:
        """A checked copy with what --fix states: a mapping, or texts like "I0=0.3"."""
        return self.given(self.parse_fixed(items))

    @classmethod
    def parse_fixed(cls, items: Any) -> dict[str, float]:
        stated = assignments("fix", items).items()
        return {name: cls.number(name, value, f"--fix {name}") for name, value in stated}

    @classmethod
    def number(cls, name: str, typed: Any, label: str) -> float:
        """A parameter whose name starts with mu is a friction, and may be given as an angle."""
        if key(name).startswith("mu"):
            return friction(typed, label)
        return magnitude(typed, cls.units.get(key(name), ""), label)

    def at(self, values: Mapping[str, Array]) -> Self:
        """An unchecked copy for solvers, which pass traced values and names of their own."""
        trial = copy.copy(self)
        vars(trial).update({name: values[name] for name in self.parameters if name in values})
        return trial
