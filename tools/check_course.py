"""Take the course from the built site alone, as a student would, in Chromium.

Each lesson is opened with "Run in your browser", every cell is run and every slider
moved. Then one is downloaded, and run with the site's wheel in a new environment.
Pyodide comes from a folder in place of its CDN, so no host but this one is needed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, expect
from site_browser import SHOTS, SITE, SUB_PATH, SiteHandler, visit
from site_downloads import KERNEL

PATIENCE = 600_000  # milliseconds; speed is reported, and never judged
FINISHED = """() => {
  const cells = [...jupyterapp.shell.currentWidget.model.cells];
  const code = cells.filter((cell) => cell.type === "code" && cell.sharedModel.source);
  const failed = code.some((cell) => cell.outputs.toJSON().some((o) => o.ename));
  return failed || code.every((cell) => cell.executionCount);
}"""


def with_pyodide(folder: Path) -> type[SiteHandler]:
    "A host that also serves Pyodide from `folder`, and tells JupyterLite so."

    class Handler(SiteHandler):
        def translate_path(self, path: str) -> str:
            if path.startswith("/pyodide/"):
                return str(folder / Path(path).name)
            return super().translate_path(path)

        def do_GET(self) -> None:
            if self.path != f"{SUB_PATH}lite/jupyter-lite.json":
                return super().do_GET()
            config = json.loads((SITE / "lite" / "jupyter-lite.json").read_bytes())
            settings = config["jupyter-config-data"]
            settings["exposeAppInBrowser"] = True
            settings["litePluginSettings"][KERNEL]["pyodideUrl"] = (
                "/pyodide/pyodide.mjs"
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(config).encode())

    return Handler


def output_faults(notebook: dict) -> Iterator[str]:
    "The errors and warnings of a notebook that has run. It must have drawn something."
    outputs = [out for cell in notebook["cells"] for out in cell.get("outputs", [])]
    for output in outputs:
        if output["output_type"] == "error":
            yield re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output["traceback"]))
        elif "Warning" in "".join(output.get("text", "")):
            yield "".join(output["text"])
    if not any("image/png" in output.get("data", {}) for output in outputs):
        yield "no figure was drawn"


def move_slider(page: Page, index: int) -> None:
    "Drag the first slider in a cell, and wait for its figure to change."
    page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({index})")
    cell = page.locator(f".jp-Cell[data-windowed-list-index='{index}']")
    figure = cell.locator(".widget-output img").first
    before = figure.get_attribute("src")
    handle = cell.locator(".noUi-handle").first
    place = [
        float(handle.get_attribute(f"aria-value{x}")) for x in ("min", "now", "max")
    ]
    track = cell.locator(".noUi-base").first
    size = track.bounding_box()
    share = 0.9 if place[1] < (place[0] + place[2]) / 2 else 0.1
    handle.drag_to(
        track, target_position={"x": share * size["width"], "y": 1}, force=True
    )
    expect(figure).not_to_have_attribute("src", before, timeout=PATIENCE / 5)


def browser_faults(browser: Browser, base: str, lesson: str) -> Iterator[str]:
    with browser.new_context(viewport={"width": 1280, "height": 850}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE / 5)
        page.goto(f"{base}lessons/{lesson}.html")
        start = time.monotonic()
        page.get_by_role("link", name="Run in your browser").click()
        page.locator(".jp-Notebook .jp-Cell").first.wait_for()
        # With no graphics card, drawing the spinner would slow the kernel.
        page.add_style_tag(content="* { animation: none !important }")
        page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
        page.wait_for_function(FINISHED, timeout=PATIENCE, polling=500)
        seconds = time.monotonic() - start

        notebook = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()")
        yield from (faults := list(output_faults(notebook)))
        tags = [cell["metadata"].get("tags", []) for cell in notebook["cells"]]
        sliders = [
            i for i, found in enumerate(tags) if "widget" in found and not faults
        ]
        for index in sliders:
            move_slider(page, index)
        page.screenshot(path=SHOTS / f"lite_{lesson}.png")
        print(f"{lesson}: {seconds:.0f} s, {len(sliders)} sliders moved", flush=True)


def download_faults(browser: Browser, base: str, lesson: str) -> Iterator[str]:
    page = browser.new_page()
    page.goto(f"{base}lessons/{lesson}.html")
    page.locator(".navbar").get_by_text("Download").click()
    wheel = page.get_by_role("link", name="wheel)")
    copy = page.locator("main").get_by_role("link", name="Download", exact=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for link in (wheel, copy):
            with page.expect_download() as download:
                link.click()
            download.value.save_as(folder / download.value.suggested_filename)
        venv.create(folder / "env")
        python = Path(venv.EnvBuilder().ensure_directories(folder / "env").env_exe)
        packages = [*folder.glob("*.whl"), "ipywidgets", "ipykernel", "nbclient"]
        pip = [sys.executable, "-m", "pip", "--python", python]
        subprocess.run([*pip, "install", "-q", "--no-compile", *packages], check=True)
        execute = [python.with_name("jupyter-execute"), "--inplace", "--allow-errors"]
        alone = {"PATH": f"{python.parent}{os.pathsep}{os.defpath}", "HOME": name}
        subprocess.run([*execute, f"{lesson}.ipynb"], cwd=folder, env=alone, check=True)
        yield from output_faults(json.loads((folder / f"{lesson}.ipynb").read_bytes()))
    print(f"{lesson}: downloaded, and run with the wheel", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pyodide", type=Path, help="an unpacked Pyodide distribution")
    parser.add_argument("lessons", nargs="*", help="only these, as 02_shrinkage")
    arguments = parser.parse_args()
    if not (arguments.pyodide / "pyodide-lock.json").is_file():
        parser.error(f"{arguments.pyodide} holds no pyodide-lock.json")
    count = 0
    with visit(with_pyodide(arguments.pyodide.resolve())) as (browser, base):
        every = sorted(path.stem for path in SITE.glob("lessons/[0-9]*.html"))
        lessons = arguments.lessons or every
        checks = [(browser_faults, lesson) for lesson in lessons]
        for check, lesson in [*checks, (download_faults, lessons[0])]:
            for fault in check(browser, base, lesson):
                print(f"{lesson}: {fault}", flush=True)
                count += 1
    print(f"Faults: {count}")
    sys.exit(count > 0)
