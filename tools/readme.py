"""Write README.md, and its figures, from the saved home notebook. Needs no Quarto."""

import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import nbformat

ROOT = Path(__file__).parent.parent
HEADER = "<!-- Written from nbs/index.ipynb by `make export`: edit the notebook. -->"


def from_root(markdown: str) -> str:
    "Aim links at the files in `nbs`. One to what only the built site has becomes text."

    def aimed(link: re.Match[str]) -> str:
        found = (ROOT / "nbs" / link[2].partition("#")[0]).exists()
        return f"[{link[1]}](nbs/{link[2]})" if found else link[1]

    return re.sub(r"\[([^][]*)\]\((?!https?:|#)([^)\s]+)\)", aimed, markdown)


def blocks(notebook: nbformat.NotebookNode) -> Iterator[str]:
    figure_numbers = count(1)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield from_root(cell.source)
            continue
        directives = dict(re.findall(r"(?m)^#\| ([\w-]+):? *(.*)", cell.source))
        if "hide" in directives:
            continue
        if directives.get("echo") != "false":
            yield "```python\n" + re.sub(r"(?m)^#\|.*\n", "", cell.source) + "\n```"
        for output in cell.outputs:
            data = output.get("data", {})
            if "image/png" in data:
                path = f"nbs/assets/home_{next(figure_numbers)}.png"
                (ROOT / path).write_bytes(b64decode(data["image/png"]))
                yield f"![{directives['fig-alt']}]({path})"
            elif "text/markdown" in data:
                yield from_root(data["text/markdown"])
            else:
                yield f"```text\n{(output.get('text') or data['text/plain']).rstrip()}\n```"


if __name__ == "__main__":
    home = nbformat.read(ROOT / "nbs" / "index.ipynb", 4)
    text = "\n\n".join([HEADER, *blocks(home)]) + "\n"
    (ROOT / "README.md").write_text(text, encoding="utf-8", newline="\n")
