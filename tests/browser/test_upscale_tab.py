import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image, ImageCms
from playwright.sync_api import expect

import sr
from benchmarks.driving import choose, enter, rest, served, upload


def with_files(visit, query, *paths):
    page = visit(f"tab=upscale&{query}")
    upload(page, "strip", *paths)
    rest(page)
    return page


def test_a_batch_comes_back_named_as_the_command_names_it_with_all_it_carried(
    visit, saved, download, low, tmp_path, right_side
):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x0112], exif[0x013B] = 6, "An artist"
    (bad := tmp_path / "empty.jpg").write_text("<html>")
    files = [
        saved(low, "turned.jpg", exif=exif, icc_profile=profile),
        saved(low[..., 0].astype(np.uint16) * 257, "Größe 写真 (1).png"),
        saved(low, "moving.gif", save_all=True, append_images=[Image.fromarray(low[::-1])], duration=70),
    ]
    page = with_files(visit, "up_model=quick", *files, bad)
    expect(page.locator("#sr-forecast")).to_contain_text("3 pictures")
    expect(page.locator(".card .time").first).to_have_text(re.compile(r"\d s"))
    page.click("#start")
    with ZipFile(download(page.locator("#download", has_text="all 3"))) as archive:
        assert archive.namelist() == [f"{path.stem}-x4{path.suffix}" for path in files]
        turned, deep, moving = (Image.open(archive.open(name)) for name in archive.namelist())
        assert (turned.size, turned.info["icc_profile"], turned.getexif()[0x013B]) == ((128, 160), profile, "An artist")
        assert np.abs(np.asarray(deep, int) - sr.upscale(files[1], "quick")).max() < 257 and moving.n_frames == 2
        expect(page.locator("#sr-strip .failure")).to_contain_text("Not a picture")
        expect(page.locator("#sr-strip .note")).to_contain_text("GIF holds 256 colours")
        page.get_by_title("Größe 写真 (1).png").click()
        rest(page)
        assert (
            np.array_equal(right_side(page, "preview"), deep)
            and download(page.locator("li:has([aria-pressed=true]) .made button")).name == archive.namelist()[1]
        )


def test_a_result_is_dim_under_other_settings_and_goes_with_its_file(visit, saved, low, download):
    page = with_files(visit, "up_model=nearest", saved(low, "a.png"))
    page.click("#start")
    expect(page.locator("#sr-preview:not(.stale) .right")).to_have_text("Result")
    enter(page, "Or width", "100px")
    expect(page.locator("#download")).to_have_text("Download (earlier settings)")
    expect(page.locator(".made.stale")).to_contain_text("Made ×4 with nearest")
    expect(page.locator("#sr-preview:not(.stale) .right")).to_have_text("Preview")
    page.click("#start")
    expect(page.locator("#download")).to_have_text("Download")
    assert Image.open(made := download(page.locator("#download"))).width == 100 and made.name == "a-w100.png"
    page.click("#start")
    expect(page.locator(".messages .note")).to_contain_text("ready to download")
    page.get_by_label("Remove a.png").click()
    upload(page, "strip", saved(low[::-1], "b.png"))
    rest(page)
    expect(page.locator("#report")).to_be_hidden()
    expect(page.locator("#download")).to_be_hidden()


def test_limits_are_each_files_own(visit, saved, photo, low, download, tmp_path):
    with (huge := tmp_path / "huge.png").open("wb") as file:
        file.truncate(201 * 10**6)
    page = with_files(
        visit,
        "up_model=nearest",
        saved(np.tile(photo, (1, 3, 1)), "a.png"),
        huge,
        saved(np.zeros((40, 17000, 3), np.uint8), "wide.jpg"),
    )
    expect(page.locator("#failures")).to_contain_text("huge.png: larger than the limit of 200 MB")
    expect(page.locator("#sr-forecast .failure")).to_contain_text(re.compile(r"wide\.jpg: too large for JPEG.*×3\.75"))
    page.click("#start")
    assert Image.open(download(page.locator("#download"))).size == (1920, 512)
    expect(page.locator("#report")).to_contain_text("1 of 3 done")
    expect(page.locator("#failures")).to_contain_text("2 failed")
    expect(page.locator("#sr-preview .caption")).to_contain_text("the marked area")
    choose(page, "Format", "png")
    expect(page.locator("#sr-strip .failure")).to_have_count(1)


def test_a_second_press_reports_the_whole_strip_and_names_what_failed(visit, saved, low):
    good, cut = saved(low, "a.png"), saved(low, "cut.jpg")
    cut.write_bytes(cut.read_bytes()[:-200])
    page = with_files(visit, "up_model=nearest", good, cut)
    expect(page.locator("#sr-strip .failure")).to_contain_text("ends too early")
    page.click("#start")
    expect(page.locator("#report")).to_contain_text("1 of 2 done")
    upload(page, "strip", saved(low, "b.png"))
    page.click("#start")
    expect(page.locator("#report")).to_contain_text("2 of 3 done")
    expect(page.locator("#failures")).to_contain_text("cut.jpg: the file ends too early")


