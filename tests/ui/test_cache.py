import numpy as np

from sr.inference.progress import finish
from sr.ui import cache


def test_the_oldest_go_first_and_one_large_entry_pushes_out_no_small_one(monkeypatch):
    monkeypatch.setattr(cache, "BUDGET", 25_000)
    made = []

    @cache.cached_task
    def block(name, size):
        made.append(name)
        return np.zeros(size, np.uint8)

    for name in "abLaLbcMaL":
        assert finish(block(name, size := 10**6 if name.isupper() else 10**4)).size == size
    assert "".join(made) == "abLcMaL"
