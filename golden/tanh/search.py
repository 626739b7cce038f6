"""Finds the cheapest design that meets an error bound."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from eigenlattice.golden.errors import InputError
from eigenlattice.golden.tanh.parameters import FEWEST_BYTES, Method, TanhParameters
from eigenlattice.golden.tanh.storage import BLOCK_RAM_WORDS, WORD_BYTES
from eigenlattice.golden.tanh.table import Function, max_error

DSP_IN_BLOCK_RAMS = 280 / 220
"""Each counts as its share of an xc7z020."""
GLANCE_BITS = 14


def cheapest(
    largest: TanhParameters, bound: float, methods: Iterable[Method], custom: Function | None = None
) -> TanhParameters:
    """The design with the formats of `largest`, and no more than its bytes, that costs least."""
    if not bound > 0:
        raise InputError(f"max-error must be above 0, not {bound:g}")
    designs = [replace(largest, method=method) for method in methods]
    errors = [_glance(design, custom) for design in designs]
    hopeful = [design for design, error in zip(designs, errors, strict=True) if error <= bound]
    found = [best for design in hopeful if (best := _smallest(design, bound, custom))]
    if not found:
        formats = f"{largest.input_format} in and {largest.output_format} out"
        tried = " or ".join(design.method for design in designs)
        limit = f"the {tried} method reaches {min(errors):.3g} in {largest.table_bytes} bytes"
        if bound < largest.output_format.step:
            limit = f"an output step is {largest.output_format.step:.3g}; raise output-bits"
        raise InputError(f"no design with {formats} is within {bound:g}: {limit}")
    return min(found, key=_cost)


def _smallest(
    largest: TanhParameters, bound: float, custom: Function | None
) -> TanhParameters | None:
    for size in _sizes(largest):
        design = replace(largest, table_bytes=size)
        if _glance(design, custom) <= bound:
            design = design.fitted_to(custom) if custom else design
            if design.max_error <= bound:
                return design
    return None


def _sizes(largest: TanhParameters) -> Iterator[int]:
    """Powers of two, and past one block RAM each whole number of them."""
    size = FEWEST_BYTES
    while size < largest.table_bytes:
        yield size
        size += size if largest.method == "paper" else min(size, BLOCK_RAM_WORDS * WORD_BYTES)
    yield largest.table_bytes


def _glance(design: TanhParameters, custom: Function | None) -> float:
    """The error on some of the codes: enough to reject most designs at once."""
    table = design.table_of(custom) if custom else design.table
    stride = (1 << max(0, design.input_format.bits - GLANCE_BITS)) | 1
    formats = design.input_format, design.output_format
    return max_error(table, design.reference(custom), *formats, stride)


def _cost(design: TanhParameters) -> tuple[float, int]:
    rom = design.table.rom(design.lanes)
    return rom.block_rams + DSP_IN_BLOCK_RAMS * design.table.dsps(design.lanes), rom.bytes
