import re
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

import sr
from benchmarks.driving import choose, enter, open_tab, rest, served, upload
from sr.analysis.scores import psnr
from sr.resources import examples
from sr.ui.lab.lessons import LESSONS

SMALL = "region=128"
WHOLE = np.asarray(Image.open(examples()["astronaut"]))
TRUTH = WHOLE[192:320, 192:320]
LOW = np.asarray(sr.Degradation(2, 2)(WHOLE))[48:80, 48:80]


def is_dim(page, panel):
    return "stale" in page.locator(f"#sr-{panel}").get_attribute("class")


def test_the_first_screen_says_what_happens_and_its_terms_explain_themselves(visit):
    page = visit()
    assert page.evaluate("document.documentElement.scrollHeight") <= 900
    expect(page.locator("#sr-lead")).to_contain_text(
        "The picture was blurred and shrunk, and the network schn-nf restored it"
    )
    expect(page.locator("#sr-scores [scope=row]")).to_have_text(["Input", "bicubic", "schn-nf"])
    page.locator("#sr-scores .term").first.hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Peak signal-to-noise ratio")
    page.locator("[data-key=shrink] .term").focus()
    expect(page.get_by_role("tooltip")).to_contain_text("Plain samples")


def test_a_change_dims_at_once_and_then_gives_the_librarys_pixels(visit, download, raw):
    page = visit(SMALL)
    page.get_by_label("Zoom in").first.click()
    zoom = page.locator("#sr-compare-slider .level").inner_text()
    at_once = page.get_by_role("slider", name="Blur σx").evaluate("""range => {
        range.value = 3.4;
        range.dispatchEvent(new Event("input"));
        const dim = [...document.querySelectorAll(".stale")].filter((panel) => panel.offsetParent)
            .map((panel) => panel.id);
        return [dim, document.querySelector("#sr-lab-status button").offsetParent !== null];
    }""")
    assert at_once == [["sr-kernel", "sr-lead", "sr-compare-slider", "sr-scores", "sr-differences"], True]
    rest(page)
    expected = raw(np.asarray(sr.Degradation(3.4, 2)(WHOLE))[48:80, 48:80], "schn-nf")
    assert np.array_equal(Image.open(download(page.get_by_label("Download the right picture").first)), expected)
    assert f"{psnr(expected, TRUTH):.2f}" in page.locator("#sr-scores").inner_text()
    assert page.locator("#sr-compare-slider .level").inner_text() == zoom
    assert (
        "schn-nf"
        in PdfReader(download(page.locator("#sr-compare-slider").get_by_label("PDF: download"))).pages[0].extract_text()
    )


def test_a_link_draws_its_own_experiment_first_and_back_undoes_a_change(visit):
    page = visit(f"example=rocket&noise=20&model=schn-an&zoom=8&line=0.3&{SMALL}&__sign=token", wait=False)
    assert page.wait_for_event("request", lambda r: "/sr/draw" in r.url).post_data_json["state"]["picture"] == "rocket"
    rest(page)
    expect(page.locator("#sr-compare-slider .level")).to_have_text("800%")
    expect(page.locator("#sr-compare-slider .stage")).to_have_attribute("aria-valuenow", "30")
    scores = page.locator("#sr-scores td").first.inner_text()
    enter(page, "Noise", 5)
    open_tab(page, "Hallucination maps")
    assert "view=maps" in page.url and "__sign=token" in page.url
    page.go_back()
    page.go_back()
    rest(page)
    expect(page.get_by_role("slider", name="Noise")).to_have_value("20")
    assert page.locator("#sr-scores td").first.inner_text() == scores


def test_a_link_with_wrong_values_opens_with_the_usual_ones(visit):
    page = visit(f"sigma_x=99&sigma_y=NaN&model=user/repo&example=../app&x=7&noise=3&mosaic=truth&small=true&{SMALL}")
    expect(page.locator("#sr-compare-slider .right")).to_have_text("schn-nf")
    expect(page.locator(".messages .warning")).to_contain_text("example, x, model, sigma_x, sigma_y")
    assert page.url.split("?")[1] == "noise=3&region=128&small=true"


def test_typed_numbers_mean_what_people_mean(visit):
    page = visit(f"model=bicubic&{SMALL}")
    for label, typed, taken in (
        ("Blur σx", "0,5", "0.5"),
        ("JPEG", "85", "85"),
        ("JPEG", "", "85"),
        ("Angle", "-30", "150"),
        ("Noise", "999", "50"),
        ("Noise", "many", "50"),
    ):
        enter(page, label, typed)
        expect(page.get_by_role("textbox", name=label)).to_have_value(taken)


