"""How NumPy work uses the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_MOST = 4
"""More would wait for the interpreter's lock."""


_lock, _users, _limit = Lock(), 0, ExitStack()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are too small for more. The limit is global, so its last user lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def side_by_side[Item, Done](work: Callable[[Item], Done], items: Iterable[Item]) -> list[Done]:
    """Like `map`."""
    with one_blas_thread(), ThreadPoolExecutor(min(_MOST, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))


def in_turn[Item, Done](work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Like `side_by_side`, for more items than the memory would hold."""
    workers, started = min(_MOST, os.cpu_count() or 1), deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        yield from (future.result() for future in started)
