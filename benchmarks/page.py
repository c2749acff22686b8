"""How soon the Lab answers, in a real browser that shares the machine with the server: python -m benchmarks.page"""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page

from benchmarks.driving import chromium, redrawn, served, slide
from benchmarks.tables import publish, table

VIEWS = {
    "Hallucination maps": ("maps", "map", "warp", "heads"),
    "Ablation": ("ablation-slider", "cases"),
    "Frequencies": ("mosaic", "channel", "errors", "branches", "branches-slider", "merge-slider"),
}


def waited(page: Page, action: Callable[[], object], *widgets: str) -> float:
    """From the release of the pointer, by the browser's clock, until all the widgets show something new."""
    with redrawn(page, *widgets):
        action()
    return page.evaluate("performance.now() - window.released") / 1000


def one_visit(page: Page, times: dict[str, list[float]]) -> None:
    page.wait_for_selector("#differences img[src]")
    page.evaluate("addEventListener('pointerup', () => window.released = performance.now(), true)")
    release = partial(slide, page, "Blur σx", 0.8)
    times["Releasing a slider, until the result and its scores"].append(
        waited(page, release, "compare-slider", "differences")
    )
    for view, widgets in VIEWS.items():
        times[f"Opening {view}, all figures"].append(waited(page, page.get_by_role("tab", name=view).click, *widgets))
        if view == "Ablation":
            page.wait_for_selector("#costs img[src]")
            times["… and its 16-way sweep"].append(page.evaluate("performance.now() - window.released") / 1000)
            times["Flipping a switch"].append(waited(page, page.get_by_role("switch", name="3.1").click, widgets[0]))


def main() -> None:
    times = defaultdict[str, list[float]](list)
    with chromium() as browser:
        start = time.perf_counter()
        with served() as server:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(server.url)
            page.wait_for_selector("#differences img[src]")
            times["From `sr serve` to the first finished example"].append(time.perf_counter() - start)
            for visit in range(5):  # each with a blur of its own, so that nothing is remembered
                page.goto(f"{server.url}/?sigma_y={1 + visit / 10}")
                one_visit(page, times)
    rows = ([name, f"{statistics.median(seconds):.2f} s", f"{max(seconds):.2f} s"] for name, seconds in times.items())
    publish("page", table(["", "Median", "Worst"], rows))


if __name__ == "__main__":
    main()
