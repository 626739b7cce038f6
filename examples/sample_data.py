"""The input files that the manual's commands read. All are synthetic, and the same every time.

`python examples/sample_data.py` writes them into the folder `data`, or into the one that you name.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

AUDIO_RATE = 48_000
HEADPHONES = """\
Preamp: -6 dB
Filter 1: ON LSC Fc 105 Hz Gain 5.5 dB Q 0.7
Filter 2: ON PK Fc 180 Hz Gain -3.2 dB Q 0.6
Filter 3: ON PK Fc 5600 Hz Gain -4.4 dB Q 5.1
"""


def sensors(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Four sensors, which each pick up a different mix of two tones, and noise."""
    time = np.arange(2000) / 1000
    tones = np.sin(2 * np.pi * np.outer(time, [7, 19]))
    mix = np.array([[0.4, 0.3, 0.2, 0.1], [0.1, -0.1, -0.15, 0.2]])
    readings = tones @ mix + rng.normal(0, 0.01, (len(time), 4))
    return {"time": time} | dict(zip("abcd", readings.T, strict=True))


def plant(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """White noise into a second-order system, and its response with noise 40 dB below it."""
    u = rng.normal(0, 0.2, 4000)
    y = signal.lfilter([0.2, 0.1], [1, -0.9, 0.4], u)
    return {"u": u, "y": y + rng.normal(0, y.std() / 100, len(y))}


def music(rng: np.random.Generator) -> np.ndarray:
    """A tenth of a second of a chord over noise, in stereo. It is short, to simulate quickly."""
    time = np.arange(AUDIO_RATE // 10) / AUDIO_RATE
    notes = np.sin(2 * np.pi * np.outer(time, [110, 220, 330, 550]))
    levels = np.array([[0.2, 0.1], [0.1, 0.2], [0.1, 0.05], [0.05, 0.1]])
    return notes @ levels + rng.normal(0, 0.05, (len(time), 2))


def write_csv(path: Path, columns: dict[str, np.ndarray]) -> None:
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, fmt="%.6f", delimiter=",", header=",".join(columns), comments="")


def write_all(folder: Path) -> None:
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "recording.csv", sensors(rng))
    write_csv(folder / "plant.csv", plant(rng))
    soundfile.write(folder / "music.wav", music(rng), AUDIO_RATE, "PCM_24")
    (folder / "headphones.txt").write_text(HEADPHONES, encoding="utf-8")


if __name__ == "__main__":
    write_all(Path(sys.argv[1] if sys.argv[1:] else "data"))
