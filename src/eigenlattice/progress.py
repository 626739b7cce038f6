"""What long jobs tell the user while they work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numpy.typing import ArrayLike

from eigenlattice.golden.device import Device
from eigenlattice.golden.formats import Codes, Flags


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each number of new samples. A short run shows nothing."""
    from tqdm import tqdm

    with tqdm(
        desc=label,
        total=total,
        unit=" samples",
        unit_scale=True,
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        ncols=None if sys.stderr.isatty() else 0,
        leave=False,
        disable=not shown,
    ) as bar:
        yield bar.update


class CountedDevice(Device):
    """Reports the progress of a device that needs no checking."""

    def __init__(self, device: Device, progress: Callable[[int], None]) -> None:
        self.parameters = device.parameters
        self._device, self._progress = device, progress

    def reset(self) -> None:
        self._device.reset()

    def write(self, register: str, values: ArrayLike = 1) -> None:
        self._device.write(register, values)

    def read(self, register: str) -> Codes:
        return self._device.read(register)

    def stream(self, samples: Codes, last: Flags | None = None) -> Codes:
        outputs = self._device.stream(samples, last)
        self._progress(len(samples))
        return outputs
