"""How work uses the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event, Lock

from threadpoolctl import threadpool_limits

from grainflow.progress import Progress, Watcher

_MOST = 4
"""More would wait for the interpreter's lock."""

_JOBS_A_CORE, _PATIENCE = 3, 0.1
"""Sharing the cores, five jobs end together. And the seconds between looks at them."""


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


def together[Done](
    jobs: Sequence[Callable[[Watcher | None], Done]], watch: Watcher | None
) -> list[Done]:
    """Long jobs at once. `watch` hears their summed progress, on the caller's thread.

    An error or an interrupt stops them all, each when it next reports.
    """
    if len(jobs) == 1:
        return [jobs[0](watch)]
    stopped, reports, latest = Event(), SimpleQueue[tuple[int, Progress]](), dict[int, Progress]()

    def report(index: int, progress: Progress) -> None:
        if stopped.is_set():
            raise CancelledError
        reports.put((index, progress))

    pool = ThreadPoolExecutor(_JOBS_A_CORE * min(_MOST, os.cpu_count() or 1))
    try:
        started = [pool.submit(job, partial(report, index)) for index, job in enumerate(jobs)]
        while len([one.result() for one in started if one.done()]) < len(jobs):
            with suppress(Empty):
                index, latest[index] = reports.get(timeout=_PATIENCE)
                steps, planned, _ = zip(*latest.values(), strict=True)
                if watch:
                    watch(Progress(sum(steps), sum(planned), latest[min(latest)].estimates))
        return [one.result() for one in started]
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
