"""How the default recipe draws its points and grows its network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grainflow as gf
from grainflow.data.observations import observations_of
from grainflow.pinn.mlp import random_mlp, widened
from grainflow.rheology.network.batches import Batches


def test_batches_favour_moving_grains_and_their_weights_undo_it(collapse):
    flow = observations_of(gf.prepare(collapse))
    kept = np.arange(0, flow.points.shape[1], 2)
    batch = Batches(flow, kept)(np.random.default_rng(0), np.arange(400))
    drawn, true = np.hypot(*batch.velocity.swapaxes(0, 1)), np.hypot(*flow.velocity[:, kept])
    assert drawn.mean() > 1.5 * true.mean()
    assert (batch.vector_weight**2 * drawn).mean() == pytest.approx(true.mean(), rel=0.01)
    times = batch.collocation_weight**2 * batch.collocation[:, 2]
    assert times.mean() == pytest.approx(flow.points[2, kept].mean(), rel=0.01)


@given(st.integers(1, 8), st.integers(0, 8), st.integers(2, 4))
def test_a_widened_network_is_the_same_function(width, more, depth):
    random = np.random.default_rng(0)
    narrow, wide = (random_mlp(random, (3, 5), n, depth, spread=1) for n in (width, width + more))
    narrow = type(narrow)(*(layer + 0.1 for layer in narrow))  # biases too
    points, grown = random.normal(size=(3, 20)), widened(narrow, wide)
    assert len(grown.first) == width + more
    np.testing.assert_allclose(grown(points), narrow(points), atol=1e-6)
