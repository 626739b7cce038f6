"""Real stock prices for the demo: `python -m eigenlattice.demo FILE` writes them as CSV."""

import sys
from pathlib import Path

import numpy as np
from matplotlib import cbook

from eigenlattice.golden.formats import Floats

RETURN_DAYS = 5


def stock_returns() -> Floats:
    """5-day log returns of the closing prices in matplotlib's goog.npz."""
    with np.load(cbook.get_sample_data("goog.npz", asfileobj=False)) as archive:
        prices = np.log(archive["price_data"]["close"])
    return prices[RETURN_DAYS:] - prices[:-RETURN_DAYS]


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, stock_returns(), fmt="%.8f", header="return", comments="")
