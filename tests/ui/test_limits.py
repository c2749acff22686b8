"""Each limit of the server, exceeded. The routes run in this process, so that the limits can be made small."""

import asyncio
import os
import threading
import time
from dataclasses import replace
from itertools import islice

import httpx
import numpy as np
import pytest
from starlette.applications import Starlette

import sr
from sr.inference.progress import Progress
from sr.ui import gradio_internals
from sr.ui.limits import QUEUE_LENGTH, REQUESTS_PER_VISITOR, WORKERS
from sr.ui.page import Page
from sr.ui.routes import Routes
from sr.ui.store import PREFIX, Store, folder_size
from sr.ui.upscale import runs, strip
from sr.ui.visitors import Visitor, Visitors

NOISE = sr.Picture((np.random.default_rng(0).integers(256, size=(57, 57, 3), dtype=np.uint8),)).to_png()  # 10 kB


@pytest.fixture
def routes(lab, monkeypatch):
    async def nobody(request):
        return None

    async def always(request):
        return True

    monkeypatch.setattr(gradio_internals, "user_of", nobody)
    monkeypatch.setattr(gradio_internals, "is_logged_in", always)
    site = lab().page.site
    site.store.most_bytes = 45_000
    site = replace(site, limits=replace(site.limits, visitor_bytes=25_000))
    return Routes(Page(site), Visitors(site.store))


async def post(routes, visitor, route, name="a.png", **request):
    transport = httpx.ASGITransport(Starlette(routes=routes.all()))
    async with httpx.AsyncClient(transport=transport, base_url="http://page") as client:
        return await client.post(f"/sr/{route}", headers={"SR-Visitor": f"{visitor:032}", "SR-Name": name}, **request)


def test_a_file_that_cannot_be_read_is_not_kept(routes):
    assert asyncio.run(post(routes, 1, "upload", content=bytes(20_000))).status_code == 422
    assert folder_size(routes.page.site.store.root) == 0


def test_the_disk_space_of_one_visitor_and_of_all_is_limited_even_for_uploads_at_once(routes):
    async def three_uploads(visitor):
        answers = await asyncio.gather(*(post(routes, visitor, "upload", content=NOISE) for _ in range(3)))
        return [answer.text for answer in answers if answer.status_code != 200]

    (refusal,) = asyncio.run(three_uploads(1))
    assert "your uploads and results may take up" in refusal
    asyncio.run(three_uploads(2))
    refusals = asyncio.run(three_uploads(3))
    assert len(refusals) == 3 and "disk space" in refusals[0] and folder_size(routes.page.site.store.root) <= 45_000


def test_requests_past_the_queue_are_refused_at_once_and_few_threads_work(routes, monkeypatch):
    threads, release = set(), threading.Event()

    def held(*_):
        threads.add(threading.get_ident())
        release.wait(30)
        yield {}

    monkeypatch.setattr(routes.page, "draw", held)

    async def flood(visitors, admitted):
        release.clear()
        message = {"state": {}, "panels": []}
        tasks = [asyncio.create_task(post(routes, visitor, "draw", json=message)) for visitor in visitors]
        for answer in islice(asyncio.as_completed(tasks), len(tasks) - admitted):
            assert (await answer).status_code == 503
        assert len(threads) <= WORKERS
        release.set()
        threads.clear()
        return [answer.status_code for answer in await asyncio.gather(*tasks)].count(200)

    async def both():
        assert await flood(range(150), WORKERS + QUEUE_LENGTH) == WORKERS + QUEUE_LENGTH
        threads.clear()
        assert await flood([999] * 40, REQUESTS_PER_VISITOR) == REQUESTS_PER_VISITOR

    asyncio.run(both())
    assert routes.requests == 0


def test_work_for_a_download_stops_when_the_browser_hangs_up(routes, monkeypatch):
    steps = []

    def endless(*_):
        while True:
            steps.append(1)
            yield Progress(0)

    async def is_disconnected(request):
        return len(steps) >= 3

    monkeypatch.setattr(routes.page, "panel_task", endless)
    monkeypatch.setattr("starlette.requests.Request.is_disconnected", is_disconnected)
    for route in ("download", "values"):
        steps.clear()
        asyncio.run(post(routes, 1, route, json={"state": {}, "panel": "curves", "format": "png", "image": 0}))
        assert len(steps) == 3


def wait_for_run(visitor):
    while (visit := strip.describe(visitor))["run"]:
        time.sleep(0.005)
    return visit


def test_runs_past_the_queue_are_refused_and_waiting_ones_take_no_thread(lab, low):
    panel, release, started = lab(), threading.Event(), threading.Event()
    panel.page.site.queue.submit(lambda: started.set() or release.wait(30))
    started.wait(30)
    threads = threading.active_count()

    def press(scale=1):
        runs.start(panel.page.state(panel.visitor, {"upscale_model": "nearest", "upscale_scale": scale}))

    visitors = [Visitor(panel.page.site.store) for _ in range(QUEUE_LENGTH + 1)]
    for number, visitor in enumerate(visitors):
        panel.visitor = visitor
        panel.upload(low[:2, :2], "a.png")
        if number == 0:  # one visitor's presses hold one place
            for count in range(100):
                press(1 + count % 2)
        elif number < QUEUE_LENGTH:
            press()
    with pytest.raises(sr.SettingError, match="too busy"):
        press()
    assert threading.active_count() <= threads
    release.set()
    wait_for_run(visitors[-2])


