"""A multilayer perceptron that carries first derivatives forward beside its values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grainflow.arrays import Array, namespace


def _affine(layer: Array, inputs: Array) -> Array:
    return layer[:, :-1] @ inputs + layer[:, -1:]


def _logistic(z: Array) -> Array:
    """In XLA, tanh is cheaper than exp and a division."""
    return 0.5 + 0.5 * namespace(z).tanh(0.5 * z)


def swish(z: Array) -> tuple[Array, Array]:
    """Its value and its derivative."""
    gate = _logistic(z)
    return z * gate, gate * (1 + z * (1 - gate))


def _bend_of_swish(z: Array) -> Array:
    gate = _logistic(z)
    return gate * (1 - gate) * (2 + z * (1 - 2 * gate))


class MLP(NamedTuple):
    """A swish network on points of shape (inputs, n), a layout that keeps XLA from transposing.

    A layer is one matrix whose last column is the bias. The hidden layers are stacked, so that
    an optimiser treats them in one batched operation. It runs on JAX and on NumPy arrays.
    """

    first: Array
    hidden: Array
    last: Array

    def __call__(self, points: Array) -> Array:
        z = _affine(self.first, points)
        for layer in (*self.hidden, self.last):
            z = _affine(layer, swish(z)[0])
        return z

    def jet(
        self, points: Array, pairs: Sequence[tuple[int, int]] = ()
    ) -> tuple[Array, list[Array]]:
        """The outputs, and their derivatives along each input and then along each of the `pairs`.

        z -> W s(z),        z_i -> W s' z_i,        z_ij -> W (s' z_ij + s'' z_i z_j)
        """
        z = _affine(self.first, points)
        slopes = [self.first[:, [axis]] for axis in range(len(points))]
        bends: list[Array] = [0.0] * len(pairs)
        for layer in (*self.hidden, self.last):
            activation, derivative = swish(z)
            bends = [
                layer[:, :-1] @ (derivative * bend + _bend_of_swish(z) * slopes[i] * slopes[j])
                for (i, j), bend in zip(pairs, bends, strict=True)
            ]
            z = _affine(layer, activation)
            slopes = [layer[:, :-1] @ (derivative * slope) for slope in slopes]
        return z, slopes + bends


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