def test_a_run_outlasts_a_reload_leaves_the_lab_free_and_can_be_replaced_and_cancelled(
    visit, saved, photo, calls, hold
):
    page = with_files(visit, "up_model=slow&up_scale=1", saved(np.tile(photo[..., 0], (20, 20)), "large.png"))
    hold.touch()
    page.click("#start")
    expect(page.locator(".running")).to_contain_text("Upscaling large.png")
    page.reload()
    expect(page.locator(".running")).to_contain_text("large.png")
    expect(visit("model=quick&region=128").locator("#sr-scores")).to_contain_text("quick")
    enter(page, "Scale", 1.25)
    page.get_by_role("button", name="Restart with these settings").click()
    expect(page.locator(".messages .note")).to_contain_text("The run was replaced")
    before = calls.stat().st_size
    page.get_by_role("button", name="Cancel").click()  # of which there is only one
    expect(page.locator("#report")).to_contain_text("Stopped, because you cancelled it. 0 of 1 done")
    hold.unlink()
    page.locator("[id='sr-card:nearest'] button").click()
    page.click("#start")  # runs take turns, so the held one has ended once this one has
    expect(page.locator("#report")).to_contain_text("1 of 1 done")
    rest(page)
    assert calls.stat().st_size - before < 15  # some previews, and not the rest of its 48 tiles


def test_an_upload_that_is_cut_off_keeps_its_card_and_counts(visit, saved, low):
    page = with_files(visit, "up_model=nearest", saved(low, "a.png"))
    page.route("**/sr/upload*", lambda route: route.abort())
    upload(page, "strip", saved(low, "b.png"))
    expect(page.locator("#failures")).to_contain_text("b.png: its upload was cut off")
    page.click("#start")
    expect(page.locator("#report")).to_contain_text("1 of 2 done")
    page.reload()
    expect(page.locator("#sr-strip li")).to_have_count(2)


def test_remove_all_asks_first(visit, saved, low):
    page = with_files(visit, "up_model=nearest", saved(low, "a.png"))
    for answer, left in (("Keep them", 1), ("Remove", 0)):
        page.get_by_role("button", name="Remove all").click()
        page.get_by_role("button", name=answer, exact=True).click()
        rest(page)
        expect(page.locator("#sr-strip li")).to_have_count(left)


def test_on_a_laptop_the_picture_the_choices_and_the_next_step_are_in_sight(visit, saved, photo):
    page = with_files(visit, "up_model=nearest", saved(np.tile(photo, (2, 2, 1)), "a.png"))
    page.set_viewport_size({"width": 1280, "height": 800})
    for part in ("#sr-preview .stage", "#sr-upscale-picker .frame", "#start", "[id='sr-card:nearest']"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("slider", name="Deblur")).to_be_in_viewport()


def test_what_has_expired_says_so_and_blocks_nothing_else(visit, saved, low):
    name = f"expiring-{time.time_ns()}"
    page = with_files(visit, "up_model=nearest", saved(low, f"{name}.png"), saved(low, f"{name}-too.png"))

    def expire(file):
        (path,) = Path(tempfile.gettempdir()).glob(f"sr-lab-page-*/page/**/{file}")
        shutil.rmtree(path.parent)

    expire(f"{name}.png")
    page.click("#start")
    expect(page.locator("#sr-strip .failure")).to_contain_text("No longer on the server")
    expect(page.locator("#sr-preview:not(.stale) .right")).to_have_text("Result")
    expire(f"{name}-too-x4.png")
    page.click("#download")
    expect(page.locator(".messages .failure")).to_contain_text("no longer on the server")


ZERO_GPU = """
import sr, sr.ui.gpu as gpu, sr.ui.server as server, sr.ui.upscale.request as request
from gradio.context import LocalContext
from sr.inference.progress import Progress

def on_booked_gpu(seconds, *arguments):
    yield Progress(0, remark=f"Booked for {LocalContext.request.get().headers['x-ip-token']}.")
    yield from gpu.in_gpu_process(seconds, *arguments)

gpu.ZERO_GPU = server.ZERO_GPU = request.ZERO_GPU = True
gpu.WORTH_BOOKING, gpu.on_booked_gpu = 0, on_booked_gpu
sr.serve()
"""


@pytest.mark.slow
def test_each_booking_on_zerogpu_knows_its_visitor(visit, saved, low):
    with served([sys.executable, "-c", ZERO_GPU]) as server:
        page = visit("tab=upscale&up_model=quick", server=server)
        for token in ("first", "second"):
            page.set_extra_http_headers({"X-IP-Token": token})
            upload(page, "strip", saved(low, f"{token}.png"))
            rest(page)
            page.click("#start")
            expect(page.locator("#report")).to_contain_text(f"Booked for {token}.")
