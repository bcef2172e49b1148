"""Where twokey keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path

CHILD_MARK = "TWOKEY_CHILD"
"""Set for children and checks. twokey refuses to delegate or accept where it is set."""


@dataclass(frozen=True)
class Home:
    config_file: Path
    data: Path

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
        return cls(config / "config.toml", data.resolve())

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
