"""Retakes the screenshots of the README and the manual: python -m assets.screenshots"""

from pathlib import Path

from playwright.sync_api import Page

from benchmarks.driving import chromium, redrawn, served, upload
from sr.resources import examples

FOLDER = Path(__file__).parent / "screenshots"
# Each view's address, the last widget that it draws, and the height to show.
VIEWS = {
    "compare": ("", "differences", 760),
    "maps": ("?view=maps&module=2&map=1", "heads", 1070),
    "ablation": ("?view=ablation&off=4.1", "costs", 1040),
    "frequencies": ("?view=frequencies&model=freqnet&sigma_x=0&sigma_y=0&shrink=antialiased", "merge-slider", 1550),
}


def take(page: Page, name: str) -> None:
    page.wait_for_timeout(500)  # for Gradio's transitions
    page.screenshot(path=FOLDER / f"{name}.jpg", quality=88)


def main() -> None:
    with served() as server, chromium() as browser:
        for name, (address, last, height) in VIEWS.items():
            page = browser.new_page(viewport={"width": 1440, "height": height})
            page.goto(server.url + address)
            page.wait_for_selector(f"#{last} img[src]")
            take(page, name)
        page.set_viewport_size({"width": 1440, "height": 780})
        page.get_by_role("tab", name="Upscale").click()
        with redrawn(page, "preview"):
            upload(page, "upscale-files", examples()["rocket"], examples()["cat"])
        page.locator("#start").click()
        page.wait_for_selector("#downloads a[download$='.zip']")
        take(page, "upscale")


if __name__ == "__main__":
    main()