def test_no_step_of_the_region_is_lost(visit):
    page = visit(f"model=slow&{SMALL}")
    for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
        page.locator("#sr-picker .frame").press(key)
    expect(page).to_have_url(re.compile(r"x=0\.625&y=0\.5625"))


def test_a_finger_that_scrolls_from_a_slider_leaves_it_as_it_was(visit):
    page = visit(SMALL, 390, has_touch=True, is_mobile=True)
    page.get_by_role("button", name="Settings").tap()
    slider = page.get_by_role("slider", name="Blur σx")
    slider.scroll_into_view_if_needed()
    box, stage, fingers = (
        slider.bounding_box(),
        page.locator("#sr-compare-slider .stage").bounding_box(),
        page.context.new_cdp_session(page),
    )
    assert stage["y"] >= 0 and stage["y"] + stage["height"] / 2 < page.locator(".knobs").bounding_box()["y"]
    for kind, rise in (("touchStart", 0), ("touchMove", 30), ("touchMove", 70), ("touchEnd", None)):
        points = (
            [] if rise is None else [{"x": box["x"] + 0.9 * box["width"], "y": box["y"] + box["height"] / 2 - rise}]
        )
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    rest(page)
    expect(slider).to_have_value("2")


def test_a_map_opens_reads_out_and_downloads(visit, download):
    page = visit(f"view=maps&{SMALL}&median=false")
    page.get_by_role("button", name="3.2").click()
    expect(page.locator("#sr-map h3")).to_have_text("Hallucination map 3.2 of schn-nf")
    frame = page.locator("#sr-map .frame").first
    frame.hover(
        position={"x": frame.bounding_box()["width"] * 10.5 / 32, "y": frame.bounding_box()["height"] * 20.5 / 32}
    )
    expect(page.get_by_role("tooltip")).to_contain_text("x 10, y 20")
    read = [
        float(n.replace("−", "-")) for n in re.findall(r"d[xy] (\S+?),? ", page.get_by_role("tooltip").inner_text())
    ]
    assert read == pytest.approx(sr.inspect(LOW, "schn-nf").offsets[2, 1, :, 20, 10], rel=0.01)
    assert Image.open(download(page.locator("#sr-map").get_by_label("PNG: download"))).width == 1920


def test_two_visitors_flip_switches_and_each_sees_their_own(visit, right_side, raw):
    pages = {off: visit(f"view=ablation&{SMALL}") for off in ("3.1", "5.2")}
    for off, page in pages.items():
        page.get_by_role("switch", name=off).click()
    for off, page in pages.items():
        rest(page)
        assert np.array_equal(right_side(page, "ablation-slider"), raw(LOW, "schn-nf", off=off, warp=0))
    enter(page, "Strength of the warp", 0.5)
    rest(page)
    assert np.array_equal(
        right_side(page, "ablation-slider"), sr.inspect(LOW, "schn-nf", off=off, warp=0.5).results[-1]
    )


def test_an_external_model_is_compared_with_photo_and_is_in_the_ring_chart(visit):
    page = visit(f"model=slow&left=photo&right=slow %2B anchor&{SMALL}")
    expect(page.locator("#sr-compare-slider .label")).to_have_text(["photo", "slow + anchor"])
    open_tab(page, "Frequencies")
    expect(page.locator("#sr-errors .legend li")).to_have_text(["slow", "photo", "freqnet"])
    grid = page.locator("#sr-mosaic .grid")
    grid.click(position={axis: cell * grid.bounding_box()["width"] / 32 for axis, cell in (("x", 9.5), ("y", 4.5))})
    grid.press("ArrowDown")
    expect(page.locator("#sr-channel h3")).to_have_text("DCT channel u = 5, v = 9, with slow")
    enter(page, "Or these rings", "0-3")
    expect(page.get_by_role("slider", name="lowest k × k")).to_be_disabled()
    open_tab(page, "Ablation")
    expect(page.locator("#sr-ablation-note")).to_contain_text("slow has no hallucination maps")
    expect(page.locator("#sr-ablation-slider .left")).to_contain_text("schn-nf")


def test_a_result_made_elsewhere_is_compared_until_the_input_changes(visit, saved, right_side):
    page, other = visit(SMALL), np.asarray(sr.upscale(LOW, "lanczos"))
    upload(page, "other-tool", saved(other[:100], "short.png"))
    expect(page.locator(".messages .failure")).to_contain_text(re.compile("128 × 100.*128 × 128.*512 × 512"))
    upload(page, "other-tool", saved(other, "theirs.png"))
    expect(page.locator("#sr-scores")).to_contain_text(f"theirs.png{psnr(other, TRUTH):.2f}")
    open_tab(page, "Frequencies")
    rest(page)
    expect(page.locator("#sr-errors .legend")).to_contain_text("theirs.png")
    assert psnr(right_side(page, "merge-slider"), np.asarray(sr.merge(LOW, other, model="schn-nf"))) > 55
    enter(page, "Noise", 3)
    expect(page.locator(".messages .note")).to_contain_text("Your uploaded result was dropped")
    expect(page.locator("#sr-merge-slider .left")).to_contain_text("bicubic")


