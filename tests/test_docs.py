"""The documentation covers the package."""

import inspect
from pathlib import Path

import pytest

import nrcov

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("name", nrcov.__all__)
def test_public_name_has_an_example(name):
    assert ">>>" in inspect.getdoc(getattr(nrcov, name))


def test_every_notebook_is_in_the_sidebar():
    sidebar = (ROOT / "_quarto.yml").read_text(encoding="utf-8")
    pages = [p.relative_to(ROOT / "nbs").as_posix() for p in ROOT.glob("nbs/*/*.ipynb")]
    assert [p for p in pages if p not in sidebar and not p.startswith(".")] == []


def test_citation_has_the_current_version():
    assert f"version: {nrcov.__version__}\n" in (ROOT / "CITATION.cff").read_text(
        "utf-8"
    )
