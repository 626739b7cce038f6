"""The list of cores. A new core is its own files and one entry here."""

CORES = {
    "eigenfilter": "Streaming PCA: the principal components of a stream, in one pass",
    "tanh": "tanh, sigmoid or any smooth function from a table",
    "lattice": "Normalized lattice-ladder neuron: an IIR filter that can learn",
}
CHAIN = "chain"
"""Cores in series are a core too, which users name by its file."""
CHAIN_SUFFIX = ".toml"


def core_named(word: object) -> str | None:
    """The core that a command's word, a path or a list of stages stands for."""
    if isinstance(word, list | tuple) or str(word).lower().endswith(CHAIN_SUFFIX):
        return CHAIN
    return str(word) if str(word) in CORES else None
