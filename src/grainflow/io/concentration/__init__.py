"""The share of each kind of grain, measured in a particle dump or in a film."""
