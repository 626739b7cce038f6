"""Proofs that take minutes: `pytest tests/campaigns/long_proofs.py`"""

from formal.test_proofs import prove_buffer


def test_no_sample_is_lost_through_block_ram(tmp_path, monkeypatch):
    prove_buffer(tmp_path, monkeypatch, "block RAM")