def test_only_a_files_last_result_stays_on_disk_and_it_goes_with_the_file(lab, low):
    panel = lab()
    id, site = panel.upload(low, "Scan 2024.01.05.png"), panel.page.site
    for scale in (5, 6, 7):
        runs.start(panel.page.state(panel.visitor, {"upscale_model": "nearest", "upscale_scale": scale}))
        wait_for_run(panel.visitor)
    assert {path.name for path in site.store.root.rglob("*.png")} == {"Scan 2024.01.05.png", "Scan 2024.01.05-x7.png"}
    strip.remove(site, panel.visitor, [id])
    assert folder_size(site.store.root) == 0


def test_a_cancel_while_a_file_is_written_counts_that_file(lab, low, monkeypatch):
    panel, write = lab(), sr.Picture.write
    panel.upload(low, "a.png")
    monkeypatch.setattr(
        sr.Picture, "write", lambda *a, **k: runs.cancel(panel.page.site, panel.visitor) or write(*a, **k)
    )
    runs.start(panel.page.state(panel.visitor, {"upscale_model": "nearest"}))
    assert wait_for_run(panel.visitor)["report"]["text"].startswith("1 of 1 done")


def test_two_files_of_one_name_get_two_names(lab, low):
    panel = lab()
    for _ in range(2):
        panel.upload(low, "a.png")
        runs.start(panel.page.state(panel.visitor, {"upscale_model": "nearest"}))
        cards = wait_for_run(panel.visitor)["files"]
    assert [card["result"]["name"] for card in cards] == ["a-x4.png", "a-2-x4.png"]


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_files_stay_for_their_lifetime_after_their_last_use_whatever_other_servers_do(tmp_path):
    own, other = (Store(tmp_path / f"{PREFIX}{os.getpid()}-{name}", 10**6, lifetime=86400) for name in "ab")
    used, recent, idle = (own.new_folder() / "a.png" for _ in range(3))
    for path, seconds in ((used, 90000), (recent, 7200), (idle, 90000)):
        path.touch()
        age(path.parent, seconds)
    (dead := tmp_path / f"{PREFIX}99999999-c").mkdir()
    age(dead, 7200)
    age(own.root, 7200)
    own.use(used)
    other.sweep()
    own.sweep()
    assert [path.exists() for path in (used, recent, idle.parent, dead)] == [True, True, False, False]
    for path in (idle, tmp_path):
        with pytest.raises(sr.PictureError, match="upload it again"):
            own.use(path)


def test_an_open_tab_keeps_its_files(routes):
    asyncio.run(post(routes, 1, "upload?card=a", content=NOISE))
    store = routes.page.site.store
    (folder,) = store.page.iterdir()
    age(folder, 2 * store.lifetime)
    asyncio.run(post(routes, 1, "visit", json={"arriving": [], "remove": [], "cancel": False}))
    store.sweep()
    assert folder.exists()


def test_the_store_is_not_measured_for_every_file_but_always_before_a_refusal(tmp_path, monkeypatch):
    measurements = []
    monkeypatch.setattr("sr.ui.store.MEASURE_EVERY", 3600)
    monkeypatch.setattr("sr.ui.store.folder_size", lambda root, _: measurements.append(root) or folder_size(root))
    store = Store(tmp_path, 1000)
    for number in range(10):
        assert store.has_room(100)
        (tmp_path / str(number)).write_bytes(bytes(100))
        store.count(100)
    assert len(measurements) == 1 and not store.has_room(100)
    (tmp_path / "0").unlink()
    assert store.has_room(100)


def test_an_upload_that_is_arriving_counts_once(tmp_path):
    store = Store(tmp_path, 1000)
    store.reserve(400, folder := store.new_folder())
    (folder / "a.png").write_bytes(bytes(400))
    assert not store.has_room(601) and store.has_room(600)
    store.release(400, folder)
    assert not store.has_room(601) and store.has_room(600)


def test_a_restart_that_the_full_queue_refuses_leaves_the_old_run_going(lab, low, monkeypatch):
    panel = lab()
    panel.upload(low, "a.png")
    monkeypatch.setattr("sr.ui.queue.QUEUE_LENGTH", 1)
    panel.page.site.queue._has_worker = True  # so that the first run stays in the queue
    runs.start(panel.page.state(panel.visitor, {"upscale_model": "nearest"}))
    first = panel.visitor.run
    with pytest.raises(sr.SettingError, match="too busy"):
        runs.start(panel.page.state(panel.visitor, {"upscale_model": "bicubic"}))
    assert panel.visitor.run is first and not first.stopped_because
