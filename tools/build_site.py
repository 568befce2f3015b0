"""Build the site in _docs. It needs no network, and works under any sub-path."""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from reference import write_reference

ROOT = Path(__file__).parent.parent
NBS, SITE = ROOT / "nbs", ROOT / "_docs"
KATEX = "katex@0.16.22"
# Quarto adds jQuery and RequireJS to any page with a table, in case it holds a widget.
WIDGET_SCRIPTS = re.compile(
    r"<script (src=\"https:[^>]*>|[^>]*>define\('jquery'.*?)</script>"
)


def fetch_katex(folder: Path) -> None:
    "Unpack the script, style sheet, fonts and licence that typeset the formulas."
    with tempfile.TemporaryDirectory() as scratch:
        pack = [shutil.which("npm"), "pack", "--silent", KATEX]
        subprocess.run(pack, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            archive.extractall(scratch, filter="data")
        package = Path(scratch, "package")
        shutil.copytree(package / "dist" / "fonts", folder / "fonts")
        for name in ("dist/katex.min.js", "dist/katex.min.css", "LICENSE"):
            shutil.copy(package / name, folder)


def make_self_contained(page: Path) -> None:
    "Give the page its own relative path to KaTeX, and drop the scripts it would download."
    up = "../" * (len(page.relative_to(SITE).parts) - 1)
    html = WIDGET_SCRIPTS.sub("", page.read_text(encoding="utf-8"))
    page.write_text(html.replace('"/katex/', f'"{up}katex/'), encoding="utf-8")


if __name__ == "__main__":
    for program in ("quarto", "npm"):
        if not shutil.which(program):
            sys.exit(f"Building the site needs {program} on the PATH.")
    if not (katex := ROOT / ".tools" / KATEX).exists():
        fetch_katex(katex)
    write_reference()
    shutil.copy(ROOT / "_quarto.yml", NBS)  # nbdev looks for it beside the notebooks
    # Two Quartos at once can fail on the lock of their shared style cache.
    subprocess.run(["nbdev-docs", "--n-workers", "1"], cwd=ROOT, check=True)
    shutil.copytree(katex, SITE / "katex")
    for page in SITE.rglob("*.html"):
        make_self_contained(page)
    print("Built. View it with: python -m http.server --directory _docs")
