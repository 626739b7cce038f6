"""The FPGA parts, and what each has to offer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    name: str
    luts: int
    flip_flops: int
    dsps: int
    block_rams: int
    """Counted as RAMB18E1."""
