"""Every core and command, measured beside its peers: `python -m benchmarks`."""
