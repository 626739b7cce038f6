"""The streaming core that a set of options asks for: its size, its rule and its folding."""

import math
from dataclasses import replace
from typing import Any

from eigenlattice.cores.eigenfilter.gha import choose_folding
from eigenlattice.cores.eigenfilter.options import Options
from eigenlattice.cores.eigenfilter.saved import Saved
from eigenlattice.flow.parts import LARGEST_PART, Part
from eigenlattice.golden.covariance.parameters import (
    DEFAULT_MEMORY,
    MOST_SAMPLES_PER_CLOCK,
    CovarianceParameters,
)
from eigenlattice.golden.covariance.sizing import folded
from eigenlattice.golden.eigenfilter.parameters import EigenfilterParameters, require_size
from eigenlattice.golden.errors import InputError
from eigenlattice.hw.eigenfilter.core import with_shortest_block

type Streaming = CovarianceParameters | EigenfilterParameters

DEFAULT_SIZES = {"streaming": (4, 2), "paper": (3, 3)}


def rule_of(parameters: Streaming) -> str:
    return "covariance" if isinstance(parameters, CovarianceParameters) else "gha"


def agreed_size(
    options: Options, saved: Saved | None, columns: int | None = None, loaded: Any = None
) -> tuple[int, int]:
    """The inputs and components on which the data, options, saved weights and board all agree."""
    sources = {
        "the data have {}": (columns, None),
        "the options ask for {}": (options.inputs, options.components),
        "the weights are for {}": saved.size if saved else (None, None),
        "the board's design has {}": (loaded.inputs, loaded.components) if loaded else (None, None),
    }
    size: list[int] = []
    for axis, noun in enumerate(("inputs", "components")):
        default = min([DEFAULT_SIZES[options.preset][axis], *size])
        claims = {text: n for text, both in sources.items() if (n := both[axis]) is not None}
        if len(set(claims.values())) > 1:
            told = (text.format(f"{count} {noun}") for text, count in claims.items())
            raise InputError(", but ".join(told))
        size.append(next(iter(claims.values()), default))
    inputs, components = size
    require_size(inputs, components)
    return inputs, components


def design(
    inputs: int, components: int, options: Options, saved: Saved | None, part: Part | None = None
) -> Streaming:
    """Unless told, the covariance rule wherever it fits. Weights from the GHA keep their rule."""
    if saved:
        saved.require_kind(options.complex)
        options = replace(options, complex=saved.complex)
    options = _paced(options)
    feature = covariance_feature(options)
    if options.rule == "gha" and feature:
        raise InputError(f"--rule gha cannot take {feature}; use --rule covariance")
    rule = options.rule or ("covariance" if feature else None)
    asked = inputs, components, options, saved
    if rule == "gha" or (rule is None and saved and saved.rule == "gha"):
        return _gha(*asked, part)
    try:
        return _covariance(*asked, part or LARGEST_PART)
    except InputError as misfit:
        if rule:  # Without a part, it may be for a larger family.
            return _covariance(*asked, part)
        try:
            return _gha(*asked, part)
        except InputError as error:
            if str(error) == str(misfit):
                raise
            raise InputError(f"{misfit}; with --rule gha, {error}") from error


def covariance_feature(options: Options) -> str | None:
    """One that the options ask for, and the GHA lacks."""
    features = {
        "complex samples": options.complex,
        "--emit reconstruction": options.emit == "reconstruction",
        "--memory": options.memory is not None,
        "several samples in a clock": options.samples_per_clock not in (None, 1),
    }
    return next((name for name, asked in features.items() if asked), None)


def _paced(options: Options) -> Options:
    """With the sample rate turned into an interval, or into several samples in a clock."""
    if options.interval is not None and options.interval < 1:
        raise InputError(f"--interval must be at least 1, not {options.interval}")
    if options.sample_rate is None:
        return options
    if clocks := options.clocks_per_sample():
        return replace(options, interval=min(clocks, options.interval or clocks))
    if options.samples_per_clock is not None or options.rule == "gha":
        return replace(options, interval=1)
    lanes = math.ceil(round(options.sample_rate / (options.clock_mhz * 1e6), 9))
    return replace(options, interval=1, samples_per_clock=min(lanes, MOST_SAMPLES_PER_CLOCK))


