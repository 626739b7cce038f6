"""What a core gives the commands and the Python API, so that neither names a core."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eigenlattice.flow.parts import Part
    from eigenlattice.golden.device import Device
    from eigenlattice.golden.formats import Floats
    from eigenlattice.golden.parameters import Parameters
    from eigenlattice.hw.core import Core
    from eigenlattice.table import Table


def option(default: Any, description: str) -> Any:
    """A field of an options dataclass: `--its-name` on the command line, a keyword in Python."""
    return field(default=default, metadata={"help": description})


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    draw: Callable[[Figure], None]
    """Draws on an empty figure. Only called when a report is written."""


@dataclass
class Outcome:
    """What a job found, in the user's units."""

    output: Table
    """One row for each input sample: output.csv."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Goes into report.json."""
    summary: dict[str, str] = field(default_factory=dict)
    """Label and text, for the terminal and the top of the page."""
    warnings: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    """Small tables, each written as NAME.csv and shown on the page."""
    weights: dict[str, Any] | None = None
    """Saved as weights.json, which `--weights` takes back."""
    audio: Floats | None = None
    """Written as output.wav, at the input's sample rate."""


class Job(ABC):
    """A core sized and scaled for one data set, ready to run on any back end."""

    parameters: Parameters
    transfers: int
    """How many transfers `run` will stream in all, for the time estimate and progress."""

    @abstractmethod
    def run(self, device: Device) -> Outcome:
        """Drive a device fresh from reset. The caller compares all it returns with the model."""


class CoreDefinition(ABC):
    """Options are frozen dataclasses of `option` fields. A `Path` option is an input file."""

    options: ClassVar[type]
    """Options that shape the hardware, on every command."""
    run_options: ClassVar[type]
    """Further options of `run`."""

    @abstractmethod
    def parameters(self, options: Any, part: Part | None = None) -> Parameters:
        """The core to generate. `synth` and `build` give the part that it has to fit."""

    @abstractmethod
    def restore(self, kind: str, values: dict[str, Any]) -> Parameters:
        """Parameters from a manifest or a board."""

    @abstractmethod
    def circuit(self, parameters: Any) -> Core: ...

    @abstractmethod
    def job(
        self,
        table: Table,
        options: Any,
        run_options: Any,
        read: Callable[[Path], Table],
        loaded: Parameters | None = None,
    ) -> Job:
        """Fit a core to the data, or refuse data that does not fit the design `loaded` on a board.

        `read` opens a further data file with the user's choice of columns.
        """

    def columns(self, options: Any, run_options: Any) -> list[str]:
        """Columns that the job needs besides those of `--columns`; they come last in `table`."""
        return []

    def describe(self, parameters: Any) -> dict[str, str]:
        """What was chosen and what it achieves: for the terminal, manifest and data sheet."""
        return {}
