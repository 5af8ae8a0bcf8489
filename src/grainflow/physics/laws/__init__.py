"""Friction laws: the ratio of shear stress to pressure as a function of the inertial number.

A module here that defines `LAW` is a choice of --law, and a rival in every fit.
"""

from functools import cache

from grainflow.discovery import find_in
from grainflow.errors import InputError
from grainflow.physics.laws.base import Law
from grainflow.physics.laws.mu_i import MuI
from grainflow.settings import choice

__all__ = ["Law", "MuI", "known_laws", "law_named", "name_of", "resolve_law"]


@cache
def known_laws() -> dict[str, type[Law]]:
    """The default first, and then by their number of parameters."""
    laws = sorted(find_in(__name__, "LAW"), key=lambda law: (law is not MuI, len(law().parameters)))
    return {law.NAME: law for law in laws}


def law_named(name: str) -> Law:
    return known_laws()[choice("law", name, known_laws())]()


def resolve_law(law: Law | str | None) -> Law:
    if law is None or isinstance(law, str):
        return law_named(law or MuI.NAME)
    if not isinstance(law, Law):
        raise InputError(f"The law must be a Law such as gf.MuI(I0=0.3), not {law!r}.")
    return law


def name_of(law: Law) -> str:
    return law.NAME if type(law) in known_laws().values() else type(law).__name__
