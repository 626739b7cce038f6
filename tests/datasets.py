"""Real data sets from installed packages, rows in their own order, as (values, components)."""

import numpy as np
import pandas as pd
from matplotlib import cbook

from eigenlattice.demo import stock_returns
from eigenlattice.golden.eigenfilter.reference import lagged


def sample_path(name):
    return cbook.get_sample_data(name, asfileobj=False)


def from_sklearn(name):
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")().data


def from_statsmodels(name, drop=()):
    from statsmodels import datasets

    frame = getattr(datasets, name).load_pandas().data
    return frame.drop(columns=list(drop)).select_dtypes("number").dropna().to_numpy(float)


def stock_prices():
    frame = pd.read_csv(sample_path("Stocks.csv"), comment="#")
    return frame[["IBM", "AAPL", "MSFT", "XRX", "ADBE", "^GSPC", "^IXIC"]].dropna().to_numpy()


def daily_returns():
    prices = np.load(sample_path("goog.npz"))["price_data"]
    columns = np.column_stack([prices[name] for name in ("open", "high", "low", "close")])
    return np.diff(np.log(columns), axis=0)


def membrane():
    return np.fromfile(sample_path("membrane.dat"), np.float32).astype(float)[:, None]


DATASETS = {
    "5-day returns, 3 lags": lambda: (lagged(stock_returns()[:, None], 3), 3),
    "daily returns": lambda: (daily_returns(), 4),
    "monthly returns": lambda: (np.diff(np.log(stock_prices()), axis=0), 4),
    "stock prices": lambda: (stock_prices(), 3),
    "EEG": lambda: (np.fromfile(sample_path("eeg.dat")).reshape(-1, 4), 4),
    "membrane potential, 8 lags": lambda: (lagged(membrane(), 8), 4),
    "Mauna Loa CO2, 8 lags": lambda: (lagged(from_statsmodels("co2"), 8), 3),
    "US macroeconomics": lambda: (from_statsmodels("macrodata", ["year", "quarter"]), 4),
    "sunspots, 12 lags": lambda: (lagged(from_statsmodels("sunspots", ["YEAR"]), 12), 4),
    "El Nino temperatures": lambda: (from_statsmodels("elnino", ["YEAR"]), 4),
    "iris": lambda: (from_sklearn("iris"), 4),
    "wine": lambda: (from_sklearn("wine"), 4),
    "breast cancer": lambda: (from_sklearn("breast_cancer"), 4),
    "diabetes": lambda: (from_sklearn("diabetes"), 5),
    "digits": lambda: (from_sklearn("digits"), 8),
}
