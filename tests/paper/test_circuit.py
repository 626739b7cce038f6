"""The exported Verilog against the model."""

import numpy as np
import pytest
from amaranth.sim import Simulator
from conformance import Read, Stream, Write, check_conformance, check_steps, check_verilog
from paper import subject

from eigenlattice.golden.paper_eigenfilter.parameters import PaperParameters
from eigenlattice.hw.paper_eigenfilter.core import PaperEigenfilter
from eigenlattice.hw.paper_eigenfilter.sequencer import STRIDE, Timetable

RATES = {"rates": (1.0, 1.5), "decay_rates": (1.25, 0.5), "final_decay_rates": (0.1, 1.75)}


def steps(core, samples):
    return subject.steps(core.parameters, np.random.default_rng(1), samples)


@pytest.mark.parametrize(
    "parameters",
    [
        PaperParameters(),
        PaperParameters(3, 3, 32, 32, epochs=4),
        PaperParameters(3, 2, 24, 40, epochs=1),
        PaperParameters(2, 1, 4, 14, epochs=3, **RATES),
        PaperParameters(2, 2, 2, 62, epochs=2, **RATES),
        PaperParameters(2, 2, 60, 4, epochs=7, **RATES),
        PaperParameters(11, 7, 5, 20, epochs=3, **RATES),
        PaperParameters(2, 1, 12, 8, freeze=True, weights=((-512, 511),)),
    ],
    ids=lambda p: f"{p.inputs}x{p.components}-{p.word}",
)
def test_verilog_equals_model(parameters):
    core = PaperEigenfilter(parameters)
    check_steps(core, [Read("freeze"), *steps(core, 12)[:5], *steps(core, 120)])


def test_conformance():
    core = subject.typical()
    check_conformance(core, steps(core, 24))


def test_lint_and_unknowns():
    check_verilog(PaperEigenfilter(PaperParameters()))


def test_netlist_equals_model():
    """At 26 bits the multiplier has both a cascade and an adder that joins two of them."""
    core = PaperEigenfilter(PaperParameters(2, 2, 6, 20, epochs=3, **RATES))
    check_steps(core, steps(core, 36), on="netlist")


@pytest.mark.parametrize(
    ("x", "weights", "rate", "decay"),
    [
        pytest.param([3, 3], [1.5, 1.5], 0, 0, id="y"),
        pytest.param([1.5, 0], [1, 0], 7, 0, id="alpha y"),
        pytest.param([0, 1.5], [0, 1], 0, 7, id="beta y"),
        pytest.param([0, 3], [0, 1.75], 0, 0, id="s"),
        pytest.param([1, -7], [1, 1 / 256], 2, 0, id="growth"),
        pytest.param([0, 2], [0, 1.5], 0, 1, id="loss"),
        pytest.param([0, 2], [0, 1.75], 1, 0, id="w"),
    ],
)
def test_each_saturation_raises_the_flag(x, weights, rate, decay):
    parameters = PaperParameters(2, 1, 4, 8, 1, (rate,), (rate,), (decay,), (decay,))
    codes = parameters.word.quantise
    prepare = [Write("weights", codes(weights)), Write("load"), Read("saturated")]
    sample = codes([x])
    model = parameters.model()
    model.write("weights", codes(weights))
    model.write("load")
    model.stream(sample)
    assert model.read("saturated") == 1
    check_steps(PaperEigenfilter(parameters), [*prepare, Stream(sample), Read("saturated")])


@pytest.mark.parametrize("multiplier", range(2, 7))
@pytest.mark.parametrize("tree", range(1, 7))
def test_no_operand_is_overwritten_before_its_use(multiplier, tree):
    when = Timetable(3, multiplier, tree, 7)
    slots = (0, when.rebuild, when.scale, when.decay, when.learn)
    assert len({slot % STRIDE for slot in slots}) == STRIDE
    scaled, rebuilt = when.scale + multiplier + 1, when.rebuild + multiplier + 2
    waits = [
        when.rebuild - when.output,
        when.scale - when.output,
        when.decay - scaled,
        when.decay - rebuilt,
        when.learn - scaled,
        when.learn - when.decay - 1,
    ]
    assert all(0 <= wait < STRIDE for wait in waits)


def test_a_snapshot_in_mid_stream_falls_between_two_samples():
    core = subject.typical()
    parameters, registers = core.parameters, core.parameters.registers
    samples = parameters.word.quantise(np.random.default_rng(2).normal(0, 0.3, (60, 2)))
    model, states, snapshots = parameters.model(), [], []
    for sample in samples:
        model.stream(sample[None])
        model.write("snapshot")
        states.append(model.read("weights").tolist())

    async def source(context):
        context.set(core.o.ready, 1)
        context.set(core.i.valid, 1)
        for sample in samples.tolist():
            context.set(core.i.payload, {"x": sample})
            await context.tick().until(core.i.ready)
        context.set(core.i.valid, 0)

    async def access(context, address, write):
        context.set(core.bus.address, address)
        context.set(core.bus.write, write)
        context.set(core.bus.request, 1)
        await context.tick()
        context.set(core.bus.request, 0)
        (word,) = await context.tick().sample(core.bus.read_data).until(core.bus.done)
        return word

    async def host(context):
        for pause in range(1, core.interval + 1):
            await context.tick().repeat(pause)
            await access(context, registers.address("snapshot"), 1)
            words = [await access(context, registers.address("weights") + n, 0) for n in range(4)]
            snapshots.append(registers["weights"].from_words(words).tolist())

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(source)
    simulator.add_testbench(host)
    simulator.run()
    moments = [states.index(snapshot) for snapshot in snapshots]
    assert moments == sorted(moments) and len(set(moments)) > core.interval // 2
