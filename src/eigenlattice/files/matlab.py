"""MATLAB's .mat files."""

import math
from pathlib import Path

from scipy.io import matlab

from eigenlattice.files.arrays import parsing, sheet_of
from eigenlattice.files.sheet import Sheet, require_size
from eigenlattice.golden.errors import InputError


def read(path: Path) -> Sheet:
    with parsing(path, "MATLAB file"):
        if matlab.matfile_version(str(path))[0] == 2:
            raise InputError(f"{path} is in MATLAB's HDF5 format; save it with -v7")
        require_size(path, sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(path)))
        stored = matlab.loadmat(path, simplify_cells=True)
    return sheet_of(str(path), {name: stored[name] for name in stored if name[:2] != "__"})
