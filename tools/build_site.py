"""Build the site in _docs. Any static host can serve it, under any sub-path."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from reference import write_reference
from site_downloads import MENU, write_downloads
from site_html import finish
from site_sources import NBS, ROOT, notebooks, site_settings, write_page

SOURCES, SITE = ROOT / "_proc", ROOT / "_docs"
KATEX = "katex@0.16.22"


def copy_katex(folder: Path) -> None:
    "The script, style sheet, fonts and licence that typeset the formulas."
    prefix = ROOT / ".tools" / KATEX
    package = prefix / "node_modules" / "katex"
    if not package.exists():
        install = ["install", "--silent", "--ignore-scripts", "--prefix", prefix, KATEX]
        subprocess.run([shutil.which("npm"), *install], check=True)
    shutil.copytree(package / "dist" / "fonts", folder / "fonts")
    for name in ("dist/katex.min.js", "dist/katex.min.css", "LICENSE"):
        shutil.copy(package / name, folder)


def render(pages: list[str]) -> None:
    "Have Quarto render `pages`, or else the whole manual, in `SOURCES`."
    if not pages:
        shutil.rmtree(SOURCES, ignore_errors=True)
    for notebook in notebooks():
        write_page(notebook, SOURCES)
    write_reference(SOURCES / "reference")
    shutil.copytree(NBS / "assets", SOURCES / "assets", dirs_exist_ok=True)

    settings = site_settings()
    menu = [{"text": text, "href": f"/downloads/{file}"} for text, file in MENU.items()]
    settings["website"]["navbar"]["right"] = [{"text": "Download", "menu": menu}]
    (SOURCES / "_quarto.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    targets = [next(SOURCES.glob(f"{page}.*")) for page in pages]
    for target in targets or [SOURCES]:
        subprocess.run(
            [shutil.which("quarto"), "render", target], check=True, cwd=SOURCES
        )


def assemble() -> None:
    "Finish a copy of what Quarto rendered, and add the files that its pages use."
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.copytree(SOURCES / "_docs", SITE)
    finish(SITE)
    (SITE / "assets").mkdir(exist_ok=True)
    for name in ("site.css", "site.js"):
        shutil.copy(NBS / "assets" / name, SITE / "assets")
    copy_katex(SITE / "katex")
    write_downloads(SITE)
    (SITE / ".nojekyll").touch()  # or GitHub Pages drops files that begin with "_"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="render only these, as core/matrix")
    arguments = parser.parse_args()
    for program in ("quarto", "npm"):
        if not shutil.which(program):
            sys.exit(f"Building the site needs {program} on the PATH.")
    render(arguments.pages)
    assemble()
    print("Built. View it with: python -m http.server --directory _docs")