def test_an_upload_outlasts_an_example_a_reload_and_a_lost_connection(visit, saved, low, tmp_path):
    page = visit(SMALL)
    (bad := tmp_path / "<b>page.jpg").write_text("<html>")
    upload(page, "sources", bad)
    expect(page.locator(".messages .failure")).to_contain_text("_b_page.jpg: not a picture")
    upload(page, "sources", saved(low, "thumbnail.png"))
    expect(page.locator("#sr-scores")).to_contain_text("Scores need a truth")
    page.get_by_title("Example: cat").click()
    page.get_by_title("Your upload").click()
    expect(page.get_by_label("Already small")).to_be_checked()
    expect(page.locator(".messages .failure")).to_have_count(0)
    page.reload()
    expect(page.locator("#sr-picker")).to_contain_text("thumbnail.png")
    page.context.set_offline(True)
    choose(page, "Model", "quick")
    expect(page.locator("#sr-lab-status")).to_contain_text("cannot be reached")
    assert is_dim(page, "compare-slider")
    page.context.set_offline(False)
    expect(page.locator("#sr-compare-slider:not(.stale) .right")).to_have_text("quick")
    page.evaluate("""async () => {
        const clipboardData = new DataTransfer();
        const answer = await fetch(document.querySelector("#sr-sources img").src);
        clipboardData.items.add(new File([await answer.blob()], "pasted.png"));
        document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
    }""")
    expect(page.locator("#sr-picker")).to_contain_text("pasted.png")


def test_a_diagram_takes_its_shape_from_the_model(visit, server):
    page = visit(f"view=how&model=mine&{SMALL}", server=server)
    expect(page.locator("#sr-schn h4", has_text="Module")).to_have_text(["Module 1", "Module 2", "Module 3"])
    expect(page.locator("#sr-schn [role=switch]")).to_have_count(3)


def test_a_lesson_points_at_its_figure_and_closing_it_gives_everything_back(visit, saved, photo):
    page = visit(f"view=how&jpeg=50&off=2.1&{SMALL}")
    upload(page, "sources", saved(photo, "mine.png"))
    expect(page.locator("#sr-picker")).to_contain_text("mine.png")
    rest(page)
    before = page.evaluate("history.state.sr")
    page.get_by_role("button", name=next(iter(LESSONS.values())).question).click()
    for number, (key, lesson) in enumerate(LESSONS.items(), 1):
        expect(page.locator("#sr-lesson")).to_contain_text(f"{number} of {len(LESSONS)}")
        expect(page.locator("#sr-lesson p")).to_contain_text(lesson.answer)
        assert page.locator(".view:visible .proof").get_attribute("id") == f"sr-{lesson.figure}"
        expected = lesson.settings | {"lesson": key, "picture": "astronaut", "jpeg": 100}
        assert page.evaluate("history.state.sr").items() >= expected.items()
        expect(page.get_by_role("button", name=re.compile("(Next|First) lesson"))).to_be_focused()
        page.keyboard.press("Enter")
    choose(page, "Shrinking", "antialiased")  # as the first lesson invites
    expect(page.locator("#sr-lesson")).to_contain_text("The outlined figure shows it")
    enter(page, "Noise", 9)
    expect(page.locator("#sr-lesson")).to_contain_text("which you have changed")
    page.locator("#sr-lesson").get_by_role("button", name="Close").click()
    assert page.evaluate("history.state.sr") == before


def test_cancel_leaves_the_old_dim_and_stops_the_work(visit, calls, hold):
    page = visit("model=slow&sigma_x=1.1&rivals=[]")
    before = calls.stat().st_size
    hold.touch()
    open_tab(page, "Robustness")
    while calls.stat().st_size == before:
        page.wait_for_timeout(10)
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#sr-lab-status")).to_contain_text("Stopped")
    hold.unlink()
    # A visitor's requests take turns, so a sweep that went on would get a step in for each of this view's.
    choose(page, "Model", "bicubic")
    rest(page)
    assert calls.stat().st_size - before <= 2


