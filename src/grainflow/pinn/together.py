"""Several trainings at once. One alone keeps only one core busy."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event

from grainflow.progress import Progress, Watcher

_JOBS_A_CORE, _MOST_JOBS = 3, 12
"""Jobs that share the cores end together, and leave none idle. Each needs its own memory."""

_PATIENCE = 0.1
"""Seconds between looks at them."""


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

    pool = ThreadPoolExecutor(min(_JOBS_A_CORE * (os.cpu_count() or 1), _MOST_JOBS))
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
