"""`reproduce tanh` against the figures that the paper prints."""

import json

import numpy as np
import pandas as pd

from eigenlattice.cli import main


def test_the_paper_is_reproduced_and_beaten_a_hundredfold(tmp_path):
    assert main(["reproduce", "tanh", "-o", str(tmp_path)]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["mismatches"] == 0
    assert report["compared"] > 3 * 110_250
    assert (tmp_path / "report.html").read_text().count("<img") == 5

    results = pd.read_csv(tmp_path / "output.csv", index_col=["gain", "bytes"])
    table_one = results.loc[16].loc[128:4096]
    maxima, means = [5.48, 2.74, 1.39, 0.70, 0.35, 0.16], [0.54, 0.27, 0.13, 0.06, 0.03, 0.02]
    np.testing.assert_allclose(table_one["paper max %"], maxima, rtol=0.1)
    np.testing.assert_allclose(table_one["paper mean %"], means, rtol=0.05, atol=0.01)

    chosen = results.xs(2048, level="bytes")
    assert chosen["paper mean %"].idxmax() == 3
    np.testing.assert_allclose(chosen["paper RMS 5512 Hz"][[2, 16]], [1.8e-3, 1.2e-4], rtol=0.15)
    assert chosen["paper RMS 200 Hz"][16] > chosen["paper RMS 5512 Hz"][16]
    assert chosen["table max %"].max() < 0.1
    assert chosen["interpolated max %"].max() < 0.35 / 100
