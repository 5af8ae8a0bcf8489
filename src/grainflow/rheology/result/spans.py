"""Long series of frames. A network is smooth in time, so a few of its values give the rest."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

_BATCH, _SPANS, _NODES = 50_000, 10, 10
"""Points at a time; the spans of a long series; the times in each at which the network is run."""

_TOLERANCE = 2e-3
"""For the last two terms of a Chebyshev series. The scaled fields are of order one."""


def is_long(frames: int) -> bool:
    return frames >= 3 * _NODES * _SPANS


def split_by_span(chosen: np.ndarray, cells: int, frames: int) -> list[np.ndarray]:
    """Batches of the flat indices `chosen`. In a long series, each has some cells for a span."""
    length = frames // _SPANS if is_long(frames) else frames
    batches = []
    for span in np.split(
        chosen, np.searchsorted(chosen, cells * np.arange(length, frames, length))
    ):
        by_cell = span if length == frames else span[np.argsort(span % cells, kind="stable")]
        batches += np.split(by_cell, range(_BATCH, len(span), _BATCH))
    return [np.sort(batch) for batch in batches if len(batch)]


def sample_in_time(
    sample: Callable[[np.ndarray], np.ndarray], points: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """`sample(points)`, as (k, n), from fewer calls where the points revisit their `cells`."""
    _, first, owner = np.unique(cells, return_index=True, return_inverse=True)
    if len(cells) < 1.5 * _NODES * len(first):
        return sample(points)
    nodes, start, half = chebyshev.chebpts1(_NODES), points[2].min(), np.ptp(points[2]) / 2
    at = np.vstack(
        [np.repeat(points[:2, first], _NODES, 1), np.tile(start + half * (1 + nodes), len(first))]
    )
    values = sample(at).reshape(-1, len(first), _NODES)
    series = values @ np.linalg.inv(chebyshev.chebvander(nodes, _NODES - 1)).T
    times, when = np.unique(points[2], return_inverse=True)
    table = series @ chebyshev.chebvander((times - start) / half - 1, _NODES - 1).T
    found = (
        table.reshape(len(table), -1).take(owner * len(times) + when, axis=1).astype(values.dtype)
    )
    rough = (np.abs(series[..., -2:]).max((0, 2)) > _TOLERANCE)[owner]
    found[:, rough] = sample(points[:, rough])
    return found