def test_a_spot_is_explained_and_a_block_of_any_network_is_switched_off(visit, download):
    page = visit(f"view=attribution&model=quick&rivals=[]&{SMALL}")
    frame = page.locator("#sr-spot .frame")
    frame.click(position={axis: 40.5 / 128 * frame.bounding_box()["width"] for axis in "xy"})
    rest(page)
    expect(page.locator("#sr-attribution")).to_contain_text(f"{sr.attribute(LOW, 'quick', (40, 40)).diffusion:.1f}")
    assert (
        "Gu and Dong"
        in PdfReader(download(page.locator("#sr-attribution").get_by_label("PDF: download"))).pages[0].extract_text()
    )
    shown = page.locator("#sr-layers .picked button")
    expect(page.locator("#sr-activations h3")).to_contain_text(shown.inner_text())
    page.locator("#sr-layers").get_by_role("button", name="blocks.1", exact=True).click()
    expect(shown).to_have_text("blocks.1")
    expect(page.locator("#sr-skipped:not(.stale) .right")).to_contain_text("quick without blocks.1")
    figure = download(page.locator("#sr-skipped").get_by_label("PDF: download"))
    assert "quick without blocks.1" in PdfReader(figure).pages[0].extract_text()


def test_a_pinch_zooms_and_leaves_the_dividing_line(visit):
    page = visit(f"model=bicubic&{SMALL}", 390, has_touch=True, is_mobile=True)
    stage, fingers = page.locator("#sr-compare-slider .stage"), page.context.new_cdp_session(page)
    stage.scroll_into_view_if_needed()
    box, level = stage.bounding_box(), page.locator("#sr-compare-slider .level").inner_text()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, gap in (("touchStart", 30), ("touchMove", 50), ("touchMove", 90), ("touchEnd", 0)):
        points = [{"x": x - gap, "y": y, "id": 0}, {"x": x + gap, "y": y, "id": 1}] if gap else []
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator("#sr-compare-slider .level")).not_to_have_text(level)
    expect(stage).to_have_attribute("aria-valuenow", "50")


def test_a_click_on_a_curve_or_a_cell_sets_the_sliders(visit):
    page = visit(f"view=robustness&model=quick&versus=bicubic&rivals=[]&{SMALL}")
    area = page.locator("#sr-curves .area")
    position = {"x": 0.76 * area.bounding_box()["width"], "y": 50}
    area.hover(position=position)
    expect(page.get_by_role("tooltip")).to_contain_text(re.compile(r"Blur 3\s+quick: [\d.]+ dB"))
    area.click(position=position)
    expect(page).to_have_url(re.compile("sigma_x=3&sigma_y=3"))
    rest(page)
    page.locator("#sr-blurs td button").nth(9).click()
    expect(page).to_have_url(re.compile("sigma_x=4&sigma_y=1"))


def test_in_the_hubs_frame_only_our_keys_are_posted_and_the_link_can_be_copied(browser, slow_server):
    """The Hub's page is a stand-in that the browser is handed: nothing leaves the machine."""
    context = browser.new_context(
        viewport={"width": 1300, "height": 900}, permissions=["clipboard-read", "local-network-access"]
    )
    frame = f'<iframe src="{slow_server.url}/?__sign=token&view=how&{SMALL}" width="1280" height="4000"></iframe>'
    listener = "<script>posted = []; onmessage = ({data}) => data.queryString && posted.push(data.queryString)</script>"
    context.route(
        "https://huggingface.co/**", lambda route: route.fulfill(content_type="text/html", body=listener + frame)
    )
    (page := context.new_page()).goto("https://huggingface.co/spaces/someone/lab")
    inner = page.frame_locator("iframe")
    inner.get_by_role("button", name="Copy link").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{slow_server.url}/?{SMALL}&view=how"
    inner.locator("#sr-lowest:not(.stale)").scroll_into_view_if_needed()
    inner.get_by_label("Model", exact=True).select_option("photo + ensemble")
    inner.get_by_label("Scale").first.select_option("2")
    expect(page.frame_locator("iframe").get_by_role("button", name="Cancel")).to_be_in_viewport()
    assert (posted := page.evaluate("posted")) and not any("token" in query for query in posted)
    context.close()


@pytest.mark.slow
def test_a_press_after_the_login_has_ended_is_answered(visit, saved, low):
    with served([sys.executable, "-m", "sr", "serve", "--auth", "ann:one"]) as server:
        page = visit("tab=upscale", wait=False, server=server)
        page.request.post(f"{server.url}/login", form={"username": "ann", "password": "one"})
        page.reload()
        upload(page, "strip", saved(low, "a.png"))
        rest(page)
        page.context.clear_cookies()
        page.click("#start")
        expect(page.locator(".messages .failure")).to_contain_text("Your login has ended")
