"""How much one server holds and does at once. `docs/hosting.md` states these limits."""

from dataclasses import dataclass

from sr.files import LOCAL, SPACE, Limits

WORKERS = 4  # threads for the Lab and for previews
QUEUE_LENGTH = 64  # of each of three queues: requests for those threads, runs of the Upscale tab, and calls of the API
REQUESTS_PER_VISITOR = 16  # so that one visitor cannot fill the first of them
MOST_UPLOADS = 1000  # of one visitor
MOST_VISITORS = 10_000


@dataclass(frozen=True)
class ServerLimits:
    files: Limits
    visitor_bytes: int  # of uploads and results on disk
    total_bytes: int


LOCAL_SERVER = ServerLimits(LOCAL, visitor_bytes=20 * 10**9, total_bytes=50 * 10**9)
SPACE_SERVER = ServerLimits(SPACE, visitor_bytes=10**9, total_bytes=10 * 10**9)
