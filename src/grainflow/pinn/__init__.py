"""The network, the optimisers and the one training loop."""
