"""Adaptive signal-processing cores for Xilinx 7-series FPGAs."""
