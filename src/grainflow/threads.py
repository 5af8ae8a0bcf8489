"""Runs NumPy work side by side."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Done = TypeVar("Done")

_MOST = 4
"""More would wait for the interpreter's lock."""


def side_by_side(work: Callable[[Item], Done], items: Iterable[Item]) -> list[Done]:
    """Like `map`. Each item keeps to one thread, since its matrices are too small for more."""
    with threadpool_limits(1), ThreadPoolExecutor(min(_MOST, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))
