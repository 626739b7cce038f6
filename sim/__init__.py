"""Simulators as back ends, and the cocotb benches."""
