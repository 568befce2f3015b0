"""Covariance and precision matrices when variables outnumber observations."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any


def __getattr__(name: str) -> Any:
    for path in sorted(Path(__file__).parent.glob("*/*.py")):
        if re.search(rf"^(def|class) {name}\b", path.read_text("utf-8"), re.M):
            return getattr(import_module(f"nrcov.{path.parent.name}.{path.stem}"), name)
    raise AttributeError(name)
