"""Every view on a phone, in the dark, by keyboard, and under axe-core."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.driving import open_tab, rest, upload
from sr.ui.lab import VIEWS

QUICKLY = 'region=128&rivals=["quick"]&versus=bicubic'
MEASURE = """() => {
    const seen = [...document.querySelectorAll("#sr *")].filter((element) => element.checkVisibility());
    const worded = seen.filter((element) =>
        [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim()));
    const targets = seen.filter((element) =>
        element.matches("button:not(.link), select, summary, label, input:not([type=checkbox])"));
    const box = (element) => element.getBoundingClientRect();
    return {
        width: document.documentElement.scrollWidth,
        outside: worded.filter((element) => box(element).right > 390 && !element.closest(".strip ul, .listing"))
            .map((element) => element.textContent),
        letters: Math.min(...worded.map((element) => parseFloat(getComputedStyle(element).fontSize))),
        small: targets.filter((element) => Math.min(box(element).width, box(element).height) < 34)
            .map((element) => element.outerHTML.slice(0, 90)),
    };
}"""


def each_screen(page, picture):
    for title, _ in VIEWS.values():
        open_tab(page, title)
        rest(page)
        yield title
    open_tab(page, "Upscale")
    upload(page, "strip", picture)
    page.click("#start")
    expect(page.locator("#download")).to_be_visible()
    rest(page)
    yield "Upscale"


def serious(page):
    found = Axe().run(page, context="#sr").response["violations"]
    return [(v["id"], v["nodes"][0]["html"][:150]) for v in found if v["impact"] in ("serious", "critical")]


@pytest.mark.slow
def test_every_screen_fits_a_phone_in_a_wide_font_and_the_dark(visit, saved, low):
    page = visit(QUICKLY, 390, has_touch=True, color_scheme="dark")
    page.add_style_tag(content="#sr { font-family: monospace; }")
    expect(page.get_by_role("button", name="Upload", exact=True)).to_be_in_viewport()
    page.get_by_role("button", name="Settings").tap()
    for title in each_screen(page, saved(low, "a.png")):
        found = page.evaluate(MEASURE)
        assert found.pop("letters") >= 12 and found == {"width": 390, "outside": [], "small": []}, title
        assert serious(page) == [], title


def test_every_screen_passes_axe_and_can_be_walked_by_keyboard(visit, saved, low):
    page = visit(QUICKLY)
    for title in each_screen(page, saved(low, "a.png")):
        assert serious(page) == [], title
        unreached = page.evaluate("""() => [...document.querySelectorAll("#sr *")].filter((element) =>
            element.checkVisibility() && (element.onclick || element.onkeydown) && element.tabIndex < 0).length""")
        assert unreached == 0, title


@pytest.mark.parametrize("control", ["input[type=range]", "input[type=checkbox]", "select"])
def test_the_keyboards_focus_shows(visit, control):
    page = visit(f"model=bicubic&{QUICKLY}")
    page.keyboard.press("Tab")
    element = page.locator(f"#sr {control}").first
    element.focus()
    assert element.evaluate("element => getComputedStyle(element).outline").endswith("solid 2px")
