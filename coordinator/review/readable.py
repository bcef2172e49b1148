"""A change as people should get it: encrypted files through the user's `textconv`, and secrets masked."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.change import FileChange, touched
from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ...domain.secret_shapes import MASK, mask_shapes
from ...domain.secrets import SHORTEST, Secrets
from ...domain.settings import Config
from ...workspace import trees
from ...workspace.git import fields, raw_name
from ...workspace.repo import Repo

if TYPE_CHECKING:
    from ..client import Client

_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_ADDED_LINES = re.compile(r"(?:^\+.*\n)+", re.MULTILINE)


def converted(repo: Repo, files: Sequence[FileChange], *, only_filtered: bool = False) -> list[FileChange]:
    """The files that have a `textconv`. A filtered one is stored in another form, as with git-crypt."""
    settings = repo.objects.maybe("config", "--name-only", "--get-regexp", r"^diff\..*\.textconv$")
    if not settings:
        return []
    drivers = {name.removeprefix("diff.").removesuffix(".textconv") for name in settings.split("\n")}
    names = b"".join(raw_name(file.path) + b"\0" for file in files)
    values = fields(repo.objects.run("check-attr", "-z", "--stdin", "diff", "filter", stdin=names))[2::3]
    return [
        file
        for file, driver, cleaner in zip(files, values[::2], values[1::2], strict=True)
        if driver in drivers and not (only_filtered and cleaner in ("unspecified", "unset", "lfs"))
    ]


def patch_for_programs(repo: Repo, old: str, new: str) -> tuple[bytes, list[str]]:
    """A patch that `git apply` takes, but for the encrypted files in it, which are named."""
    exact = trees.patch(repo, old, new, form="binary")
    encrypted = converted(repo, trees.changes(repo, old, new), only_filtered=True)
    if not encrypted:
        return exact, []
    readable = _FILE_START.split(trees.patch(repo, old, new, touched(encrypted), form="textconv"))
    by_header = {part.partition(b"\n")[0]: part for part in readable}
    parts = (by_header.get(part.partition(b"\n")[0], part) for part in _FILE_START.split(exact))
    return b"".join(parts), [file.path for file in encrypted]


def known_secrets(client: "Client", d: Delegation) -> Secrets:
    """A broken config hides only the keys that it names, and stops nobody from reading."""
    try:
        config = client.config
    except UserError:
        config = Config()
    return config.secrets_in(Path(d.proposal.repo), d.terms.preparation)


def masked_values(content: bytes, secrets: Iterable[str]) -> bytes:
    """Every line stays a line."""
    for secret in secrets:
        for line in secret.splitlines():
            if len(line.strip()) >= SHORTEST and not line.startswith("-----"):
                content = content.replace(line.encode(errors="replace"), MASK.encode())
    return content


def masked_patch(patch: bytes, secrets: Iterable[str]) -> bytes:
    """What only looks like a key is masked where the change adds it, and left where it already was."""
    text = masked_values(patch, secrets).decode(errors="surrogateescape")
    if mask_shapes(text.replace("\n+", "\n")).count(MASK) != text.count(MASK):
        text = _ADDED_LINES.sub(_without_keys, text)
    return text.encode(errors="surrogateescape")


def _without_keys(added: re.Match[str]) -> str:
    lines = [line[1:] for line in added[0].split("\n")[:-1]]
    masked = mask_shapes("\n".join(lines)).split("\n")
    # A private key of many lines has become one mask.
    if missing := len(lines) - len(masked):
        at = next(number for number, line in enumerate(masked) if line != lines[number])
        masked[at + 1 : at + 1] = [MASK] * missing
    return "".join(f"+{line}\n" for line in masked)
