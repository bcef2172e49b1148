"""The small repository that a checkout's programs see. It looks like a clone of the user's, as in CI.

It borrows their objects and settings and has a copy of their refs, so nothing done to it reaches them.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from .guard import NO_PUSH, quoted
from .repo import Repo

_OWN_SETTINGS = """[core]
\tbare = false
\tfileMode = true
\tsymlinks = true
\tsparseCheckout = false
\tsplitIndex = false
\tfsmonitor = false
\tlogAllRefUpdates = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
"""


def make_stand_in(repo: Repo, target: Path, index: Path, head: str) -> None:
    source = repo.git_dir
    for folder in ("objects/info", "refs/remotes", "info", "staging"):
        (target / folder).mkdir(parents=True)
    (target / "config").write_bytes(os.fsencode(_config(repo, head)))
    (target / "packed-refs").write_bytes(repo.refs)
    (target / "FETCH_HEAD").touch()
    move_head(target, head)
    (target / "objects/info/alternates").write_bytes(os.fsencode(source / "objects") + b"\n")
    # git replaces its index through a file beside it. Landlock can open this folder, and leave HEAD shut.
    shutil.copy2(index, target / "staging/index")
    (target / "index").symlink_to("staging/index")
    # A remote's HEAD names its default branch, which `packed-refs` can't say.
    defaults = [str(path.relative_to(source)) for path in source.glob("refs/remotes/*/HEAD")]
    for path in defaults:
        (target / path).parent.mkdir()
    for shared in ("shallow", "info/exclude", "info/attributes", *defaults):
        with suppress(FileNotFoundError):
            shutil.copyfile(source / shared, target / shared)
    if (source / "git-crypt").is_dir():
        (target / "git-crypt").symlink_to(source / "git-crypt")


def move_head(stand_in: Path, commit: str) -> None:
    (stand_in / "HEAD").write_text(f"{commit}\n")


def _config(repo: Repo, head: str) -> str:
    parts = ["[core]\n\trepositoryFormatVersion = 1\n"]
    if len(head) == 64:
        parts.append("[extensions]\n\tobjectFormat = sha256\n")
    parts += [f"[include]\n\tpath = {quoted(path)}\n" for path in repo.own_settings]
    return "".join([*parts, _OWN_SETTINGS, NO_PUSH])
