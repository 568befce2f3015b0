"""Write README.md, and its figures, from the saved home notebook. Needs no Quarto."""

import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import nbformat

ROOT = Path(__file__).parent.parent
HEADER = "<!-- Written from nbs/index.ipynb by `make export`: edit the notebook. -->"


def blocks(notebook: nbformat.NotebookNode) -> Iterator[str]:
    figure_numbers = count(1)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield re.sub(r"\]\((?!https?:|#)", "](nbs/", cell.source)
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
                yield data["text/markdown"]
            else:
                yield f"```text\n{(output.get('text') or data['text/plain']).rstrip()}\n```"


if __name__ == "__main__":
    home = nbformat.read(ROOT / "nbs" / "index.ipynb", 4)
    text = "\n\n".join([HEADER, *blocks(home)]) + "\n"
    (ROOT / "README.md").write_text(text, encoding="utf-8", newline="\n")
