"""The papers' experiments. Each module has `reproduce() -> Outcome`."""

EXPERIMENTS = {
    "eigenfilter": "Lam and Mak's eigenfilter, reproduced",
    "tanh": "Sledevic and Navakauskas's tanh and lattice-ladder neuron, reproduced",
}
