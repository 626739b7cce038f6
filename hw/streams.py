"""Back-pressure for pipelines that never stall."""

from amaranth.hdl import Module, Shape, ShapeLike, Signal
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out


class OutputBuffer(wiring.Component):
    """Catches the results of a free-running pipeline, and admits only what it has room for.

    The core takes a sample only while `room` is high, and raises `admit` in that clock. At most
    `pipeline` clocks later it raises `push` with the result in `payload`. A sink that is always
    ready never lowers `room` for a core that takes a sample every `interval` clocks.
    """

    latency = 2
    """Clocks from `push` to the transfer on `o`."""

    def __init__(self, shape: ShapeLike, *, pipeline: int, interval: int = 1) -> None:
        self._depth = (pipeline + self.latency + 1) // interval + 2
        self._width = Shape.cast(shape).width
        super().__init__(
            {
                "admit": In(1),
                "room": Out(1),
                "push": In(1),
                "payload": In(shape),
                "o": Out(stream.Signature(shape)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=self._width, depth=self._depth)
        owed = Signal(range(self._depth + 1))
        m.d.sync += [
            owed.eq(owed + self.admit - (self.o.valid & self.o.ready)),
            self.room.eq(owed + self.admit < self._depth),
        ]
        m.d.comb += [
            queue.w_en.eq(self.push),
            queue.w_data.eq(self.payload),
            self.o.valid.eq(queue.r_rdy),
            self.o.payload.eq(queue.r_data),
            queue.r_en.eq(self.o.ready),
        ]
        return m
