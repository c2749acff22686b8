"""How soon the Lab answers, in a real browser that shares the machine with the server: python -m benchmarks.page"""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.driving import chromium, enter, open_tab, rest, served
from benchmarks.tables import publish, table
from benchmarks.timing import CPUS

VIEWS = "How it works", "Hallucination maps", "Ablation", "Frequencies", "Attribution", "Robustness"
# Times each panel by the browser's clock, from the last key or click.
WATCH = """() => {
    window.times = {};
    const begin = () => (times = {start: performance.now()});
    for (const type of ["keydown", "pointerup"]) addEventListener(type, begin, true);
    new MutationObserver((changes) => changes.forEach(({target}) => {
        if (!target.matches(".panel")) return;
        const since = (performance.now() - times.start) / 1000;
        if (target.matches(".stale")) times.dim ??= since;
        else if (changes.some((change) => change.target === target && change.oldValue.includes("stale")))
            times[target.id] = since;
    })).observe(document.getElementById("sr"), {subtree: true, attributeFilter: ["class"], attributeOldValue: true});
    const curves = document.getElementById("sr-curves");
    new MutationObserver(() => {
        const colours = [...curves.querySelectorAll("circle")].map((point) => point.getAttribute("fill"));
        const isWhole = colours.some((colour) => colours.filter((other) => other === colour).length >= 9);
        if (isWhole) times.curve ??= (performance.now() - times.start) / 1000;
    }).observe(curves, {childList: true});
    new MutationObserver(() => (times.end = (performance.now() - times.start) / 1000))
        .observe(document.getElementById("sr-lab-status"), {attributeFilter: ["data-state"]});
}"""
# The server, which also adds up the time that it spends inside its networks.
SERVER = """
import time
from contextlib import contextmanager
from pathlib import Path
from sr.tuning import tune_process
tune_process()
import sr
from sr.models import Model
running = Model.running
@contextmanager
def timed(self):
    start = time.perf_counter()
    with running(self):
        yield
    with Path({log!r}).open("a") as log:
        print(0 if self.is_filter else time.perf_counter() - start, file=log)
Model.running = timed
sr.serve()
"""


def timed(page: Page, log: Path, action: Callable[[], object]) -> tuple[dict[str, float], float]:
    """When each panel came, and the networks' own seconds."""
    log.write_text("")
    action()
    rest(page)
    return page.evaluate("times"), sum(map(float, log.read_text().split()))


def one_visit(page: Page, log: Path, found: dict[str, list[tuple[float, float]]]) -> None:
    rest(page)
    page.evaluate(WATCH)
    times, networks = timed(page, log, partial(enter, page, "Blur σx", 2.5))
    found["A change, until the old is dim"].append((times["dim"], 0))
    found["A slider, until the result"].append((times["sr-compare-slider"], networks))
    found["… and its scores and differences"].append((times["end"], networks))
    for number, view in enumerate(VIEWS):
        open_tab(page, "Compare")
        timed(page, log, partial(enter, page, "Blur σx", 3 + number / 10))  # so that only Compare's work is remembered
        times, networks = timed(page, log, partial(open_tab, page, view))
        if view == "Attribution":
            networks = 0  # Its gradients are computed outside `Model.running`, where the server does not time them.
        found[f"Opening {view}, to its last figure"].append((times["end"], networks))
        if view == "Ablation":
            found["… and its first"].append((times["sr-ablation-slider"], 0))
    found["… and its first whole curve"].append((times["curve"], 0))


def summary(pairs: list[tuple[float, float]]) -> str:
    whole = statistics.median(seconds for seconds, _ in pairs)
    networks = statistics.median(seconds for _, seconds in pairs)
    return f"{whole:.2f} s (+{whole - networks:.2f})" if networks else f"{whole:.2f} s"


def main() -> None:
    columns = []
    for environment in CPUS.values():
        found = defaultdict[str, list[tuple[float, float]]](list)
        with tempfile.TemporaryDirectory() as folder, chromium() as browser:
            command = [sys.executable, "-c", SERVER.format(log=str(log := Path(folder, "log")))]
            with served(command, None, **environment) as server:
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                for visit in range(3):  # each with noise of its own, so that nothing is remembered
                    page.goto(f"{server.url}/?noise={1 + visit}")
                    one_visit(page, log, found)
        columns.append({name: summary(pairs) for name, pairs in found.items()})
    publish("page", table(["", *CPUS], ([name, *(column[name] for column in columns)] for name in columns[0])))


if __name__ == "__main__":
    main()
