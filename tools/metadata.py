"""Hand the version and the requirement lists in settings.ini to the build backend."""

from configparser import ConfigParser
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class SettingsHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        settings = ConfigParser(default_section="")  # keeps [DEFAULT] out of [extras]
        settings.read(Path(self.root, "settings.ini"), encoding="utf-8")
        metadata["version"] = settings["DEFAULT"]["version"]
        metadata["dependencies"] = settings["DEFAULT"]["requirements"].split()
        metadata["optional-dependencies"] = {
            extra: packages.split() for extra, packages in settings["extras"].items()
        }
