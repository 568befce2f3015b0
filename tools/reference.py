"""Write the API reference from the docstrings of the public names."""

import doctest
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

import nrcov
from nrcov.analysis.skfolio import SkfolioCovariance

# Each page's title, and the folders whose public names it lists.
PAGES = {
    "recommended": (
        "The recommended estimators",
        {"spiked", "conditional", "forecast"},
    ),
    "papers": ("The papers' estimators", {"poet", "kernel"}),
    "core": ("Tables, matrices and losses", {"core"}),
    "analysis": ("Tests, portfolios and pictures", {"inference", "analysis"}),
    "data": ("Data and simulation", {"data", "simulation"}),
}
PUBLIC = {f"nrcov.{name}": getattr(nrcov, name) for name in nrcov.__all__}
PUBLIC["nrcov.analysis.skfolio.SkfolioCovariance"] = SkfolioCovariance


def source_page(thing: Any) -> str:
    "The notebook that defines a public object, such as `core/matrix`."
    return thing.__module__.removeprefix("nrcov.").replace(".", "/")


def reference_page(thing: Any) -> str:
    "The key in `PAGES` of the page that lists a public object."
    folder = source_page(thing).split("/")[0]
    (page,) = (page for page, (_, folders) in PAGES.items() if folder in folders)
    return page


def signature(name: str, function: Any) -> str:
    "The call as a user writes it, without annotations."
    parts = [
        re.sub(r"<function (\w+) at \w+>", r"\1", str(p.replace(annotation=p.empty)))
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]
    return f"{name}({', '.join(parts)})"


def first_sentence(thing: Any) -> str:
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split())


def script(example: str) -> str:
    "A doctest as a program: no prompts, and what it prints as comments."
    steps = doctest.DocTestParser().get_examples(example)
    return "".join(
        re.sub(r" *# doctest:.*", "", step.source) + textwrap.indent(step.want, "# ")
        for step in steps
    )


def sections(thing: Any) -> Iterator[str]:
    docstring = griffe.Docstring(inspect.getdoc(thing))
    for section in docstring.parse("numpy", warnings=False):
        kind = section.kind.value
        if kind == "text":
            yield section.value
        elif kind == "admonition":
            yield f"**{section.title}**\n\n{section.value.description}"
        elif kind == "examples":
            yield "**Example**"
            for part, text in section.value:
                yield text if part.value == "text" else f"```python\n{script(text)}```"
        else:
            yield f"**{kind.capitalize()}**"
            yield "\n".join(map(list_item, section.value))


def list_item(entry: Any) -> str:
    name = f"`{entry.name}`" if getattr(entry, "name", "") else ""
    kind = f"*{entry.annotation}*" if entry.annotation else ""
    words = [name, kind, " ".join(entry.description.split())]
    return "- " + " · ".join(filter(None, words))


def methods(cls: type) -> Iterator[str]:
    for name, member in inspect.getmembers(cls, inspect.isfunction):
        ours = inspect.unwrap(member).__module__.startswith("nrcov")
        if ours and not name.startswith("_") and inspect.getdoc(member):
            yield f"- `{signature(name, member)}` · {first_sentence(member)}"


def entry(path: str, thing: Any) -> Iterator[str]:
    name = thing.__name__
    yield f"## {name} {{#{name}}}"
    yield f"```{{.signature}}\n{signature(path, thing)}\n```"
    yield from sections(thing)
    if inspect.isclass(thing) and (listed := list(methods(thing))):
        yield "**Methods**\n\n" + "\n".join(listed)
    yield f"[Derivation and source](../{source_page(thing)}.ipynb#source-{name})"


def write_page(path: Path, title: str, blocks: list[str]) -> None:
    text = "\n\n".join([f"---\ntitle: {title}\n---", *blocks]) + "\n"
    path.write_text(text, encoding="utf-8")


def write_reference(folder: Path) -> None:
    "An index, and the pages of `PAGES`, as Quarto's Markdown."
    folder.mkdir(parents=True, exist_ok=True)
    index = ["Every public name has a tested example, which runs as it is copied."]
    for page, (title, _) in PAGES.items():
        blocks, rows = [], ["| name | purpose |", "|--|----|"]
        for path, thing in PUBLIC.items():
            if reference_page(thing) == page:
                link = f"[`{thing.__name__}`]({page}.qmd#{thing.__name__})"
                rows.append(f"| {link} | {first_sentence(thing)} |")
                blocks += entry(path, thing)
        write_page(folder / f"{page}.qmd", title, blocks)
        index += [f"## {title}", "\n".join(rows)]
    write_page(folder / "index.qmd", "API reference", index)
