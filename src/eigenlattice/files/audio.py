"""WAV files, in and out."""

import io
from pathlib import Path

import soundfile

from eigenlattice.files.arrays import parsing
from eigenlattice.files.sheet import Column, Sheet, require_size
from eigenlattice.golden.formats import Floats


def read(path: Path) -> Sheet:
    with parsing(path, "WAV file"), soundfile.SoundFile(path) as sound:
        require_size(path, 8 * sound.frames * sound.channels)
        channels = sound.read(sound.frames, always_2d=True).T
    columns = [Column(f"channel {number}", values) for number, values in enumerate(channels, 1)]
    return Sheet(str(path), columns, sound.samplerate, all_signals=True)


def write_wav(path: Path, values: Floats, sample_rate: float) -> None:
    """24-bit PCM, which every player takes, or floats where that would clip."""
    subtype = "PCM_24" if abs(values).max() <= 1 else "FLOAT"
    encoded = io.BytesIO()  # libsndfile does not say when the disk is full.
    soundfile.write(encoded, values, max(1, round(sample_rate)), subtype, format="WAV")
    path.write_bytes(encoded.getbuffer())
