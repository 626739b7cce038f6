"""The normalized lattice-ladder neuron: filter conversion, word lengths and models."""
