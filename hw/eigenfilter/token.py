"""What travels down the pipeline beside each beat of data."""

from amaranth.lib import data

from eigenlattice.golden.eigenfilter.folding import Folding

LEAD = 2
"""A token is this many clocks ahead of its residuals, since it addresses their weights."""


def token_layout(folding: Folding) -> data.StructLayout:
    """A slot holds a sample, an errand for the host, or nothing.

    Errands use the samples' own datapath, so no weight needs a multiplexer for the host. To write
    a weight, its value enters as a residual and is added, with a step of 1, to a cleared
    accumulator. To read one, a residual of 1 in its lane brings it out as the neuron's output.
    """
    return data.StructLayout(
        {
            "phase": range(folding.interval),
            "opens": 1,  # the first beat of a slot, whether full or not
            "bank": 2,  # of the weights to use, and to replace on `publish`
            "publish": 1,
            "valid": 1,  # a sample
            "last": 1,
            "learn": 1,
            "adapt": 1,  # learning, and the power has been measured for a whole window
            "commit": 1,  # the last sample of a block
            "starts": 1,  # the first and last samples of a window
            "ends": 1,
            "dither": 1,  # the newest bit; each neuron remembers those before it
            "wipe": 1,  # clear every accumulator and meter
            "poke": 1,  # write the value at `lane` and `row` in this beat
            "peek": 1,  # read the mean in this beat
            "probe": 1,  # read a weight in this slot
            "lane": range(folding.lanes),
            "row": range(folding.components + 1),  # stages to go: the mean is the first
        }
    )
