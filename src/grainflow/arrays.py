"""Lets one formula serve NumPy, in the classical solvers, and JAX, in training."""

from typing import Any

import numpy as np

type Array = Any
"""A number, a NumPy array or a JAX array."""


def namespace(*arrays: Array) -> Any:
    """`jax.numpy` if any argument is a JAX array, and `numpy` otherwise."""
    for array in arrays:
        if not isinstance(array, np.ndarray | np.generic | float | int):
            return array.__array_namespace__()
    return np


def single(values: Any) -> np.ndarray:
    """In the single precision that training uses."""
    return np.asarray(values, np.float32)
