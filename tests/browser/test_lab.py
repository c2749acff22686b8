import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import sr
from benchmarks.driving import choose, redrawn, slide, upload
from sr.analysis.study import psnr
from sr.resources import examples

BLURRED = sr.Degradation(2, 2)


def right_side(page, slider, download):
    return np.asarray(Image.open(download(page.locator(f"#{slider}").get_by_label("Download the right picture"))))


def open_view(page, title, *widgets):
    with redrawn(page, *widgets):
        page.get_by_role("tab", name=title).click()


def astronaut():
    return BLURRED(examples()["astronaut"])


def test_upload_move_a_slider_and_download_the_librarys_pixels(visit, saved, download, photo):
    page = visit()
    assert page.evaluate("document.documentElement.scrollHeight") <= 900
    with redrawn(page, "compare-slider", "differences"):
        upload(page, "sources", saved(photo, "face.png"))
    page.get_by_label("Zoom in").click()
    zoom, before = page.locator("#compare-slider .level").inner_text(), page.locator("#scores").inner_text()
    with redrawn(page, "compare-slider", "differences"):
        slide(page, "Blur σx", 0.85)
    sigma = float(page.get_by_label("number input for Blur σx").input_value())
    expected = np.asarray(sr.upscale(sr.Degradation(sigma, 2)(photo), "schn-nf"))
    assert sigma > 3 and np.array_equal(right_side(page, "compare-slider", download), expected)
    assert f"{psnr(expected, photo):.2f}" in page.locator("#scores").inner_text() != before
    assert page.locator("#compare-slider .level").inner_text() == zoom


def test_after_many_quick_key_presses_the_last_setting_is_shown(visit):
    page, truth = visit(), np.asarray(Image.open(examples()["astronaut"]))
    for _ in range(6):
        page.get_by_label("range slider for Noise").press("ArrowRight")
    expected = psnr(np.asarray(sr.upscale(sr.Degradation(2, 2, noise=6)(truth), "schn-nf")), truth)
    expect(page.locator("#scores")).to_contain_text(f"{expected:.2f}")
    expect(page.locator("#advice")).to_contain_text("schn-nf was not trained on noise")
    page.get_by_role("button", name="Shaken, noisy").click()
    expect(page.locator("#compare-slider .right")).to_have_text("schn-an")
    expect(page.locator("#advice")).to_be_hidden()


def test_a_click_opens_a_map_and_a_link_reopens_it(visit, download):
    page = visit()
    choose(page, "Model", "schn-an")
    open_view(page, "Hallucination maps", "maps", "map", "heads")
    grid = page.locator("#maps .grid")
    with redrawn(page, "map", "warp"):
        grid.click(position={"x": grid.bounding_box()["width"] * 2.5 / 8, "y": grid.bounding_box()["height"] * 0.75})
    expect(page.locator("#map img")).to_have_attribute("alt", re.compile("Module 3, map 2"))
    assert download(page.locator("#map .save")).name == "map-3.2.png"
    again = visit("?" + page.url.split("?")[1], ready="#map img[src]")
    assert again.locator("#map img").get_attribute("src") == page.locator("#map img").get_attribute("src")


def test_a_link_with_wrong_values_opens_with_the_usual_ones(visit):
    page = visit("?sigma_x=99&model=user/repo&example=../app&x=7&noise=3")
    expect(page.locator("#compare-slider .right")).to_have_text("schn-nf")
    expect(page.get_by_label("number input for Noise")).to_have_value("3")


def test_two_visitors_flip_switches_and_each_sees_their_own(visit, download):
    pages = {off: visit("?view=ablation", ready="#costs img[src]") for off in ("3.1", "5.2")}
    with redrawn(pages["3.1"], "ablation-slider"), redrawn(pages["5.2"], "ablation-slider"):
        for off, page in pages.items():
            page.get_by_role("switch", name=off).click()
    for off, page in pages.items():
        expect(page.get_by_role("switch", checked=False)).to_have_text([off])
        assert np.array_equal(
            right_side(page, "ablation-slider", download), sr.upscale(astronaut(), "schn-nf", off=off)
        )


