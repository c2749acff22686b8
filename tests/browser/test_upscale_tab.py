import re
import time
from zipfile import ZipFile

import numpy as np
import psutil
import pytest
from PIL import Image, ImageCms
from playwright.sync_api import expect

import sr
from benchmarks.driving import choose, redrawn, slide, upload


@pytest.fixture
def page(visit):
    page = visit()
    page.get_by_role("tab", name="Upscale").click()
    return page


def test_many_files_come_back_under_their_names_with_all_they_carried(page, saved, download, low, tmp_path):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x0112], exif[0x013B] = 6, "An artist"
    (bad := tmp_path / "empty.jpg").write_text("<html>")
    files = [
        saved(low, "turned.jpg", exif=exif, icc_profile=profile),
        saved(low[..., 0].astype(np.uint16) * 257, "Größe 写真 (1).png"),
        saved(low, "moving.gif", save_all=True, append_images=[Image.fromarray(low[::-1])], duration=70),
    ]
    with redrawn(page, "preview"):
        upload(page, "upscale-files", *files, bad)
    expect(page.locator("#forecast")).to_contain_text("3 pictures")
    page.locator("#start").click()
    with ZipFile(download(page.locator("#downloads a[download$='.zip']"))) as archive:
        assert archive.namelist() == [path.name for path in files]
        turned, deep, moving = (Image.open(archive.open(path.name)) for path in files)
        assert (turned.size, turned.info["icc_profile"], turned.getexif()[0x013B]) == ((128, 160), profile, "An artist")
        assert np.array_equal(deep, sr.upscale(files[1])) and moving.n_frames == 2
    expect(page.locator("#report")).to_contain_text("empty.jpg: not a picture")


def test_a_large_result_is_shown_reduced_with_a_crop_and_downloads_whole(page, saved, download, photo):
    choose(page, "Model", "lanczos")
    upload(page, "upscale-files", saved(np.tile(photo, (2, 30, 1)), "wide.png"))
    expect(page.locator("#forecast")).to_contain_text("4800 × 256 → 19200 × 1024")
    choose(page, "Format", "WebP")
    expect(page.locator("#forecast")).to_contain_text("×3.25 is the largest scale")
    choose(page, "Format", "JPEG")
    page.locator("#start").click()
    expect(page.locator("#whole .caption")).to_contain_text("shown reduced")
    expect(page.locator("#preview .caption")).to_contain_text("at full size")
    assert Image.open(download(page.locator("#downloads a[download='wide.jpg']"))).size == (15600, 832)


def test_a_long_job_leaves_the_lab_free_and_cancel_stops_it(page, visit, server, saved, photo):
    with redrawn(page, "preview"):
        upload(page, "upscale-files", saved(np.tile(photo, (24, 24, 1)), "large.jpg"))
    page.locator("#start").click()
    expect(page.locator("#upscale-progress")).to_contain_text(re.compile(r"tile \d+ of"))
    other = visit()
    with redrawn(other, "compare-slider"):
        slide(other, "Blur σx", 0.3)
    page.locator("#upscale-progress").get_by_text("Cancel").click()
    expect(page.locator("#upscale-progress")).to_be_hidden()

    process, deadline = psutil.Process(server.pid), time.monotonic() + 10
    while process.cpu_percent(interval=0.5) > 30:
        assert time.monotonic() < deadline
    expect(page.locator("#downloads")).to_be_hidden()
