"""Prepare what Quarto renders: the notebooks as pages, and the full sidebar."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parent.parent
NBS = ROOT / "nbs"
DIRECTIVE = re.compile(r"(?m)^#\| *([\w-]+):? *(.*)\n?")
NBDEV_DIRECTIVES = {"export", "exports", "exporti"}
STUDY_SUMMARY = "Imports (run in the source archive's nbs/studies)"


def notebooks(pattern: str = "**/*") -> list[str]:
    "The paths, from `nbs`, of the notebooks that match."
    found = (p.relative_to(NBS).as_posix() for p in NBS.glob(f"{pattern}.ipynb"))
    return sorted(path for path in found if not re.search(r"(^|/)\.", path))


@cache
def depth(notebook: str) -> int:
    "The length of the longest chain of imports from a page, within its own folder."
    module = ROOT / "nrcov" / Path(notebook).with_suffix(".py")
    code = module.read_text(encoding="utf-8") if module.exists() else ""
    folder = module.parent.name
    imported = re.findall(rf"(?m)^from (?:nrcov\.{folder})?\.(\w+) import", code)
    return max((1 + depth(f"{folder}/{name}.ipynb") for name in imported), default=0)


def site_settings() -> dict[str, Any]:
    "`_quarto.yml`, with the patterns in its sidebar spelled out."
    text = (ROOT / "_quarto.yml").read_text(encoding="utf-8")
    listed = set(re.findall(r"\S+\.ipynb", text))

    def expanded(entries: list[Any]) -> Iterator[Any]:
        for entry in entries:
            if isinstance(entry, str) and "*" in entry:
                rest = [page for page in notebooks(entry) if page not in listed]
                listed.update(rest)
                yield from sorted(rest, key=depth)
            elif isinstance(entry, dict) and "contents" in entry:
                yield entry | {"contents": list(expanded(entry["contents"]))}
            else:
                yield entry

    settings = yaml.safe_load(text)
    sidebar = settings["website"]["sidebar"]
    sidebar["contents"] = list(expanded(sidebar["contents"]))
    return settings


def is_setup(cell: NotebookNode) -> bool:
    "Whether a cell begins with imports, and defines and shows nothing."
    code = cell.cell_type == "code" and not cell.outputs
    return bool(
        code
        and re.match(r"(import|from) ", cell.source)
        and not re.search(r"(?m)^(def|class) ", cell.source)
    )


def shown_cells(notebook: NotebookNode) -> Iterator[NotebookNode]:
    "The cells that a reader sees, with Quarto's directives moved to `cell.options`."
    for cell in notebook.cells[1:]:
        cell.options = {}
        if cell.cell_type == "code":
            directives = dict(DIRECTIVE.findall(cell.source))
            if directives.keys() & {"hide", "default_exp"}:
                continue
            cell.source = DIRECTIVE.sub("", cell.source)
            for name in directives.keys() - NBDEV_DIRECTIVES:
                text = directives[name].strip()
                # Quoted, a sentence may hold a colon without breaking the YAML.
                prose = name in ("fig-alt", "code-summary") and text[0] not in "'\""
                cell.options[name] = json.dumps(text) if prose else text
        yield cell


def folded(cells: Iterator[NotebookNode], study: bool) -> list[NotebookNode]:
    "The cells with the imports in one fold; in a study, all code up to each result."
    kept: list[NotebookNode] = []
    joinable = False
    for cell in cells:
        plain = cell.cell_type == "code" and "echo" not in cell.options
        fold = plain and (study or is_setup(cell))
        if fold:
            summary = "Imports (run these first)"
            if study:
                summary = STUDY_SUMMARY if is_setup(cell) else "Code"
            if joinable:
                before = kept.pop()
                cell.source = f"{before.source}\n\n{cell.source}"
                summary = before.options["code-summary"]
            cell.options |= {"code-fold": "true", "code-summary": summary}
        kept.append(cell)
        joinable = fold and not cell.outputs
    return kept


def write_page(path: str, folder: Path) -> None:
    "Write the notebook at `path` into `folder`, as Quarto should show it."
    notebook = nbformat.read(NBS / path, as_version=4)
    heading = re.match(r"# (.+)\s+((?:> .*\n?)+)", notebook.cells[0].source)
    if not heading:
        raise ValueError(f"{path} must begin with '# Title' and then '> Summary'.")
    summary = " ".join(re.sub(r"(?m)^> ", "", heading[2]).split())
    front = yaml.safe_dump({"title": heading[1], "description": summary})
    opening = notebook.cells[0].source[heading.end() :]

    cells = folded(shown_cells(notebook), study=path.startswith("studies/"))
    for cell in cells:
        options = cell.pop("options").items()
        cell.source = "".join(f"#| {k}: {v}\n" for k, v in options) + cell.source
        cell.metadata = {}
    notebook.cells = [
        nbformat.v4.new_raw_cell(f"---\n{front}---"),
        nbformat.v4.new_markdown_cell(opening),
        *cells,
    ]
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(nbformat.v4.writes(notebook), encoding="utf-8")
