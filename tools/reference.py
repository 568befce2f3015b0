"""Write the API reference, in nbs/reference, from the docstrings of the public names."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

import nrcov

OUT = Path(__file__).parent.parent / "nbs" / "reference"
PAGES = {
    "spiked": "Estimators of one matrix",
    "conditional": "Estimators that depend on a covariate",
    "core": "Matrices and losses",
    "analysis": "Tests, pictures, portfolios and studies",
    "data": "Data and simulation designs",
}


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
                yield text if part.value == "text" else f"```python\n{text}\n```"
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


def entry(name: str) -> Iterator[str]:
    thing = getattr(nrcov, name)
    yield f"## {name} {{#{name}}}"
    call = textwrap.fill(
        signature(f"nrcov.{name}", thing), 80, subsequent_indent="    "
    )
    yield f"```python\n{call}\n```"
    yield from sections(thing)
    if inspect.isclass(thing) and (listed := list(methods(thing))):
        yield "**Methods**\n\n" + "\n".join(listed)
    notebook = thing.__module__.removeprefix("nrcov.").replace(".", "/")
    yield f"[Derivation and source](../{notebook}.ipynb)"


def write_page(file: str, title: str, blocks: list[str]) -> None:
    text = "\n\n".join([f"---\ntitle: {title}\n---", *blocks]) + "\n"
    (OUT / f"{file}.qmd").write_text(text, encoding="utf-8")


def write_reference() -> None:
    OUT.mkdir(exist_ok=True)
    index = ["Every public name is an attribute of `nrcov`, and has a tested example."]
    for package, title in PAGES.items():
        names = [
            name
            for name in nrcov.__all__
            if getattr(nrcov, name).__module__.split(".")[1] == package
        ]
        write_page(package, title, [block for name in names for block in entry(name)])
        rows = [
            f"| [`{name}`]({package}.qmd#{name}) | {first_sentence(getattr(nrcov, name))} |"
            for name in names
        ]
        index += [f"## {title}", "\n".join(["| name | purpose |", "|--|----|", *rows])]
    write_page("index", "API reference", index)
