"""Write the lessons without their solutions, as notebooks or as slides, in build."""

import argparse
import ast
import re
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import pairwise
from pathlib import Path

import jinja2
import mistune
import nbformat
from matplotlib import rc_context
from matplotlib.path import Path as Outline
from matplotlib.textpath import TextPath
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

ROOT = Path(__file__).resolve().parent.parent
LESSONS = sorted((ROOT / "nbs" / "lessons").glob("[0-9]*.ipynb"))
LINES_A_SLIDE, CHARACTERS_A_LINE = 14, 72
FORGIVING = """\
# Run this cell to check your function.
{}try:
    check_answer()
except NotImplementedError:
    print("Not answered yet.")
except AssertionError as hint:
    print("Not yet. Hint:", hint)
except Exception as problem:
    print("Not yet. Does it return what its docstring says? We met", repr(problem))
else:
    print("Correct: your function passes every check.")"""


def read(lesson: Path) -> NotebookNode:
    "A lesson, less the `#|` lines for the site; a figure's description is kept as `alt`."
    notebook = nbformat.read(lesson, as_version=4)
    for cell in notebook.cells:
        if described := re.search(r"(?m)^#\| fig-alt: (.*)", cell.source):
            cell.metadata.alt = described[1]
        cell.source = re.sub(r"(?m)^#\|.*\n", "", cell.source)
    return notebook


def tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", []))


def starter(solution: str, check: str) -> str:
    "The signature and docstring of each function of `solution` that `check` calls."
    stubs = []
    for node in ast.parse(solution).body:
        if isinstance(node, ast.FunctionDef) and re.search(rf"\b{node.name}\(", check):
            signature = f"def {node.name}({ast.unparse(node.args)}):"
            body = f'"{ast.get_docstring(node)}"\n    raise NotImplementedError'
            stubs.append(f"{signature}\n    {body}  # your code here")
    return "\n\n\n".join(stubs)


def student_copy(lesson: Path) -> NotebookNode:
    "The lesson unrun, with room for answers, and checks that hint and never raise."
    notebook = read(lesson)
    for cell, following in pairwise([*notebook.cells, new_markdown_cell()]):
        code = cell.cell_type == "code"
        if "solution" in tags(cell):
            if "check" in tags(following):
                cell.source = starter(cell.source, following.source)
            else:
                cell.source = "# Your code here" if code else "*Your answer here.*"
            cell.metadata = {}
        if "check" in tags(cell):
            cell.source = FORGIVING.format(cell.source.removesuffix("check_answer()"))
            cell.metadata.jupyter = {"source_hidden": True}
        if code:
            cell.outputs = []
        else:  # the manual's pages do not travel with a lesson
            cell.source = re.sub(r"\[([^][]+)\]\(\.\./.*?\)", r"*\1*", cell.source)
    return notebook


def write_students(folder: Path) -> None:
    "The student copies, in `folder`/lessons."
    (folder / "lessons").mkdir(parents=True, exist_ok=True)
    for lesson in LESSONS:
        nbformat.write(student_copy(lesson), folder / "lessons" / lesson.name)


@cache
def formula(tex: str) -> str:
    "A formula as an SVG outline, typeset by Matplotlib so that it needs no network."
    line = " ".join(tex.split()).replace(r"\top", r"\mathsf{T}")  # or it is spaced as +
    with rc_context({"mathtext.fontset": "cm"}):
        outline = TextPath((0, 0), f"${line}$", size=110)
    letters = {Outline.MOVETO: "M", Outline.LINETO: "L", Outline.CURVE3: "Q"}
    letters |= {Outline.CURVE4: "C"}
    points = outline.vertices * (1, -1)  # in hundredths of an em, y downwards
    drawn = outline.codes != Outline.CLOSEPOLY  # a filled shape closes by itself
    steps, previous = [], None
    for (x, y), code in zip(points[drawn].tolist(), outline.codes[drawn].tolist()):
        letter = " " if code == previous != Outline.MOVETO else letters[code]
        steps.append(f"{letter}{x:.1f} {y:.1f}")
        previous = code
    (left, top), (right, bottom) = points[drawn].min(0) - 4, points[drawn].max(0) + 4
    return (
        f'<svg role="img" aria-label="{escape(tex)}" '
        f'viewBox="{left:.0f} {top:.0f} {right - left:.0f} {bottom - top:.0f}" '
        f'style="width: {(right - left) / 100:.2f}em; '
        f'height: {(bottom - top) / 100:.2f}em; vertical-align: {-bottom / 100:.2f}em">'
        f'<path d="{"".join(steps)}"/></svg>'
    )


