"""A repository's own settings. They can prefer a provider or lower a limit, never add one."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from .base import Many, Model, UserModel, fold_key
from .documents import read_document, validate
from .plan import Check, KnownFailures

PROJECT_FILE = "twokey.toml"
PROFILE_FILE = "operator-profile.yaml"


def _inside(path: str) -> str:
    parts = PurePosixPath(path.replace("\\", "/")).parts
    if not parts or parts[0] in ("/", "~", ".git") or ".." in parts:
        raise ValueError(f"{path!r} is not inside the repository. Write it from the root.")
    return "/".join(parts)


def _inside_or_beside(path: str) -> str:
    """`../sums` is a folder beside the repository, such as a dependency that is given by its path."""
    return path.rstrip("/") if re.fullmatch(r"\.\./\w[\w.-]*/?", path) else _inside(path)


Paths = Many[Annotated[str, AfterValidator(_inside)]]
Links = Many[Annotated[str, AfterValidator(_inside_or_beside)]]


class Preparation(Model):
    """What a fresh checkout needs before anything runs in it."""

    setup: str | None = None
    copies: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


class Project(UserModel):
    setup: Many[str] = ()
    copies: Paths = Field(default=(), alias="copy")
    links: Links = Field(default=(), alias="link")
    known_failures: KnownFailures = ()
    rules: Many[str] = ()
    checks: dict[str, Many[Check]] = Field(default_factory=dict)
    max_lanes: int | None = Field(default=None, ge=1)
    provider: str | None = None
    require_tested: bool = False
    mutation_budget: float | None = Field(default=None, ge=0)

    @classmethod
    def reshape(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        return {key: _profiles(value) if fold_key(key) == "checks" else value for key, value in data.items()}

    @property
    def preparation(self) -> Preparation:
        return Preparation(setup=" && ".join(self.setup) or None, copies=self.copies, links=self.links)


def _profiles(checks: object) -> object:
    if not isinstance(checks, dict):
        return {"default": checks}
    return {"default" if fold_key(name) == "default" else name: value for name, value in checks.items()}


def load_project(root: Path) -> Project:
    """`twokey.toml`, over whatever `operator-profile.yaml` says."""
    profile, path = _load_profile(root / PROFILE_FILE), root / PROJECT_FILE
    own = validate(Project, read_document(path), str(path)) if path.exists() else Project()
    return own.but(
        checks={**profile.checks, **own.checks},
        max_lanes=own.max_lanes or profile.max_lanes,
        provider=own.provider or profile.provider,
    )


def _load_profile(path: Path) -> Project:
    if not path.exists():
        return Project()
    document = read_document(path)
    wanted = {
        "checks": _dig(document, "verification", "done_criteria"),
        "max_lanes": _dig(document, "concurrency", "max_agents"),
        "provider": _dig(document, "autonomy", "provider"),
    }
    return validate(Project, {key: value for key, value in wanted.items() if value is not None}, str(path))


def _dig(table: Any, *keys: str) -> object:
    for key in keys:
        table = {fold_key(k): v for k, v in table.items()}.get(key) if isinstance(table, dict) else None
    return table
