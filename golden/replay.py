"""What a device that replays from its own memory offers, so that every epoch can be checked."""

from abc import abstractmethod

from eigenlattice.golden.device import Device
from eigenlattice.golden.formats import Codes


class ReplayingDevice(Device):
    """Its `replay` returns one pass, and leaves a checksum of the outputs of all passes."""

    replay_rows: int
    """The most rows that `replay` holds. It streams longer data, and leaves no checksum."""
    replay_checksum: int

    @abstractmethod
    def checksum(self, outputs: Codes, running: int) -> int:
        """Extend a checksum, which starts at 0, by these output rows."""
