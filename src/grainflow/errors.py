"""Errors meant for users: each says what was found and what to do."""

import errno
import re
from typing import Any

_NO_MEMORY = re.compile(
    "resource_exhausted|out of memory|bad_alloc|allocat|failed to map segment|new thread", re.I
)
"""How XLA, NetCDF, the loader and the interpreter say it, none of them with a MemoryError."""


class GrainflowError(Exception):
    """Base of every error that grainflow raises on purpose."""


class InputError(GrainflowError, ValueError):
    """A file or a setting cannot be used."""


class NoData(InputError):
    """A file may be sound, but is not of the kind that was asked for."""


class ConvergenceError(GrainflowError):
    """A solve diverged or did not settle. `partial` holds what it reached, if anything."""

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


def missing_extra(need: str, extra: str) -> InputError:
    return InputError(
        f"{need} needs the '{extra}' extra. In grainflow's folder, run: pip install '.[{extra}]'"
    )


def explain(error: Exception) -> str | None:
    """One line with the remedy, if the machine is the cause of the error."""
    if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
        return "The memory ran out. Close other programs, or use fewer frames or a coarser grid."
    if not isinstance(error, OSError):
        return None
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full ({error.strerror}). Free some space, or write to another one. "
            "Earlier results are as they were."
        )
    if isinstance(error, PermissionError):
        return f"{error}. Close any program that holds it open, or check its permissions."
    return str(error)
