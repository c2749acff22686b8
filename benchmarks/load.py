"""Eight clients for six minutes against a server on the loopback address: python -m benchmarks.load

Each upload is a picture of its own, and each answer is checked against the library's. One upload in ten is bad.
"""

import hashlib
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

import sr
from benchmarks.driving import served
from benchmarks.pictures import jpeg_file
from benchmarks.tables import publish, table
from sr.files import read

CLIENTS, SECONDS, MOST_REQUESTS = 8, 360, 1500  # the last is for each client
INTERVAL = 40  # seconds between two looks at the server
LIFETIME = 20  # of the server's files: an hour would never end within the test
MODELS = "photo", "freqnet", "quick"


@dataclass(frozen=True)
class Exchange:
    upload: Path
    model: str
    bad: bool
    answer: str  # the digest of the result's pixels, or the error
    seconds: float


def digest(picture: sr.Picture) -> str:
    return hashlib.sha256(picture.frames[0].tobytes()).hexdigest()


def visit(url: str, folder: Path, client_number: int, deadline: float) -> list[Exchange]:
    client, exchanges = Client(url, verbose=False, analytics_enabled=False, download_files=folder / "got"), []
    for number in range(client_number, CLIENTS * MOST_REQUESTS, CLIENTS):
        if time.monotonic() > deadline:
            break
        upload, bad = jpeg_file(folder / f"{number}.jpg", 96 + number % 97, 128, 7 * number), number % 10 == 3
        if bad:
            upload.write_bytes(upload.read_bytes()[:1500])
        model, start = MODELS[number % len(MODELS)], time.monotonic()
        try:
            answer = digest(
                read(client.predict(handle_file(upload), model=model, format="png", api_name="/upscale")[0])
            )
        except AppError as error:
            answer = str(error)
        exchanges.append(Exchange(upload, model, bad, answer, time.monotonic() - start))
    return exchanges


def is_right(exchange: Exchange) -> bool:
    if exchange.bad:
        return exchange.answer == f"{exchange.upload.name}: truncated"
    return exchange.answer == digest(sr.upscale(exchange.upload, exchange.model))


def main() -> None:
    command = [sys.executable, "-c", f"import benchmarks, sr; sr.serve(lifetime={LIFETIME})"]
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as servers:
        with served(command, TMPDIR=servers) as server, ThreadPoolExecutor(CLIENTS) as pool:
            deadline, memory, disk = time.monotonic() + SECONDS, [], []
            visits = [pool.submit(visit, server.url, Path(ours), number, deadline) for number in range(CLIENTS)]
            for _ in range(SECONDS // INTERVAL):
                time.sleep(INTERVAL)
                memory.append(psutil.Process(server.pid).memory_info().rss // 10**6)
                disk.append(sum(map(_size, Path(servers).rglob("*"))) // 10**6)
            exchanges = [exchange for done in visits for exchange in done.result()]
        wrong, waits = sum(not is_right(exchange) for exchange in exchanges), [e.seconds for e in exchanges]
    rows = [
        ["Requests, and bad uploads among them", f"{len(exchanges)}, {sum(e.bad for e in exchanges)}"],
        ["Wrong or lost answers", str(wrong)],
        ["Wait: median, worst", f"{statistics.median(waits):.1f} s, {max(waits):.1f} s"],
        [f"The server's memory every {INTERVAL} s, MB", ", ".join(map(str, memory))],
        [f"Its files every {INTERVAL} s, MB", ", ".join(map(str, disk))],
    ]
    publish("load", table(["", ""], rows))
    sys.exit(bool(wrong))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # swept meanwhile
        return 0


if __name__ == "__main__":
    main()
