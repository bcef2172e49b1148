"""Where twokey keeps its files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

CHILD_MARK = "TWOKEY_CHILD"
"""Set for children and checks. twokey refuses to delegate or accept where it is set."""


@dataclass(frozen=True)
class Home:
    config_file: Path
    data: Path
    plain: Path | None = None
    """Holds the checkouts where the data folder's path would upset tools: a dot folder or a space does."""

    @classmethod
    def at(cls, folder: Path) -> "Home":
        folder = folder.expanduser().resolve()
        return cls(folder / "config.toml", folder)

    @classmethod
    def find(cls) -> "Home":
        if folder := os.environ.get("TWOKEY_HOME"):
            return cls.at(Path(folder))
        import platformdirs

        config, data = platformdirs.user_config_path("twokey"), platformdirs.user_data_path("twokey")
        is_plain = not re.search(r"/\.|\s", str(data.resolve()))
        plain = None if is_plain else Path.home().resolve() / "twokey-work"
        return cls(config / "config.toml", data.resolve(), plain)

    @property
    def checkouts(self) -> Path:
        return (self.plain or self.data) / "checkouts"

    def slots(self) -> list[Path]:
        """The folder of each checkout, of every repository."""
        pools = {self.checkouts, self.data / "checkouts"}
        return sorted(slot for pool in pools for slot in pool.glob("*/*") if slot.is_dir())

    @property
    def history(self) -> Path:
        return self.data / "history.db"

    def folder(self, *names: str) -> Path:
        """A folder under the data folder, created for its owner alone."""
        path = self.data.joinpath(*names)
        if not path.is_dir():
            self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.data.joinpath(*names[:1]).mkdir(mode=0o700, exist_ok=True)
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path
