"""A multilayer perceptron that carries first derivatives forward beside its values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grainflow.arrays import Array, namespace


def affine(layer: Array, inputs: Array) -> Array:
    return layer[:, :-1] @ inputs + layer[:, -1:]


def swish(z: Array) -> tuple[Array, Array]:
    """Its value and its derivative."""
    # In XLA this is cheaper than the logistic's exp and division.
    gate = 0.5 + 0.5 * namespace(z).tanh(0.5 * z)
    return z * gate, gate * (1 + z * (1 - gate))


class MLP(NamedTuple):
    """A swish network on points of shape (inputs, n), a layout that keeps XLA from transposing.

    A layer is one matrix whose last column is the bias. The hidden layers are stacked, so that
    an optimiser treats them in one batched operation. It runs on JAX and on NumPy arrays.
    """

    first: Array
    hidden: Array
    last: Array

    def __call__(self, points: Array) -> Array:
        z = affine(self.first, points)
        for layer in (*self.hidden, self.last):
            z = affine(layer, swish(z)[0])
        return z

    def jet(self, points: Array) -> tuple[Array, list[Array]]:
        """The outputs, and their derivatives along each input."""
        z = affine(self.first, points)
        slopes = [self.first[:, [axis]] for axis in range(len(points))]
        for layer in (*self.hidden, self.last):
            activation, derivative = swish(z)
            z = affine(layer, activation)
            slopes = [layer[:, :-1] @ (derivative * slope) for slope in slopes]
        return z, slopes


def random_mlp(
    random: np.random.Generator,
    ends: Sequence[int],
    width: int,
    depth: int,
    gains: tuple[float, float, float] = (1.0, 1.0, 1.0),
    spread: float = 0.0,
    dtype: type = np.float32,
) -> MLP:
    """`depth` layers of `width` between `ends` = (inputs, outputs).

    `gains` scale the first, hidden and last weights. `spread` scatters the first biases, and with
    them the places where the first features bend.
    """

    def layer(gain: float, *shape: int) -> np.ndarray:
        weights = random.normal(0, gain / np.sqrt(shape[-1]), shape)
        return np.concatenate([weights, np.zeros((*shape[:-1], 1))], axis=-1).astype(dtype)

    first = layer(gains[0], width, ends[0])
    first[:, -1] = random.normal(0, spread, width)
    layers = first, layer(gains[1], depth - 1, width, width), layer(gains[2], ends[1], width)
    return MLP(*layers)


def widened(network: MLP, wider: MLP) -> MLP:
    """The function of `network`, with the further units of `wider`, which nothing hears as yet."""
    first, hidden, last = map(np.array, wider)
    width = len(network.first)
    first[:width] = network.first
    for layer, own in (hidden[:, :width], network.hidden), (last, network.last):
        layer[..., :width], layer[..., width:], layer[..., -1] = own[..., :-1], 0, own[..., -1]
    return MLP(first, hidden, last)
