"""The order of files in time, from the numbers in their names."""

import math
import os
import re
from typing import NamedTuple

import numpy as np

from grainflow.data.layout import stray_gap
from grainflow.errors import InputError
from grainflow.io.file import File

_SIGN = r"(?:(?<=[_=])-)?"
_WHOLE = _SIGN + r"\d+"
_UNDERSCORED = r"\d+(?:_\d+)?(?!_?\d)"
_DECIMAL = _SIGN + r"\d+(?:[.,p]\d+)?(?:e[-+]\d+)?"
_FINEST = 1e9
"""Numbers in names are compared to a billionth."""

_ROUNDED_FROM = 10
"""A step this long may be a rounded time, as 33 and 34 ms are at 30 frames a second."""


class Order(NamedTuple):
    files: list[File]
    numbers: np.ndarray
    """As the names give them."""

    counts: np.ndarray
    """Frames since the first. A missing number is a dropped frame, and leaves its gap."""

    even: bool
    """Whether every gap is a whole number of the shortest."""


def pattern_of(name: str) -> str:
    """What the names of one series share."""
    return re.sub(f"{_DECIMAL}(_\\d+)?", "0", name.lower())


def in_time(files: list[File]) -> Order:
    if len(files) == 1:
        number = re.findall(_WHOLE, files[0].name.removesuffix(files[0].suffix))[-1:] or [0]
        return Order(files, np.array(number, float), np.zeros(1), True)
    shared = len(os.path.commonpath([str(file.path.parent) for file in files]))
    names = [f"{str(file.path.parent)[shared:]}/{file.name}".lower() for file in files]
    readings = (_order_by(files, names, pattern) for pattern in (_WHOLE, _DECIMAL))
    # In 0.05, 0.1, 0.15 the digits after the point are no count, and in 1.9, 1.10 they are.
    orders = [order for order in readings if order]
    if (order := _order_by(files, names, _UNDERSCORED)) and order.numbers[0] < 1:  # as in t_0_05
        orders += [order] * int(order.counts[-1] + 1 == len(files))
    if orders:
        best = min(orders, key=lambda order: (order.counts[-1], not order.even))
        if (gap := stray_gap(best.counts)) is not None:
            raise InputError(
                f"The frame numbers jump from {best.files[gap]} to {best.files[gap + 1].name}. "
                "Renumber the stray files, or move them away."
            )
        return best
    raise InputError(
        f"The numbers in names such as {files[0]} repeat, or do not give one order. "
        "Keep one run in a folder, with one number for each frame."
    )


def _order_by(files: list[File], names: list[str], pattern: str) -> Order | None:
    found = [[re.sub("[,p_]", ".", n) for n in re.findall(pattern, name)] for name in names]
    if len(set(map(len, found))) > 1:
        return None
    table = np.array(found, float)
    moving = table[:, np.ptp(table, axis=0) > 0]
    order = np.argsort(moving[:, 0]) if moving.size else np.arange(len(files))
    if not (moving.size and np.isfinite(moving).all()):
        return None
    # Beside a count of every frame, a clock in the name may wrap round.
    steps = np.diff(moving[order], axis=0)
    if not ((steps > 0).all() or (steps[:, 0] == 1).all()):
        return None
    numbers = moving[order, 0]
    gaps = [max(round(gap * _FINEST), 1) for gap in np.diff(numbers).tolist()]
    gaps = np.array(gaps, float) / math.gcd(*gaps)
    step = gaps[gaps <= gaps.min() + 1].mean() if gaps.min() >= _ROUNDED_FROM else gaps.min()
    multiples = np.round(gaps / step)
    even = bool((abs(gaps - multiples * step) < 1).all())
    counts = np.append(0, np.cumsum(multiples if even else gaps))
    return Order([files[index] for index in order], numbers, counts, even)
