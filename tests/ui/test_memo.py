import numpy as np

from sr.inference.progress import finish
from sr.ui import memo


def test_the_oldest_go_first_and_one_large_entry_pushes_out_no_small_one(monkeypatch):
    monkeypatch.setattr(memo, "BUDGET", 25_000)
    made = []

    @memo.remembered
    def block(name, size):
        made.append(name)
        return np.zeros(size, np.uint8)

    for name in "abLaLbcMaL":
        assert finish(block(name, size := 10**6 if name.isupper() else 10**4)).size == size
    assert "".join(made) == "abLcMaL"
