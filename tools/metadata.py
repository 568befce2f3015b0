"""Hand the build backend the version, the requirements and the package's description."""

import re
from configparser import ConfigParser
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

WHERE = (
    "The pages named here are notebooks in the source archive's `nbs` folder. "
    "`make docs` there builds them into a site."
)


def description(readme: str) -> str:
    "The README for a package index, which has none of the files beside it."
    text = re.sub(r"(?m)^(<!--.*-->|!\[.*\]\((?!https?:).*\))\n+", "", readme)
    text = re.sub(r"\[([^][]+)\]\((?!https?:|#)[^)\s]+\)", r"\1", text)
    return f"{text.rstrip()}\n\n{WHERE}\n"


class SettingsHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        settings = ConfigParser(default_section="")  # keeps [DEFAULT] out of [extras]
        settings.read(Path(self.root, "settings.ini"), encoding="utf-8")
        metadata["version"] = settings["DEFAULT"]["version"]
        metadata["dependencies"] = settings["DEFAULT"]["requirements"].split()
        metadata["optional-dependencies"] = {
            extra: packages.split() for extra, packages in settings["extras"].items()
        }
        readme = Path(self.root, "README.md").read_text(encoding="utf-8")
        metadata["readme"] = {
            "content-type": "text/markdown",
            "text": description(readme),
        }