def test_pick_a_channel_switch_a_branch_and_merge_an_upload(visit, saved, download):
    page = visit("?view=frequencies", ready="#merge-slider img")
    grid = page.locator("#mosaic .grid")
    cell = grid.bounding_box()["width"] / 32
    grid.click(position={"x": 9.5 * cell, "y": 4.5 * cell})
    expect(page.locator("#channel img")).to_have_attribute("alt", re.compile("u = 4, v = 9"))
    grid.press("ArrowDown")
    expect(page.locator("#channel img")).to_have_attribute("alt", re.compile("u = 5, v = 9"))

    with redrawn(page, "branches-slider"):
        page.get_by_label("spatial", exact=True).uncheck()
    assert np.array_equal(
        right_side(page, "branches-slider", download), sr.upscale(astronaut(), "freqnet", off="spatial")
    )

    other = np.asarray(sr.upscale(astronaut(), "lanczos"))
    with redrawn(page, "merge-slider"):
        upload(page, "merge-upload", saved(other, "other.png"))
    assert np.array_equal(right_side(page, "merge-slider", download), sr.merge(astronaut(), other))
    page.locator("#merge-upload").get_by_label("Clear").click()
    upload(page, "merge-upload", saved(other[:100], "short.png"))
    expect(page.locator("#merge-slider .message")).to_contain_text(re.compile("512 × 100.*512 × 512"))


def test_every_view_works_with_no_truth_at_phone_width(visit, saved, low):
    page = visit(width=390)
    with redrawn(page, "compare-slider"):
        upload(page, "sources", saved(low, "small.png"))
    page.get_by_label("Already small").check()
    expect(page.locator("#scores")).to_contain_text("Scores need a truth")
    for title, widget in (("Hallucination maps", "heads"), ("Ablation", "costs"), ("Frequencies", "errors")):
        open_view(page, title, widget)
        expect(page.locator(f"#{widget} img")).to_have_attribute("alt", re.compile("no truth"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_views_follow_the_models_parts(visit):
    page = visit("?view=ablation&model=mine", ready="#costs img[src]")
    expect(page.get_by_role("switch")).to_have_text(["1.1", "2.1", "3.1"])
    choose(page, "Model", "freqnet")
    expect(page.locator("#ablation-note")).to_contain_text("freqnet has no hallucination maps")
    expect(page.locator("#switches")).to_be_hidden()


def test_a_bad_upload_gets_a_message_and_a_pasted_picture_is_taken(visit, tmp_path):
    page = visit()
    (bad := tmp_path / "page.jpg").write_text("<html>")
    upload(page, "sources", bad)
    expect(page.get_by_text("page.jpg: not a picture")).to_be_visible()
    page.evaluate("""async () => {
        const clipboardData = new DataTransfer();
        const blob = await (await fetch(document.querySelector("#examples img").src)).blob();
        clipboardData.items.add(new File([blob], "pasted.png"));
        document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
    }""")
    expect(page.locator("#lab-picker .caption")).to_contain_text("pasted.png")


def test_a_typed_number_counts_when_it_is_whole_and_within_its_range(visit):
    page = visit()
    for label, typed, taken in (("JPEG, 100 = off", "85", "jpeg=85"), ("Noise", "999", "noise=50")):
        box = page.get_by_label(f"number input for {label}")
        with redrawn(page, "compare-slider"):
            box.click(click_count=3)
            box.press_sequentially(typed, delay=100)
            box.press("Enter")
        expect(page).to_have_url(re.compile(taken))
    expect(page.locator(".toast-body")).to_have_count(0)


def test_menus_work_by_keyboard_and_close_behind_it(visit):
    page = visit()
    page.get_by_label("Model", exact=True).focus()
    with redrawn(page, "compare-slider"):
        for key in ("ArrowDown", "Enter", "Tab", "Tab", "Tab"):
            page.keyboard.press(key, delay=50)
    expect(page.locator("#compare-slider .right")).to_have_text("schn-an")
    expect(page.get_by_label("Already small")).to_be_focused()
    expect(page.get_by_role("option")).to_have_count(0)
