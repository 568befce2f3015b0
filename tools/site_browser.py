"""Serve the built site under a sub-path, to a Chromium that can reach nothing else."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
SITE, SHOTS = ROOT / "_docs", ROOT / "build" / "screenshots"
SUB_PATH = "/some/sub-path/"
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class SiteHandler(SimpleHTTPRequestHandler):
    "A plain static host, with `SITE` at `SUB_PATH` and nothing anywhere else."

    def __init__(self, *args: object) -> None:
        super().__init__(*args, directory=SITE)

    def translate_path(self, path: str) -> str:
        inside = path.startswith(SUB_PATH)
        return super().translate_path(path.removeprefix(SUB_PATH)) if inside else ""

    def log_message(self, *args: object) -> None:
        pass


@contextmanager
def visit(handler: type[SiteHandler] = SiteHandler) -> Iterator[tuple[Browser, str]]:
    "A browser, and the site's address."
    if not (SITE / "index.html").exists():
        raise SystemExit("Build the site first, with `make docs`.")
    SHOTS.mkdir(parents=True, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with sync_playwright() as playwright:
            program = shutil.which("chromium")
            browser = playwright.chromium.launch(
                executable_path=program, args=[OFFLINE]
            )
            yield browser, f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()
