"""The circuit of the normalized lattice-ladder neuron."""
