"""Table look-up for numba's sample loops."""

import numba
import numpy as np

from eigenlattice.golden.formats import Codes
from eigenlattice.golden.tanh.table import TableArrays, evaluate

look_up = numba.njit(inline="always")(evaluate)


@numba.njit(cache=True)
def look_up_all(table: TableArrays, codes: Codes) -> Codes:
    results = np.empty_like(codes)
    for index, code in enumerate(codes):
        results[index] = look_up(table, code)
    return results
