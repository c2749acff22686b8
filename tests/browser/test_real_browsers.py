"""Firefox, WebKit, and a real pointer in a headed Chromium: `make test-browsers`, which gives them a virtual screen."""

import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

from benchmarks.driving import QUIET_CHROMIUM, find_chromium, rest

pytestmark = pytest.mark.browsers


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


@pytest.mark.parametrize("start", [firefox, webkit])
def test_the_lab_and_one_upscale_work(start, slow_server, monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")  # Selenium must fetch no driver, and report nothing
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    with start() as driver:

        def wait_for(selector, words):
            script = "return document.querySelector(arguments[0])?.textContent ?? ''"
            WebDriverWait(driver, 60).until(lambda _: words in driver.execute_script(script, selector), selector)

        driver.set_window_size(1280, 900)
        driver.get(f"{slow_server.url}/?region=128&up_model=quick")
        wait_for("#sr-scores:not(.stale)", "schn-nf")
        assert driver.find_element("css selector", "#sr-compare-slider .stage").rect["width"] > 300
        term = driver.find_element("css selector", "#sr-scores .term")
        assert term.value_of_css_property("text-decoration-style") == "dotted"

        driver.get(f"{slow_server.url}/?tab=upscale&up_model=quick")
        wait_for("#sr-strip", "Add pictures")
        # WebKitGTK's driver cannot fill a file input, so the file comes from a canvas.
        driver.execute_script("""
            const canvas = Object.assign(document.createElement("canvas"), {width: 40, height: 30});
            canvas.getContext("2d").fillRect(5, 5, 20, 10);
            canvas.toBlob((blob) => {
                const input = document.querySelector("#sr-strip input[type=file]"), transfer = new DataTransfer();
                transfer.items.add(new File([blob], "a.png"));
                input.files = transfer.files;
                input.dispatchEvent(new Event("change"));
            });
        """)
        wait_for("#sr-forecast", "40 × 30 → 160 × 120")
        driver.find_element("id", "start").click()
        wait_for("#report", "1 of 1 done")
        wait_for("#sr-preview:not(.stale)", "a-x4.png, 160 × 120")


def drag(page, selector, distance):
    """Drag to the right from an element's middle, by the X server's own pointer."""
    x, y = page.locator(selector).first.evaluate("""element => {
        const box = element.getBoundingClientRect();
        const top = screenY + outerHeight - innerHeight;
        return [screenX + box.x + box.width / 2, top + box.y + box.height / 2].map(Math.round);
    }""")
    moves = [f"mousemove {x + step} {y} sleep 0.05" for step in range(0, distance + 1, distance // 5)]
    subprocess.run(["xdotool", *f"{moves[0]} mousedown 1 {' '.join(moves[1:])} mouseup 1".split()], check=True)


def test_a_real_drag_moves_the_region_and_uploads_nothing(slow_server):
    with sync_playwright() as playwright:
        flags = [*QUIET_CHROMIUM.split(), "--window-size=1400,1000", "--window-position=0,0"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags, headless=False)
        page = browser.new_page(no_viewport=True)
        uploads = []
        page.on("request", lambda request: "/sr/upload" in request.url and uploads.append(request.url))
        page.goto(f"{slow_server.url}/?region=128&model=quick")
        rest(page)
        drag(page, "#sr-differences .frame", 50)
        drag(page, "#sr-picker .mark", 40)
        page.wait_for_function("history.state.sr.region_x > 0.5")
        width = page.locator("#sr-picker .frame").bounding_box()["width"]
        assert page.evaluate("history.state.sr.region_x") == pytest.approx(0.5 + 40 / width, abs=0.02)
        rest(page)
        expect(page.locator("#sr-picker")).to_contain_text("astronaut.png")
        assert uploads == []
