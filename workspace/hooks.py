"""The user's commit hooks. They run in a checkout of ours, which looks to them like the user's own
with the change staged, so they see none of the user's other edits and can't disturb them."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..domain.errors import Refusal
from ..domain.terms import Terms
from ..domain.text import clip
from .commits import ref_of
from .environment import environment
from .git import Git
from .placing import link
from .preparation import prepare
from .process import Finished, run_shell
from .sandbox import Jail
from .site import Lease, Site
from .threads import in_thread
from .worktree import Worktree

_BEFORE_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")
_TOOL_FOLDERS = ("node_modules", ".venv", "venv", "vendor")


class Draft(NamedTuple):
    tree: str
    message: str


async def before_commit(
    site: Site, draft: Draft, parent: str, branch: str | None, terms: Terms, *, formatted: bool
) -> Draft:
    """The tree and the message as the hooks leave them. Raises Refusal if one of them fails.

    A tree that is `formatted` is what the pre-commit hook has just made, and doesn't pass it again.
    """
    folder = await in_thread(site.repo.objects.as_user().path, "hooks")
    present = await in_thread(_present, site.repo.objects.as_user(), folder, _BEFORE_COMMIT[formatted:])
    if not present:
        return draft
    async with site.lease(parent, draft.tree, terms.preparation) as lease:
        await prepare(lease, terms.check_timeout_s)
        hooks = _Hooks(lease, folder, terms.check_timeout_s)
        await in_thread(hooks.dress, branch, draft.message)
        for hook in present:
            await hooks.run(hook)
        return await in_thread(hooks.result)


async def after_commit(worktree: Worktree, timeout_s: float) -> None:
    """As with git, a failure of this hook changes nothing."""
    git = worktree.git.as_user()
    if await in_thread(lambda: _present(git, git.path("hooks"), ["post-commit"])):
        command = "git hook run --ignore-missing post-commit"
        await run_shell(command, Jail(worktree.root, dict(os.environ)), timeout_s)


def _present(git: Git, folder: Path, hooks: Sequence[str]) -> list[str]:
    """Those that have a file, or that git's config names."""
    configured = (git.maybe("config", "--get-regexp", r"^hook\..*\.event$") or "").split()
    return [hook for hook in hooks if hook in configured or os.access(folder / hook, os.X_OK)]


class _Hooks:
    def __init__(self, lease: Lease, folder: Path, timeout_s: float) -> None:
        self.lease, self.folder, self.timeout_s = lease, folder, timeout_s
        self.repo, self.git = lease.site.repo, Git(lease.folder)
        self.message_file = lease.checkout.stand_in / "COMMIT_EDITMSG"
        self.env = {"GIT_EDITOR": ":"}

    def dress(self, branch: str | None, message: str) -> None:
        """Give the stand-in repository the user's branch name and tools."""
        stand_in, user = self.lease.checkout.stand_in, self.repo.objects
        # With a `.git` file, git would set GIT_DIR, and a hook that changes folder would lose its way.
        (self.lease.folder / ".git").unlink()
        (self.lease.folder / ".git").symlink_to(stand_in)
        if branch is not None:
            self.git.run("update-ref", ref_of(branch), self.lease.base)
            self.git.run("symbolic-ref", "HEAD", ref_of(branch))
        if author := re.match(r"(.*) <(.*)>", user.maybe("var", "GIT_AUTHOR_IDENT") or ""):
            self.env |= {"GIT_AUTHOR_NAME": author[1], "GIT_AUTHOR_EMAIL": author[2]}
        self._lend_tools()
        self.message_file.write_bytes(message.encode())

    def _lend_tools(self) -> None:
        """The user's installed tools, which stay out of the commit."""
        root, folder, checkout = self.repo.root, self.lease.folder, self.lease.checkout
        lent = checkout.placed_paths()
        for tools in _TOOL_FOLDERS:
            if (root / tools).is_dir() and not os.path.lexists(folder / tools):
                link(root / tools, folder / tools, root, folder)
                lent.append(tools)
        with (checkout.stand_in / "info/exclude").open("ab") as exclude:
            exclude.writelines(b"\n/" + re.sub(rb"([\\*?[ ])", rb"\\\1", os.fsencode(path)) for path in lent)

    async def run(self, hook: str) -> None:
        ran = await self._once(hook)
        # Formatters fix the files and then fail, for the user to stage the fixes and try again.
        if ran.code and not ran.timed_out and hook == "pre-commit" and await in_thread(self._stage_fixes):
            ran = await self._once(hook)
        if ran.code:
            how = f"ran for over {self.timeout_s:g} s" if ran.timed_out else "failed"
            said = clip(ran.output.strip(), 4000)
            raise Refusal(
                f"The {hook} hook {how}, so nothing was committed. The work is kept.\n{said}".strip()
            )

    async def _once(self, hook: str) -> Finished:
        file = str(self.message_file)
        arguments = {"prepare-commit-msg": [file, "message"], "commit-msg": [file]}.get(hook, [])
        command = ["git", "-c", f"core.hooksPath={self.folder}", "hook", "run", "--ignore-missing", hook]
        jail = Jail(self.lease.folder, environment(self.lease, keys=True) | self.env)
        return await run_shell(shlex.join([*command, "--", *arguments]), jail, self.timeout_s)

    def _stage_fixes(self) -> bool:
        before = self.git.text("write-tree")
        self.git.run("add", "--update")
        return self.git.text("write-tree") != before

    def result(self) -> Draft:
        tree = self.git.text("write-tree")
        if tree != self.lease.tree:
            pack = self.git.run("pack-objects", "--revs", "--local", "--stdout", stdin=f"{tree}\n".encode())
            self.repo.objects.run("unpack-objects", "-q", stdin=pack)
            if (large := self.lease.checkout.stand_in / "lfs/objects").is_dir():
                shutil.copytree(large, self.repo.git_dir / "lfs/objects", dirs_exist_ok=True)
        return Draft(tree, self.message_file.read_bytes().decode(errors="replace").replace("\0", ""))
