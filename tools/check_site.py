"""Open every page of the built site in Chromium, at desktop and phone width.

The site is served under a sub-path, and every request that leaves it is blocked and
reported. Screenshots go to build/screenshots.
"""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urldefrag

from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).parent.parent
SITE, SHOTS = ROOT / "_docs", ROOT / "build" / "screenshots"
WIDTHS = {"desktop": 1366, "phone": 390}
FAULTS_ON_PAGE = r"""() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const prose = all("main p, main li, main td").map(e => {
    const copy = e.cloneNode(true);
    copy.querySelectorAll(".math, code").forEach(x => x.remove());
    return copy.textContent;
  });
  return [
    ...all(".katex-error").map(e => "formula: " + e.title),
    ...all(".math").filter(e => !e.querySelector(".katex")).map(e => "formula: " + e.textContent),
    ...prose.filter(t => /\$.*\$|\\[a-z]{3}|:::/.test(t)).map(t => "markup: " + t.slice(0, 80)),
    ...all("img").filter(e => !e.naturalWidth).map(e => "figure: " + e.src),
    ...all("pre").filter(e => /^#\|/m.test(e.textContent)).map(e => "directive left in code"),
    ...(document.documentElement.scrollWidth > innerWidth + 1 ? ["wider than the screen"] : []),
  ];
}"""  # noqa: E501


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass


def broken_links(page: Page, base: str) -> Iterator[str]:
    for link in set(page.eval_on_selector_all("a[href]", "a => a.map(e => e.href)")):
        address, anchor = urldefrag(link)
        if not address.startswith(base.removesuffix("_docs/")):
            continue
        target = SITE / unquote(address.removeprefix(base))
        target = target / "index.html" if target.is_dir() else target
        if not target.is_file() or (
            anchor and f'id="{unquote(anchor)}"' not in target.read_text("utf-8")
        ):
            yield f"link: {link}"


def site_faults(page: Page, base: str) -> Iterator[str]:
    events: list[str] = []

    def only_local(route):
        if route.request.url.startswith(base):
            return route.continue_()
        events.append(f"request leaves the site: {route.request.url}")
        return route.abort()

    page.route("**/*", only_local)
    page.on("pageerror", lambda error: events.append(f"script: {error}"))
    page.on("response", lambda r: r.status < 400 or events.append(f"missing: {r.url}"))
    for path in sorted(p.relative_to(SITE) for p in SITE.rglob("*.html")):
        for device, width in WIDTHS.items():
            page.set_viewport_size({"width": width, "height": 850})
            page.goto(base + path.as_posix())
            name = "_".join(path.with_suffix("").parts)
            page.screenshot(path=SHOTS / f"{name}_{device}.png")
            events += page.evaluate(FAULTS_ON_PAGE)
            yield from (f"{path} ({device}): {event}" for event in events)
            events.clear()
        yield from (f"{path}: {fault}" for fault in broken_links(page, base))


def search_works(page: Page, base: str) -> bool:
    page.set_viewport_size({"width": WIDTHS["desktop"], "height": 850})
    page.goto(base + "core/matrix.html")
    page.click("#quarto-search button")
    page.keyboard.type("Woodbury")
    page.locator(".search-result-link").first.click()
    page.wait_for_load_state()
    return page.url.startswith(base) and "Woodbury" in page.inner_text("main")


if __name__ == "__main__":
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=ROOT)
    )
    Thread(target=server.serve_forever, daemon=True).start()
    base = f"http://127.0.0.1:{server.server_port}/_docs/"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        faults = list(site_faults(page, base))
        faults += [] if search_works(page, base) else ["search found nothing"]
    print("\n".join(faults) or "No faults.")
    sys.exit(bool(faults))
