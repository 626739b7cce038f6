"""Decides what enters the pipeline in each clock."""

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.hw.lattice.storage import turns
from eigenlattice.hw.pipeline import delayed, registered


class Slots(wiring.Component):
    """Turns admitted samples and commands into slots, each for one `channel`.

    The input is `open` once in `interval` clocks, and not for `turnaround` clocks after a command.
    The bus waits until `span` clocks after one. After reset each channel gets a commit with `boot`,
    channel 0 last.
    """

    latency = 2
    """Clocks from `admit` to `sample`."""

    def __init__(self, channels: int, interval: int, turnaround: int, span: int) -> None:
        self._channels, self._interval = channels, interval
        self._turnaround, self._span = turnaround, span
        super().__init__(
            {
                "open": Out(1),
                "admit": In(1),
                "bus_request": In(1),
                "bus_granted": Out(1),
                "chosen": In(range(max(2, channels))),
                "commit_asked": In(1),
                "snapshot_asked": In(1),
                "sample": Out(1),
                "commit": Out(1),
                "snapshot": Out(1),
                "boot": Out(1),
                "channel": Out(range(channels)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        booting = Signal(init=1)
        booted, all_booted = turns(m, booting, self._channels, "booted")
        m.d.sync += booting.eq(booting & ~all_booted)

        # A sample may be admitted in the clock of a command, so the command takes the next one.
        exists = registered(m, self.chosen < self._channels, "exists")
        admitted = registered(m, self.admit, "admitted", reset=True)
        commits = delayed(m, self.commit_asked & exists, 2, "commits", reset=True)
        snapshots = delayed(m, self.snapshot_asked & exists, 2, "snapshots", reset=True)
        turn, _ = turns(m, admitted, self._channels, "turn")
        m.d.sync += [
            self.sample.eq(admitted),
            self.commit.eq(commits | booting),
            self.snapshot.eq(snapshots),
            self.boot.eq(booting),
            self.channel.eq(
                Mux(admitted, turn, Mux(booting, self._channels - 1 - booted, self.chosen))
            ),
        ]

        command = self.commit_asked | self.snapshot_asked | booting
        is_open = _rested(m, command, self._turnaround, "after_command")
        if self._interval > 1:
            is_open &= _rested(m, self.admit, self._interval - 1, "after_sample")
        m.d.comb += self.open.eq(is_open)

        free = _rested(m, command, self._span + self.latency, "staging_free")
        waiting = Signal()
        m.d.sync += waiting.eq(self.bus_request | (waiting & ~free))
        m.d.sync += self.bus_granted.eq(waiting & free)
        return m


def _rested(m: Module, event: Value, clocks: int, name: str) -> Signal:
    """A register that is low in reset, and for `clocks` clocks after each `event`."""
    left = Signal(range(clocks), name=f"{name}_left")
    rested = Signal(name=name)
    m.d.sync += rested.eq(~event & (left == 0))
    m.d.sync += left.eq(Mux(event, clocks - 1, left - (left != 0)))
    return rested
