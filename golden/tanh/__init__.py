"""tanh and other smooth functions from tables."""
