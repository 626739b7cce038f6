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
PROOF = "&get; &scl; &lcorr -C 300; &scorr -C 100; &put; dprove -b"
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


def write_miter(folder, parameters):
    shutil.copy(Path(__file__).with_name("miter.sv"), folder)
    macros = {
        "IN_BITS": lanes.tdata_bits(parameters.input_fields),
        "OUT_BITS": lanes.tdata_bits(parameters.output_fields),
        "ADDRESS_BITS": parameters.registers.address_bits,
    } | ({"CHANNELS": 1} if parameters.stream_channels > 1 else {})
    defines = " ".join(f"-D{name}={value}" for name, value in macros.items())
    yosys(
        folder,
        f"""read_verilog mutants.v; read_verilog -sv {defines} miter.sv; hierarchy -top miter
        proc; memory -nordff; setundef -zero -init; dffunmap; techmap; aigmap
        opt_clean -purge; rename -hide
        flatten -noscopeinfo; setundef -zero -undriven; write_aiger -zinit -map inputs miter.aig""",
    )
    abc(folder, "read miter.aig; write miter.blif")


def abc(folder, script, cpu_seconds=900):
    command = ["sh", "-c", f'ulimit -t {cpu_seconds}; exec yosys-abc -c "$0"', script]
    output = process.run(
        command, timeout=3600, cwd=folder, env=tools.require("yosys").environment()
    )
    assert "rror" not in output, output
    return output


def proved_equivalent(folder, mutant):
    text = (folder / "miter.blif").read_text()
    inputs = re.findall(r"\bpi\d+", text.partition(".outputs")[0])
    for place, bit in re.findall(r"input (\d+) (\d) mutant", (folder / "inputs").read_text()):
        constant = f".names {inputs[int(place)]}\n {mutant >> int(bit) & 1}\n.end"
        text = text.replace(inputs[int(place)], f"unused{bit}", 1).replace(".end", constant)
    (folder / "one.blif").write_text(text)
    with suppress(process.ToolFailure):  # out of time
        output = abc(folder, f"read one.blif; strash; {PROOF}", PROOF_CPU_SECONDS)
        return "Networks are equivalent" in output or "UNSATISFIABLE" in output
    return False


@each_subject
def test_the_trial_catches_the_mutants(subject, tmp_path):
    trial = Trial(subject)
    faults = plant_faults(tmp_path, trial.core)
    assert len(faults) == MUTANTS
    write_miter(tmp_path, trial.core.parameters)
    assert proved_equivalent(tmp_path, 0)
    assert not catches(trial, tmp_path, 0)
    unnoticed = [n for n in range(1, MUTANTS + 1) if not catches(trial, tmp_path, n)]
    assert not proved_equivalent(tmp_path, min({*range(1, MUTANTS)} - {*unnoticed}))
    survivors = [n for n in unnoticed if not proved_equivalent(tmp_path, n)]
    caught = MUTANTS - len(unnoticed)
    share = caught / (caught + len(survivors))
    print(
        f"\n{trial.core.parameters.kind}: {caught} caught, {len(unnoticed) - len(survivors)} proved"
        f" equivalent, {len(survivors)} survive: {share:.1%}",
        *(faults[n - 1] for n in survivors),
        sep="\n",
    )
    assert share >= LEAST_CAUGHT