def _shared(options: Options, saved: Saved | None, rule: str) -> dict[str, Any]:
    return {
        "emit": options.emit or "scores",
        "track": bool(options.tracks),
        "freeze": bool(saved) and not options.asks_to_learn,
        "weights": tuple(map(tuple, saved.start(rule).tolist())) if saved else None,
    }


def _covariance(
    inputs: int, components: int, options: Options, saved: Saved | None, part: Part | None
) -> CovarianceParameters:
    whole = CovarianceParameters(
        inputs,
        components,
        complex=options.complex,
        samples_per_clock=1 if options.samples_per_clock is None else options.samples_per_clock,
        memory=DEFAULT_MEMORY if options.memory is None else options.memory,
        **_shared(options, saved, "covariance"),
    )
    return folded(whole, options.dsps, options.interval, part)


def _gha(
    inputs: int, components: int, options: Options, saved: Saved | None, part: Part | None
) -> EigenfilterParameters:
    folding = choose_folding(inputs, components, options.dsps, options.interval, part)
    shape = inputs, components, folding.synapses, folding.neurons
    return with_shortest_block(EigenfilterParameters(*shape, **_shared(options, saved, "gha")))


def require_agreement(loaded: Streaming, options: Options) -> None:
    """A board's rule and ports were fixed when it was built."""
    built = {
        "rule": rule_of(loaded),
        "emit": loaded.emit,
        "samples_per_clock": loaded.samples_per_transfer,
    }
    for name, value in built.items():
        if getattr(options, name) not in (None, value):
            raise InputError(f"the board's design has --{name.replace('_', '-')} {value}")
    if options.complex != (paired := loaded.input_fields[0].complex):
        raise InputError(f"the board's design takes {'complex' if paired else 'real'} samples")
    if built["rule"] == "gha" and (feature := covariance_feature(options)):
        raise InputError(f"the board's design has --rule gha, which cannot take {feature}")


def describe(parameters: Streaming) -> dict[str, str]:
    learning = "frozen" if parameters.freeze else "tracks" if parameters.track else "converges"
    learning += " from reset"
    if isinstance(parameters, CovarianceParameters):
        rule = f"covariance, with new weights every {parameters.update_samples:,} samples"
        dsps, interval = parameters.folding.dsps, parameters.clocks_per_transfer
        shape = _by(parameters.folding.width, "input", parameters.folding.neurons, "neuron")
        shape += ", in pairs of samples" * parameters.paired
        is_folded = parameters.folding.shortest_interval > 1
        learning += f", over {parameters.memory:,} samples" * parameters.track
    else:
        folding = parameters.folding
        rule = "gha, the Generalized Hebbian Algorithm"
        dsps, interval, is_folded = folding.multipliers, folding.interval, folding.interval > 1
        shape = _by(folding.synapses, "synapse", folding.neurons, "neuron")
    lanes, kind = parameters.samples_per_transfer, "complex " * parameters.input_fields[0].complex
    pace = f"{lanes} samples" if lanes > 1 else "one sample"
    pace += f" every {interval:,} clocks" if interval > 1 else " every clock"
    layout = f"folded to {shape}" if is_folded else "fully parallel"
    size = _by(parameters.inputs, f"{kind}input", parameters.components, "component")
    return {
        "design": f"{size}, {learning}",
        "rule": rule,
        "output": parameters.emit,
        "datapath": f"{dsps} DSP48E1, {layout}, {pace}",
    }


def _by(rows: int, row: str, columns: int, column: str) -> str:
    """For example "4 inputs x 1 component"."""
    return f"{rows} {row}{'s' * (rows > 1)} x {columns} {column}{'s' * (columns > 1)}"
