"""What looks current is current, whatever a visitor does. `SR_WALK=STEPS:SEED` makes a longer or another walk.

The oracle reads the controls as a visitor sees them, and asks the library. It knows nothing of the page's own state.
"""

import os
import random
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Error, expect

import sr
from benchmarks.driving import choose, enter, open_tab, rest, upload
from sr.analysis.region import Region
from sr.analysis.scores import psnr
from sr.models.loading import name_or_model
from sr.resources import examples

from .slow_server import slow

STEPS, SEED = map(int, os.environ.get("SR_WALK", "60:1").split(":"))
MODELS = {"slow": slow, "bicubic": "bicubic", "quick": "quick"}
SLIDERS = "Blur σx", "Blur σy", "Noise"


class Walk:
    def __init__(self, page, files, raw, right_side, download):
        self.page, self.files, self.raw, self.right_side, self.download = page, files, raw, right_side, download
        self.chance, self.offline, self.pressed, self.checked = random.Random(SEED), False, None, 0

    def shown(self, selector):
        return self.page.locator(f"{selector} >> visible=true").count() > 0

    def value(self, name):
        return float(self.page.get_by_role("slider", name=name).input_value())

    # What a visitor does

    def step(self):
        anywhere = [self.switch_tab, self.cancel, self.reload, self.lose_the_network, self.go_back]
        in_lab = [self.by_mouse, self.by_touch, self.by_keys, self.type_a_number, self.choose_a_model, self.switch_view]
        in_lab += [self.choose_an_example, self.move_the_region, self.upload_to_the_lab]
        in_upscale = [
            self.add_a_file,
            self.press_upscale,
            self.press_upscale,
            self.change_the_order,
            self.remove_a_file,
        ]
        action = self.chance.choice([*anywhere, self.switch_tab, *2 * (in_lab if self.shown(".lab") else in_upscale)])
        print(action.__name__)
        action()

    def on_a_slider(self):
        slider = self.page.get_by_role("slider", name=self.chance.choice(SLIDERS))
        return {"x": self.chance.random() * slider.bounding_box()["width"], "y": 10}, slider

    def by_mouse(self):
        position, slider = self.on_a_slider()
        slider.click(position=position)

    def by_touch(self):
        position, slider = self.on_a_slider()
        slider.tap(position=position)

    def by_keys(self):
        for _ in range(3):
            self.on_a_slider()[1].press(self.chance.choice(["ArrowLeft", "ArrowRight"]))

    def type_a_number(self):
        enter(self.page, self.chance.choice(SLIDERS), self.chance.choice(["0,5", "1", "", "9"]))

    def choose_a_model(self):
        choose(self.page, "Model", self.chance.choice(["slow", *MODELS]))

    def switch_view(self):
        open_tab(self.page, self.chance.choice(["Compare", "Compare", "Compare", "Frequencies", "Robustness"]))

    def choose_an_example(self):
        self.chance.choice(self.page.locator("#sr-sources [title] >> visible=true").all()).click()

    def move_the_region(self):
        if self.shown("#sr-picker .frame"):
            self.page.locator("#sr-picker .frame").press(self.chance.choice(["ArrowLeft", "ArrowDown"]))

    def upload_to_the_lab(self):
        upload(self.page, "sources", self.files["lab.png"])

    def switch_tab(self):
        open_tab(self.page, "Upscale" if self.shown(".lab") else "Lab")

    def cancel(self):
        self.page.evaluate(
            "[...document.querySelectorAll('#sr button')]"
            ".find((b) => b.offsetParent && b.textContent === 'Cancel')?.click()"
        )
        self.pressed = None

    def reload(self):
        if not self.offline:
            self.pressed = self.pressed if not self.shown("[aria-busy]") else None  # a reload may outrun the press
            self.page.reload()
            self.page.wait_for_selector("#sr [data-state]", state="attached")

    def go_back(self):
        if self.page.evaluate("navigation.canGoBack") and not self.offline:
            self.page.go_back()
            self.page.wait_for_selector("#sr [data-state]", state="attached")

    def lose_the_network(self):
        self.offline = not self.offline
        self.page.context.set_offline(self.offline)

    def add_a_file(self):
        name = self.chance.choice(["a.png", "b.png", "c.png"])
        if (
            not self.shown(f"[aria-label='Remove {name}']")
            and "Uploading" not in self.page.locator("#sr-strip").inner_text()
        ):
            upload(self.page, "strip", self.files[name])
            self.pressed = None

    def remove_a_file(self):
        self.page.evaluate("document.querySelector('#sr-strip .remove')?.click()")

    def change_the_order(self):
        if self.chance.random() < 0.5:
            self.page.locator(f"[id='sr-card:{self.chance.choice(['slow', 'slow', 'quick'])}'] button").click()
        else:
            enter(self.page, "Scale", self.chance.choice([2, 3, 4]))

    def press_upscale(self):
        self.page.evaluate("document.querySelectorAll('.messages .failure').forEach((message) => message.remove())")
        self.pressed = self.order()
        self.page.click("#start")
        if self.offline:  # its answer is a message, which a reload takes away
            expect(self.page.locator(".messages .failure").last).to_be_visible()
            self.pressed = None

    # What must hold at rest

    def order(self):
        return self.page.locator(".card:has([aria-pressed=true])").get_attribute("id").removeprefix(
            "sr-card:"
        ), self.value("Scale")

    def check(self):
        if self.offline and self.shown(".running"):  # the page cannot know how the run ends, and must say so
            expect(self.page.locator("#sr-actions .warning")).to_be_visible()
            return
        try:
            rest(self.page)
        except Error:
            pytest.fail(f"no rest, with offline {self.offline}, at {self.page.url}: {self.page.inner_text('#sr')}")
        assert self.offline or not self.shown(".view .stale") or self.shown("#sr-lab-status :is(.warning, .failure)")
        if self.shown(".lab"):
            self.check_the_lab()
        elif not self.shown("#sr-actions .warning"):  # which says that all may be out of date
            self.check_the_strip()

    def check_the_lab(self):
        page, address = self.page, {key: values[0] for key, values in parse_qs(urlsplit(self.page.url).query).items()}
        source = page.locator("#sr-sources [aria-pressed=true]").get_attribute("title") or "Your upload"
        path = examples().get(source.removeprefix("Example: "), self.files["lab.png"])
        picture = sr.files.read(path)
        box = Region(float(address.get("x", 0.5)), float(address.get("y", 0.5)), 128, 4).box(picture.size)
        truth = picture.rgb()[box.slices]
        sigma_x, sigma_y, noise = map(self.value, SLIDERS)
        assert (float(address.get("sigma_x", 2)), float(address.get("noise", 0))) == (sigma_x, noise)
        name = page.get_by_label("Model", exact=True).input_value()
        low = np.asarray(sr.Degradation(sigma_x, sigma_y, noise=noise)(picture))
        expected = self.raw(low[box.top // 4 :, box.left // 4 :][:32, :32], name_or_model(MODELS[name]))
        if self.shown("#sr-compare-slider:not(.stale)"):
            assert np.array_equal(self.right_side(page, "compare-slider"), expected)
            self.checked += 1
        if self.shown("#sr-scores:not(.stale)"):
            assert f"{name}{psnr(expected, truth):.2f}" in page.locator("#sr-scores").text_content()
        if self.shown("#sr-mosaic:not(.stale)"):
            expect(page.locator("#sr-mosaic h3")).to_contain_text(name)
        if self.shown("#sr-curves:not(.stale)"):
            expect(page.locator("#sr-curves .legend li")).to_have_text([name])
            markers = [line.get_attribute("x1") for line in page.locator("#sr-curves .marker").all()]
            marked = [float(marker.removesuffix("%")) for marker in markers]
            assert marked == pytest.approx([25 * sigma_x] if sigma_x == sigma_y else [])
            self.checked += 1

    def check_the_strip(self):
        page, (model, scale) = self.page, self.order()
        for item in [] if self.offline else page.locator("#sr-strip li:has(.made:not(.stale))").all():
            expected = sr.upscale(self.files[item.locator(".name").inner_text()], MODELS[model], scale)
            assert np.array_equal(Image.open(self.download(item.locator(".made button"))), expected)
            self.checked += 1
        if self.pressed == (model, scale) and not self.shown(".messages .failure"):
            assert page.locator("#sr-strip li:not(.failed, :has(.made:not(.stale)))").count() == 0
        if self.shown("#sr-preview:not(.stale)"):
            expected = sr.upscale(
                self.files[page.locator("#sr-strip [aria-pressed=true] .name").inner_text()], MODELS[model], scale
            )
            assert np.array_equal(self.right_side(page, "preview"), expected)


@pytest.fixture
def walk(visit, saved, photo, raw, right_side, download):
    pixels = {
        "lab.png": np.tile(photo, (4, 3, 1)),
        "a.png": photo[:40, :50],
        "b.png": photo[40:70, :30],
        "c.png": photo[70:, 90:],
    }
    page = visit("region=128&model=slow&up_model=slow&rivals=[]&versus=bicubic", has_touch=True)
    return Walk(page, {name: saved(frame, name) for name, frame in pixels.items()}, raw, right_side, download)


def test_a_random_walk_holds_the_rule(walk):
    for _ in range(STEPS):
        walk.step()
        if walk.chance.random() < 0.3:
            walk.page.wait_for_timeout(200)  # the address follows a slider a moment later
            walk.check()
    assert walk.checked >= STEPS // 30


def test_the_walk_fails_on_a_page_that_shows_the_old_as_new(walk):
    """The panels keep their looks whatever the controls say."""
    walk.page.evaluate(
        "const toggle = DOMTokenList.prototype.toggle; DOMTokenList.prototype.toggle = function (name, on) "
        "{ return toggle.call(this, name, on && name !== 'stale'); }; 0"
    )
    enter(walk.page, "Noise", 33)
    walk.cancel()
    with pytest.raises(AssertionError):
        walk.check()
