"""The eigenfilter's covariance rule: a sample path without feedback, and a solver beside it."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring

from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.hw.circuit import Circuit, Payload
from eigenlattice.hw.covariance import tiles
from eigenlattice.hw.covariance.blocks import Blocks
from eigenlattice.hw.covariance.coefficients import (
    CoefficientRegisters,
    Coefficients,
    CoefficientTables,
)
from eigenlattice.hw.covariance.host import DELEGATED, Host
from eigenlattice.hw.covariance.intake import Intake
from eigenlattice.hw.covariance.projection import Projection
from eigenlattice.hw.covariance.solver import OVERHEAD_CLOCKS, Solver
from eigenlattice.hw.covariance.sums import Copy, Sums
from eigenlattice.hw.pipeline import delayed, describe, registered, stage
from eigenlattice.hw.registers import RegisterFile
from eigenlattice.hw.streams import OutputBuffer

COMMAND_CLOCKS = 32
"""Covers the bus and the steps of a command, apart from its waits."""


class CovarianceEigenfilter(Circuit):
    """Principal components from the running sums of x x' and x, in one pass.

    Each sample gives y = W (x - mean) and adds to the sums. Every `update_samples`, the solver gets
    a copy of the sums, and the sample path gets the weights that it made of the copy before.
    """

    parameters: CovarianceParameters
    reads_at_once = True

    def __init__(self, parameters: CovarianceParameters) -> None:
        super().__init__(parameters)
        self._folding = folding = parameters.folding
        self._folded = folding.shortest_interval > 1
        # The tables lie far apart, so at a fast clock their address needs a register more.
        tables_at = CoefficientTables.first_at + folding.is_fast
        self._projection = Projection(
            parameters, tables_at if self._folded else CoefficientRegisters.first_at
        )
        self._sums, self._solver = Sums(parameters), Solver(parameters)
        self.interval = parameters.clocks_per_transfer
        self._buffer = OutputBuffer(
            Payload(parameters.output_fields),
            pipeline=self._projection.latency,
            interval=self.interval,
        )
        self.latency = self._projection.latency + self._buffer.latency
        self._factors_at = tiles.stored_at(folding) if folding.groups > 1 else tiles.LIVE_AT
        summed_at = self._factors_at + self._sums.latency
        if folding.groups > 1:
            self.beat_values = folding.width
            summed_at += folding.tiles * folding.tile_clocks
        self._quiet_at = max(summed_at, self._projection.latency)

        solved_at = {
            routine: summed_at + clocks + OVERHEAD_CLOCKS
            for routine, clocks in self._solver.program.clocks.items()
        }
        assert solved_at["update"] < parameters.update_clocks
        self.longest_access = solved_at["update"] + solved_at["settle"] + COMMAND_CLOCKS

    def elaborate(self, platform: object) -> Module:
        m = Module()
        describe(m, "Sums x x' and x, solves for their eigenvectors W, and gives W (x - mean).")
        parameters, folding = self.parameters, self._folding
        m.submodules.registers = registers = RegisterFile(parameters.registers, DELEGATED)
        m.submodules.host = host = Host(parameters, registers)
        m.submodules.solver = solver = self._solver
        m.submodules.buffer = buffer = self._buffer
        wiring.connect(m, wiring.flipped(self.bus), registers.bus)
        wiring.connect(m, buffer.o, wiring.flipped(self.o))

        intake = Intake(m, self, folding, buffer.room, host.hold)
        learning = self._learning(m, intake.taken & ~host.frozen, registers)
        blocks = Blocks(
            m,
            parameters,
            learning=learning[0],
            flush=host.flush,
            forget=host.forget,
            swap=host.swap,
            track=registers.value["track"],
            memory=registers.value["memory"],
        )
        if folding.groups > 1:
            factors = tiles.stored(m, folding, intake, blocks, learning[0])
        else:
            factors = tiles.live(m, intake, blocks, learning)
        # After a reset, the samples that were under way must pass before the sums are cleared.
        forget = delayed(m, host.forget, self._factors_at, "forget")
        self._feed_solver(m, host, blocks, self._sums(m, factors, forget))

        coefficients: Coefficients
        if self._folded:
            coefficients = CoefficientTables(m, folding, solver.published, blocks.swaps, intake)
        else:
            coefficients = CoefficientRegisters(m, folding, solver.published, blocks.swaps)
        outputs = self._projection(m, intake, coefficients, registers.value.get("removed"))
        m.d.comb += [
            buffer.admit.eq(intake.taken),
            buffer.push.eq(outputs.push),
            buffer.payload.eq(Cat(outputs.values, outputs.last)),
            registers.saturating.eq(outputs.saturating),
            self.saturated.eq(registers.saturated),
            host.seen.eq(blocks.seen),
            host.quiet.eq(self._quiet(m, host.hold, intake.first)),
        ]
        return m

    def _learning(self, m: Module, learns: Value, registers: RegisterFile) -> list[Value]:
        """Whether each lane's sample counts, at time 1."""
        lanes: list[Value] = [registered(m, learns, "learning", reset=True)]
        for lane in range(1, self._folding.lanes):
            wanted = registered(m, registers.value["lanes"] > lane, f"wanted_lane{lane}")
            lanes.append(registered(m, learns & wanted, f"learning_lane{lane}", reset=True))
        return lanes

    def _feed_solver(self, m: Module, host: Host, blocks: Blocks, copy: Copy) -> None:
        solver, solving = self._solver, Signal(name="solving")
        work = host.start | blocks.ends & blocks.treatment.copies
        m.d.sync += solving.eq(work | solving & ~solver.done)
        m.d.comb += [
            solver.given.valid.eq(host.stores | copy.valid),
            solver.given.address.eq(Mux(host.stores, host.place, copy.address)),
            solver.given.word.eq(copy.word),
            solver.guard.eq(copy.guard),
            solver.stores.eq(host.stores),
            solver.weight.eq(host.word),
            solver.start.eq(host.start | copy.complete),
            solver.routine.eq(host.routine),
            host.solving.eq(solving),
            host.published.eq(solver.published),
        ]

    def _quiet(self, m: Module, hold: Value, transfer: Value) -> Value:
        m = stage(m, "rest", f"The core is at rest {self._quiet_at} clocks after a transfer.")
        bits = self._quiet_at.bit_length() + 1
        left = Signal(signed(bits), init=-1, name="clocks_left", reset_less=True)
        with m.If(transfer):
            m.d.sync += left.eq(self._quiet_at)
        with m.Elif(~left[-1]):
            m.d.sync += left.eq(left - 1)
        held = registered(m, hold, "held", reset=True)
        return registered(m, hold & held & ~transfer & left[-1], "quiet", reset=True)
