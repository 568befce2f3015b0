"""Read every page of the built site in Chromium, at desktop and phone width.

First each kind of fault is planted in a page, to show that the check finds it.
Screenshots go to build/screenshots.
"""

import argparse
import ast
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Page
from site_browser import SHOTS, SITE, visit

DESKTOP, PHONE = 1280, 390
IN_PAGE = Path(__file__).with_name("site_faults.js").read_text(encoding="utf-8")
STUDY, LESSON = "studies/spiked_comparison", "lessons/08_conditional_covariance"
DERIVATION, REFERENCE = "poet/nrpoet", "reference/papers"
# A fault, a page, and a script that plants it. `$` finds an element of the page's body.
PLANTED = [
    ("unfolded code", STUDY, "$('details').open = true"),
    ("late result", STUDY, "$('header').style.height = '2000px'"),
    ("raw NaN", STUDY, "$('.dataframe td').textContent = 'NaN'"),
    ("unaligned numbers", STUDY, "$$('td').forEach((e, i) => e.innerText = i / 8)"),
    ("cut label", STUDY, "$('.dataframe th').textContent = 'SpikedCov...'"),
    ("cut label", STUDY, "$('.dataframe tbody th').style.minWidth = '2000px'"),
    ("broken word", STUDY, "$$('th').forEach(e => e.style = NARROW)"),
    ("cut table", STUDY, "$('table').style.width = '2000px'; unwrap($('table'))"),
    ("figure", STUDY, "Object.defineProperty($('img'), 'naturalWidth', {value: 0})"),
    ("no alternative text", STUDY, "$('p').append(new Image())"),
    ("cannot enlarge", STUDY, "unwrap($('img'))"),
    ("wide page", STUDY, "$('p').style.width = '2000px'"),
    ("markup", STUDY, "$('p').append('$x$')"),
    ("clone", STUDY, "$('p').textContent = 'Run it in a clone of the repository.'"),
    ("directive", STUDY, "$('pre').prepend('#| export')"),
    ("link", STUDY, "$('p a').href = '../index.html#nowhere'"),
    ("link", STUDY, "$('p a').href = '/index.html'"),
    ("formula", DERIVATION, "$('.math').textContent = 'x'"),
    ("unlinked equation", DERIVATION, "$('p').textContent = 'See equation (1).'"),
    ("cut equation", DERIVATION, "$('.formulas .base').style.width = '2000px'"),
    ("lost number", DERIVATION, "$('.formulas').append($('.number'))"),
    ("copied code", DERIVATION, "$('details').remove()"),
    ("copied code", REFERENCE, "$('code.python').prepend('>>> ')"),
    ("source link", REFERENCE, "$$('[href*=source-]')[0].hash = ''"),
    ("no way back", DERIVATION, "$('.to-reference').remove()"),
    ("lesson button", LESSON, "$('.buttons a').remove()"),
    ("sidebar", LESSON, "$$('button', sidebar).forEach(e => e.tabIndex = -1)"),
]
PLANTING_TOOLS = """
const $$ = (s, root = document.querySelector("main")) => [...root.querySelectorAll(s)];
const $ = (s) => $$(s)[0], unwrap = (e) => e.parentElement.replaceWith(e);
const sidebar = document.querySelector("#quarto-sidebar");
const NARROW = "max-width: 1em; overflow-wrap: anywhere";
"""


@cache
def anchors(file: Path) -> set[str]:
    return set(re.findall(r' id="([^"]+)"', file.read_text(encoding="utf-8")))


def link_faults(page: Page, base: str) -> Iterator[str]:
    "Links to the host must stay under the site's sub-path, and lead somewhere."
    site = urlsplit(base)
    for link in set(page.eval_on_selector_all("a[href]", "a => a.map(e => e.href)")):
        parts = urlsplit(link)
        if parts.netloc != site.netloc:
            continue
        target = SITE / unquote(parts.path.removeprefix(site.path))
        target = target / "index.html" if target.is_dir() else target
        found = link.startswith(base) and target.is_file()
        if found and parts.fragment:
            found = unquote(parts.fragment) in anchors(target)
        if found and parts.query.startswith("path="):
            found = (
                SITE / "lite" / "files" / parts.query.removeprefix("path=")
            ).exists()
        if not found:
            yield f"link: {link.removeprefix(base)}"


def code_faults(page: Page) -> Iterator[str]:
    "A page's code, or each of the reference's examples alone, defines all its names."
    blocks = page.locator("main code.python").all_text_contents()
    for program in blocks if "/reference/" in page.url else ["\n".join(blocks)]:
        program = re.sub(r"(?m)^[%!].*", "", program)  # IPython's own commands
        try:
            ast.parse(program)
        except SyntaxError as error:
            yield f"copied code: {error.text}"
            continue
        lint = ["ruff", "check", "--isolated", "--select=F821", "--output-format=json"]
        done = subprocess.run([*lint, "-"], input=program.encode(), capture_output=True)
        yield from {f"copied code: {one['message']}" for one in json.loads(done.stdout)}


