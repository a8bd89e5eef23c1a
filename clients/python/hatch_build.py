"""Generates the typed calls whenever the package is built, so that they match the contract."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Generate(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        is_source_package = Path(self.root, "PKG-INFO").exists()
        # A source package has the generated code, and not the contract.
        if not is_source_package:
            subprocess.run([sys.executable, "-m", "generator"], cwd=self.root, check=True)