class SlideRenderer(mistune.HTMLRenderer):
    "Markdown for a file that stands alone: formulas are drawn, and links are just text."

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text

    def inline_math(self, text: str) -> str:
        return formula(text)

    def block_math(self, text: str) -> str:
        tex, _, number = text.strip().partition(r"\tag{")
        tex = tex.replace(r"\frac", r"\dfrac").replace(r"\sum", r"\,\sum")
        label = f"({escape(number.removesuffix('}'))})" if number else ""
        lines = re.sub(r"\\(begin|end){aligned}|{} &|&", "", tex).split(r"\\")
        drawn = "".join(map(formula, lines))
        return f'<div class="formula"><div>{drawn}</div>{label}</div>'


markdown = mistune.create_markdown(renderer=SlideRenderer(), plugins=["math", "table"])


def prose(paragraphs: list[str]) -> str:
    text = "\n\n".join(paragraphs)
    return markdown(re.sub(r"(?ms)^\$\$(.+?)\$\$$", r"$$\n\1\n$$", text))


def height(paragraph: str) -> int:
    "Roughly how many lines of a slide a paragraph takes."
    if paragraph.startswith("$$"):
        return 3 + 2 * paragraph.count(r"\\")
    visible = re.sub(r"\]\(.*?\)|\\[a-z]+|[$*{}]", "", paragraph)
    return sum(1 + len(item) // CHARACTERS_A_LINE for item in visible.split("\n- "))


def pages(paragraphs: list[str]) -> Iterator[str]:
    "Paragraphs in slidefuls. A formula stays with the words that lead up to it."
    units: list[list[str]] = []
    for paragraph in paragraphs:
        if units and paragraph.startswith(("$$", "- ")):
            units[-1].append(paragraph)
        else:
            units.append([paragraph])
    page: list[str] = []
    for unit in units:
        if page and sum(map(height, page + unit)) > LINES_A_SLIDE:
            yield prose(page)
            page = []
        page += unit
    if page:
        yield prose(page)


def results(cell: NotebookNode) -> str:
    "The saved figures, tables and printed lines of a code cell."
    parts = []
    for output in cell.outputs:
        data = output.get("data", {"text/plain": output.get("text")})
        if "image/png" in data:
            source = f"data:image/png;base64,{data['image/png']}"
            parts.append(f'<img src="{source}" alt="{escape(cell.metadata.alt)}">')
        elif "text/html" in data:
            parts += re.findall(r"(?s)<table.*</table>", data["text/html"])
        elif output.get("name") != "stderr":  # not a progress bar
            parts.append(f"<pre>{escape(data['text/plain'])}</pre>")
    return "".join(parts)


def slides(notebook: NotebookNode) -> Iterator[tuple[str, str]]:
    """Each slide's heading and body.

    A cell with results shows them, above the first paragraph of the text that follows.
    A cell without results shows its code, unless that only imports or draws.
    """
    heading, shown = "", ""
    for cell in notebook.cells:
        if tags(cell) & {"solution", "check", "widget"}:
            continue
        if cell.cell_type == "code":
            if cell.outputs:
                shown += results(cell)
            elif not re.search(r"(?m)^(import |def draw_)", cell.source):
                yield heading, highlight(cell.source, PythonLexer(), HtmlFormatter())
            continue
        for section in re.split(r"(?m)^(?=## )", cell.source):
            paragraphs = [
                part.strip() for part in section.split("\n\n") if part.strip()
            ]
            if section.startswith("## "):
                heading = paragraphs.pop(0).removeprefix("## ")
            if shown:
                yield heading, shown + prose(paragraphs[:1])
                shown, paragraphs = "", paragraphs[1:]
            yield from ((heading, page) for page in pages(paragraphs))
    if shown:
        yield heading, shown


def write_slides(folder: Path) -> None:
    "One self-contained HTML file for each lesson."
    folder.mkdir(parents=True, exist_ok=True)
    source = (ROOT / "tools" / "slides.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True)
    for lesson in LESSONS:
        notebook = read(lesson)
        page = template.render(
            title=notebook.cells[0].source.splitlines()[0].removeprefix("# "),
            slides=list(slides(notebook)),
            highlighting=HtmlFormatter().get_style_defs(".highlight"),
        )
        (folder / f"{lesson.stem}.html").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    writers = {"students": write_students, "slides": write_slides}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=writers)
    parser.add_argument("--into", type=Path, default=ROOT / "build", metavar="FOLDER")
    arguments = parser.parse_args()
    folder = arguments.into / arguments.what
    writers[arguments.what](folder)
    print(f"Wrote {len(LESSONS)} lessons in {folder}")