def way_faults(page: Page) -> Iterator[str]:
    "The ways from the reference to the code and back, and from a lesson to its copies."
    for link in page.get_by_role("link", name="Derivation and source").all():
        if "#source-" not in (target := link.get_attribute("href")):
            yield f"source link: {target}"
    for anchor in page.locator("[id^=source-]").all():
        name = anchor.get_attribute("id").removeprefix("source-")
        if not page.locator(f".cell:has(#source-{name}) a[href$='#{name}']").count():
            yield f"no way back: {name}"
    if re.search(r"/lessons/\d", page.url):
        for label in ("Run in your browser", "Download"):
            if not page.locator("main header").get_by_role("link", name=label).count():
                yield f"lesson button: {label}"


def sidebar_faults(page: Page) -> Iterator[str]:
    "Tab must reach a closed section of the sidebar, and Enter must open it."
    page.locator("#quarto-sidebar a[href]").first.focus()
    for _ in range(page.locator("#quarto-sidebar a:visible").count()):
        page.keyboard.press("Tab")
        if page.locator("#quarto-sidebar [aria-expanded=false]:focus").count():
            page.keyboard.press("Enter")
            if page.locator("#quarto-sidebar [aria-expanded=true]:focus").count():
                return
    yield "sidebar: the keyboard opens no section"


def preview_faults(entries: list[dict[str, str]]) -> Iterator[str]:
    for entry in entries:
        if re.search(r"\bimport \w+ as |from [\w.]+ import |\\\w+\{", entry["text"]):
            yield f"search preview: {entry['href']} shows code or TeX"


def search_faults(page: Page, base: str, word: str) -> Iterator[str]:
    "Searching for a word must lead to a page that has it."
    page.goto(f"{base}{DERIVATION}.html")
    page.click("#quarto-search button")
    page.keyboard.type(word)
    page.locator(".search-result-link, .quarto-search-no-results").first.wait_for()
    page.screenshot(path=SHOTS / "search.png")
    page.wait_for_load_state("networkidle")
    if not page.locator(".search-result-link").count():
        yield f"search: nothing for {word}"
        return
    with page.expect_navigation():
        page.locator(".search-result-link").first.click()
    if not page.url.startswith(base) or word not in page.inner_text("main"):
        yield f"search: {word} led to {page.url}"


def open_page(page: Page, address: str, width: int) -> None:
    page.set_viewport_size({"width": width, "height": 850})
    page.goto(address)
    page.evaluate("document.fonts.ready")


def content_faults(page: Page, base: str) -> list[str]:
    "The faults that do not depend on the width."
    return [*link_faults(page, base), *code_faults(page), *way_faults(page)]


def missed_faults(page: Page, base: str) -> Iterator[str]:
    "The planted faults that the checks overlook."
    for kind, name, script in PLANTED:
        open_page(page, f"{base}{name}.html", DESKTOP)
        checks = [lambda: page.evaluate(IN_PAGE), lambda: content_faults(page, base)]
        if kind == "sidebar":
            checks = [lambda: sidebar_faults(page)]
        before = {fault for check in checks for fault in check()}
        page.evaluate(f"() => {{ {PLANTING_TOOLS} {script} }}")
        after = (fault for check in checks for fault in check())
        if not any(f.startswith(f"{kind}:") and f not in before for f in after):
            yield f"the check missed a planted fault: {kind}"
    if not any(preview_faults([{"href": "", "text": "import numpy as np"}])):
        yield "the check missed a planted fault: search preview"


def site_faults(page: Page, base: str, names: list[str]) -> Iterator[str]:
    events: list[str] = []
    page.on("pageerror", lambda error: events.append(f"script: {error}"))
    page.on("response", lambda r: r.status < 400 or events.append(f"missing: {r.url}"))
    page.on(
        "request",
        lambda r: r.url.startswith(base) or events.append(f"leaves the site: {r.url}"),
    )
    for name in names:
        open_page(page, f"{base}{name}.html", DESKTOP)
        found = dict.fromkeys(content_faults(page, base), "")
        for width in (DESKTOP, PHONE):
            page.set_viewport_size({"width": width, "height": 850})
            page.screenshot(path=SHOTS / f"{name.replace('/', '_')}_{width}.png")
            for fault in page.evaluate(IN_PAGE):
                found[fault] = "" if fault in found else f" ({width} px)"
        found |= dict.fromkeys(events, "")
        events.clear()
        yield from (f"{name}{where}: {fault}" for fault, where in found.items())
    open_page(page, f"{base}index.html", DESKTOP)
    yield from sidebar_faults(page)
    yield from preview_faults(json.loads((SITE / "search.json").read_bytes()))
    yield from search_faults(page, base, "Woodbury")


def manual() -> list[str]:
    "The names of the site's own pages."
    names = (
        p.relative_to(SITE).with_suffix("").as_posix() for p in SITE.rglob("*.html")
    )
    return sorted(n for n in names if not n.startswith(("lite/", "downloads/")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="check only these, and plant nothing")
    names = parser.parse_args().pages
    count = 0
    with visit() as (browser, base):
        missed = [] if names else missed_faults(browser.new_page(), base)
        found = site_faults(browser.new_page(), base, names or manual())
        for faults in (missed, found):
            for fault in faults:
                print(fault, flush=True)
                count += 1
    print(f"Faults: {count}")
    sys.exit(count > 0)
