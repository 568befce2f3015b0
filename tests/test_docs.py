"""The documentation covers the package, and the site's tools do what they say.

`make check-site` reads the built site in a browser; these need neither.
"""

import doctest
import inspect
import json
import re
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

import nrcov

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tools"))

import metadata  # noqa: E402
import reference  # noqa: E402
import site_html  # noqa: E402
import site_sources  # noqa: E402

NBS = ROOT / "nbs"


@pytest.mark.parametrize("name", nrcov.__all__)
def test_public_name_has_an_example(name):
    assert ">>>" in inspect.getdoc(getattr(nrcov, name))


def test_reference_lists_each_name_once_without_prompts(tmp_path):
    reference.write_reference(tmp_path)
    text = "".join(page.read_text("utf-8") for page in tmp_path.iterdir())
    listed = re.findall(r"(?m)^## (\w+) \{#", text)
    assert len(listed) == len(set(listed)) and set(nrcov.__all__) <= set(listed)
    assert ">>>" not in text and text.count("```python") >= len(listed)


def test_example_becomes_a_program(capsys):
    example = ">>> for i in (1, 2):  # doctest: +ELLIPSIS\n...     print(i)\n1\n2"
    program = reference.script(example)
    exec(program)
    assert capsys.readouterr().out == "1\n2\n" and program.endswith("# 1\n# 2\n")
    assert not doctest.DocTestParser().get_examples(program)


def test_sidebar_lists_each_page_once():
    listed = re.findall(
        r'"([^"]+\.(?:ipynb|qmd))"', json.dumps(site_sources.site_settings())
    )
    pages = [f"reference/{name}.qmd" for name in ["index", *reference.PAGES]]
    assert sorted(listed) == sorted(site_sources.notebooks() + pages)


def test_links_between_notebooks_lead_somewhere():
    broken = []
    for name in site_sources.notebooks():
        cells = json.loads((NBS / name).read_bytes())["cells"]
        prose = "".join("".join(c["source"]) for c in cells if c["cell_type"] != "code")
        for link in re.findall(r"\]\(([\w./]+\.ipynb)", prose):
            if not (NBS / name).parent.joinpath(link).is_file():
                broken.append((name, link))
    assert broken == []


@pytest.mark.parametrize("name", ["poet/nrpoet.ipynb", "studies/benchmarks.ipynb"])
def test_page_keeps_all_its_code_and_results(name, tmp_path):
    def contents(path):
        cells = [c for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
        lines = [line for cell in cells for line in cell.source.splitlines()]
        code = [line for line in lines if line and not line.startswith("#|")]
        return code, [output for cell in cells for output in cell.outputs]

    site_sources.write_page(name, tmp_path)
    assert contents(tmp_path / name) == contents(NBS / name)


@pytest.mark.parametrize(
    ("tex", "count"),
    [
        (r"a = 1, \qquad b = 2, \quad c \to 3", 3),
        (r"\{a\} \leftarrow b \qquad c", 2),
        (r"\left( a \qquad b \right)", 1),
        (r"\begin{aligned} a &= 1 \quad b \\{c} \end{aligned}", 1),
        (r"\text{a \quad b}", 1),
    ],
)
def test_display_splits_only_between_whole_formulas(tex, count):
    assert len(list(site_html.formulas(tex))) == count


@pytest.mark.parametrize(
    ("markup", "targets"),
    [
        ("Equations (1) and (2), or just (2).", ["#eq-1", "#eq-2", "#eq-2"]),
        ("The paper’s equation (1) is our (2).", ["#eq-2"]),
        ("Equation (1) of Zhang and Li (2021), and f(2) in step (9).", []),
        ('Equation (7) of <a href="x.html">that page</a>.', ["x.html#eq-7"]),
        (
            '<code>a = (1) <span class="co"># equation (2), option (1)</span></code>',
            ["#eq-2"],
        ),
        ('<span class="math inline">x^{(1)}</span> &lt;b&gt; (1)', ["#eq-1"]),
    ],
)
def test_mentions_of_equations_are_linked(markup, targets):
    part = BeautifulSoup(f"<p>{markup}</p>", "html.parser")
    text = part.get_text()
    site_html.link_equations(part, {"1", "2"})
    assert [a["href"] for a in part.select("a[href*=eq-]")] == targets
    assert part.get_text() == text


def test_package_description_needs_no_file_beside_it():
    readme = (
        "![A](a.png)\n\nSee [`fit`](nbs/a.ipynb#b) and [this](https://example.org)."
    )
    assert metadata.description(readme).startswith(
        "See `fit` and [this](https://example.org)."
    )
    ours = metadata.description((ROOT / "README.md").read_text("utf-8"))
    assert "](nbs/" not in ours and "![" not in ours and "```python" in ours


def test_citation_has_the_current_version():
    assert f"version: {nrcov.__version__}\n" in (ROOT / "CITATION.cff").read_text(
        "utf-8"
    )
