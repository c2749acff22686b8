"""How soon one spot is explained, for each of our models: python -m benchmarks.attribution"""

from functools import partial

import sr
from benchmarks.tables import publish, table
from benchmarks.timing import best_time
from sr.resources import examples


def main() -> None:
    low = sr.Degradation(2, 2)(examples()["astronaut"])
    rows = []
    for model in ("quick", "photo", "freqnet"):
        seconds = best_time(partial(sr.attribute, low, model, (200, 120), device="cpu"))
        rows.append([f"`{model}`", f"{seconds:.2f} s"])
    publish("attribution", table(["Model", "One spot"], rows))


if __name__ == "__main__":
    main()
