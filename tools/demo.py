"""Run the home notebook, print its results, and save its figures and page in build/demo."""

import sys
import webbrowser
from base64 import b64decode
from pathlib import Path

import nbformat
from nbclient import execute
from nbconvert import HTMLExporter

ROOT = Path(__file__).parent.parent
OUT = ROOT / "build" / "demo"


def main() -> None:
    notebook = execute(nbformat.read(ROOT / "nbs" / "index.ipynb", 4), cwd=ROOT / "nbs")
    OUT.mkdir(parents=True, exist_ok=True)
    heading, figures = "", 0
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            heading = "\n" + cell.source.splitlines()[0] + "\n"
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            text = output.get("text") or data.get("text/plain", "")
            if "image/png" in data:
                figures += 1
                figure = OUT / f"figure_{figures}.png"
                figure.write_bytes(b64decode(data["image/png"]))
                text = f"Figure: {figure.relative_to(ROOT)}"
            print(heading + text.rstrip())
            heading = ""
    page = OUT / "index.html"
    page.write_text(HTMLExporter().from_notebook_node(notebook)[0], encoding="utf-8")
    print(f"\nThe whole page, with its figures: {page.relative_to(ROOT)}")
    if sys.stdout.isatty():
        webbrowser.open(page.resolve().as_uri())


if __name__ == "__main__":
    main()
