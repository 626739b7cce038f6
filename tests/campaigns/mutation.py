"""Can the benches fail? `pytest -s tests/campaigns/mutation.py`

Yosys's `mutate` plants faults in each core's netlist, all in one build behind a select input.
`Trial`, which the test suite runs on the sound core, must catch those not proved equivalent.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from subjects import Trial, each_subject

from eigenlattice.flow import process, tools
from eigenlattice.golden.errors import CheckError
from eigenlattice.hw import lanes
from eigenlattice.hw.export import Export
from eigenlattice.sim.live import VerilatorDevice

MUTANTS = 200
LEAST_CAUGHT = 0.95
SELECT_BITS = 8
MOST_FLIP_FLOPS_IN_A_MITER = 3000
"""Beyond this, ABC cannot even prove the original equal to itself in time."""
SEQUENTIAL_PROOF = "&get; &scl; &lcorr -C 300; &scorr -C 100; &put; dprove -b"
PROOF_CPU_SECONDS = 5


def yosys(folder, script):
    (folder / "script.ys").write_text(script)
    tools.require("yosys").run("-q", "script.ys", timeout=900, cwd=folder)


def plant_faults(folder, core):
    """Write mutants.v, in which mutant 0 is the original. Returns each one's command."""
    (folder / "subject.v").write_text(Export(core, "subject").verilog)
    yosys(
        folder,
        f"""read_verilog subject.v; prep -top subject; opt -full; wreduce; opt -full; memory -nomap
        setundef -zero -params; write_rtlil subject.il
        mutate -list {2 * MUTANTS} -seed 1 -o list""",
    )
    # Neither the simulator nor the prover has a notion of a faulty clock.
    faults = [line for line in (folder / "list").read_text().splitlines() if "CLK " not in line]
    faults = faults[:MUTANTS]
    planted = (f"{fault} -ctrl mutant {SELECT_BITS} {n}" for n, fault in enumerate(faults, 1))
    script = ["read_rtlil subject.il", *planted, "opt_clean"]
    yosys(folder, "\n".join([*script, "write_verilog -noattr mutants.v"]))
    return faults


def catches(trial, folder, mutant):
    """The select input becomes a register that is read from a file at the start."""
    (folder / "mutant.hex").write_text(f"{mutant:x}\n")
    text = (folder / "mutants.v").read_text().replace(", mutant);", ");")
    text = re.sub(
        r"input (\S+) mutant;\s*wire \S+ mutant;",
        rf'reg \1 chosen [0:0]; initial $readmemh("{folder}/mutant.hex", chosen);'
        r" wire \1 mutant = chosen[0];",
        text,
    )
    with VerilatorDevice(trial.core, [text], "subject") as device:
        try:
            trial.run(device)
        except (AssertionError, CheckError):
            return True
    return False


def abc(folder, script, cpu_seconds=900):
    command = ["sh", "-c", f'ulimit -t {cpu_seconds}; exec yosys-abc -c "$0"', script]
    environment = tools.require("yosys").environment()
    output = process.run(command, timeout=3600, cwd=folder, env=environment)
    assert "rror" not in output, output
    return output


def proves(folder, script):
    with suppress(process.ToolFailure):  # out of time
        output = abc(folder, script, PROOF_CPU_SECONDS)
        return "Networks are equivalent" in output or "UNSATISFIABLE" in output
    return False


def write_gates(folder, top, more_sources=""):
    """TOP.blif, less the flip-flops that reach no output, and the order of its inputs."""
    yosys(
        folder,
        f"""read_verilog mutants.v; {more_sources}
        hierarchy -top {top}; proc; memory -nordff; setundef -zero -init; dffunmap; techmap; aigmap
        opt_clean -purge; rename -hide; flatten -noscopeinfo; setundef -zero -undriven
        write_aiger -zinit -map {top}.inputs {top}.aig""",
    )
    abc(folder, f"read {top}.aig; scleanup; write {top}.blif")


def chosen(folder, top, mutant):
    """The name of a copy of TOP.blif whose select input is constant."""
    text = (folder / f"{top}.blif").read_text()
    inputs = re.findall(r"\bpi\d+", text.partition(".outputs")[0])
    for place, bit in re.findall(
        r"input (\d+) (\d) mutant", (folder / f"{top}.inputs").read_text()
    ):
        constant = f".names {inputs[int(place)]}\n {mutant >> int(bit) & 1}\n.end"
        text = text.replace(inputs[int(place)], f"unused{bit}", 1).replace(".end", constant)
    (folder / (name := "mutant.blif" if mutant else "original.blif")).write_text(text)
    return name


def same_in_every_state(folder, mutant):
    """Quick at any size: from equal states come equal outputs and equal next states."""
    return proves(folder, f"cec {chosen(folder, 'subject', 0)} {chosen(folder, 'subject', mutant)}")


def same_at_the_ports(folder, mutant):
    return proves(folder, f"read {chosen(folder, 'miter', mutant)}; strash; {SEQUENTIAL_PROOF}")


def not_shown_equivalent(folder, parameters, mutants):
    write_gates(folder, "subject")
    mutants = [n for n in mutants if not same_in_every_state(folder, n)]
    if (folder / "subject.blif").read_text().count(".latch") > MOST_FLIP_FLOPS_IN_A_MITER:
        return mutants
    shutil.copy(Path(__file__).with_name("miter.sv"), folder)
    macros = {
        "IN_BITS": lanes.tdata_bits(parameters.input_fields),
        "OUT_BITS": lanes.tdata_bits(parameters.output_fields),
        "ADDRESS_BITS": parameters.registers.address_bits,
    } | ({"CHANNELS": 1} if parameters.stream_channels > 1 else {})
    defines = " ".join(f"-D{name}={value}" for name, value in macros.items())
    write_gates(folder, "miter", f"read_verilog -sv {defines} miter.sv")
    return [n for n in mutants if not same_at_the_ports(folder, n)]


@each_subject
def test_the_trial_catches_the_mutants(subject, tmp_path):
    trial = Trial(subject)
    faults = plant_faults(tmp_path, trial.core)
    assert len(faults) == MUTANTS
    assert not catches(trial, tmp_path, 0)
    unnoticed = [n for n in range(1, MUTANTS + 1) if not catches(trial, tmp_path, n)]
    print("\nunnoticed:", *(f"{n}: {faults[n - 1]}" for n in unnoticed), sep="\n", flush=True)
    noticed = min({*range(1, MUTANTS)} - {*unnoticed})
    survivors = not_shown_equivalent(tmp_path, trial.core.parameters, [*unnoticed, noticed])
    assert survivors.pop() == noticed, "the prover calls a caught mutant equivalent"
    caught = MUTANTS - len(unnoticed)
    share = caught / (caught + len(survivors))
    print(f"{caught} caught, {len(unnoticed) - len(survivors)} equivalent: {share:.1%}")
    print("survivors:", *survivors)
    assert share >= LEAST_CAUGHT
