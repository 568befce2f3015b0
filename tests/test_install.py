"""The package installs from a wheel or a git URL, and works away from the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
PRELUDE = """
import sys
sys.path.insert(0, "site")
sys.modules.update(nbdev=None, fastcore=None)  # importing either now fails
import nrcov
assert "matplotlib" not in sys.modules
assert nrcov.__file__.startswith(__import__("os").path.abspath("site"))
"""


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def wheel(folder):
    run(*PIP, "wheel", *OFFLINE, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    "A repository of today's files, committed or not."
    clone = folder / "clone"
    for name in ("nrcov", "tools"):
        shutil.copytree(ROOT / name, clone / name)
    for name in (
        "pyproject.toml",
        "settings.ini",
        "README.md",
        "LICENSE",
        ".gitignore",
    ):
        shutil.copy(ROOT / name, clone)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "test"]):
        run("git", *step, cwd=clone)
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_package_runs_the_readme(source, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    run(*PIP, "install", *OFFLINE, "--target", "site", source(tmp_path), cwd=tmp_path)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", readme, re.S)
    assert examples
    run(sys.executable, "-c", PRELUDE + "\n".join(examples), cwd=tmp_path)
