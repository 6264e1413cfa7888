"""Gives the wheel one import name, since users have their own `pipeline`, `warehouse` and `cli`.

In the wheel, `labelmill.py` becomes a package with all the rest inside it, and each import of ours
gets that prefix.
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_OWN_IMPORT = re.compile(
    r"^([ \t]*from )(?=(?:cli|pipeline|warehouse)\b[\w.]* import )", re.MULTILINE
)


class OneImportName(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._staging = TemporaryDirectory()
        if version == "editable":
            return
        root, package = Path(self.root), Path(self._staging.name)
        places = {"labelmill.py": "__init__.py", "cli.py": "cli.py"}
        for folder in ("pipeline", "warehouse", "sql"):
            for path in (root / folder).rglob("*"):
                if path.is_file() and not re.search(
                    r"/(\.|__pycache__)", name := path.relative_to(root).as_posix()
                ):
                    places[name] = name
        for name, place in places.items():
            content = (root / name).read_bytes()
            if name.endswith(".py"):
                content = _OWN_IMPORT.sub(r"\1labelmill.", content.decode()).encode()
            (package / place).parent.mkdir(parents=True, exist_ok=True)
            (package / place).write_bytes(content)
        (package / "py.typed").touch()
        build_data["force_include"][str(package)] = "labelmill"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staging.cleanup()
