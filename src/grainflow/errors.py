"""Errors meant for users: each says what was found and what to do."""

from typing import Any


class GrainflowError(Exception):
    """Base of every error that grainflow raises on purpose."""


class InputError(GrainflowError, ValueError):
    """A file or a setting cannot be used."""


class ConvergenceError(GrainflowError):
    """A solve diverged or did not settle. `partial` holds what it reached, if anything."""

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


def missing_extra(need: str, extra: str) -> InputError:
    return InputError(
        f"{need} needs the '{extra}' extra. In grainflow's folder, run: pip install '.[{extra}]'"
    )
