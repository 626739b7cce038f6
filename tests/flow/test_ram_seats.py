"""The choice of seats for a block RAM's registers, on a stand-in for nextpnr's context."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from eigenlattice.flow import placement

SEAT = "SLICE_X0Y0.B"


def flip_flop(source):
    net = SimpleNamespace(driver=SimpleNamespace(cell=SimpleNamespace(bel=source)))
    return SimpleNamespace(ports=[("D", SimpleNamespace(net=net))])


@pytest.mark.parametrize(
    ("sources", "suits"),
    [
        ([], True),
        ([SEAT + "6LUT"], True),
        ([SEAT + "6LUT", "elsewhere"], True),
        ([SEAT + "6LUT", SEAT + "6LUT"], False),
    ],
)
def test_a_seat_needs_a_flip_flop_that_is_free_or_can_move(sources, suits, monkeypatch):
    bels = dict(zip((SEAT + "FF", SEAT + "5FF"), map(flip_flop, sources), strict=False))
    context = SimpleNamespace(cells=[], getBoundBelCell=bels.get)
    nextpnr = SimpleNamespace(ctx=context, STRENGTH_LOCKED=None, STRENGTH_STRONG=None)
    monkeypatch.setitem(sys.modules, "__main__", nextpnr)
    script = runpy.run_path(str(Path(placement.__file__).with_name("ram_registers.py")))
    assert script["suits"](SEAT, flip_flop("ram")) == suits
