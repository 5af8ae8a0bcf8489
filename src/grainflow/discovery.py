"""Finds the laws, the readers and the kinds of wall, so that a new one is only a new file."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def find_in(package: str, name: str) -> list[Any]:
    """The value of `name` in each module of the package that defines it."""
    modules = iter_modules(import_module(package).__path__)
    loaded = (import_module(f"{package}.{module.name}") for module in modules)
    return [getattr(module, name) for module in loaded if hasattr(module, name)]
