"""The exact tree that consent would commit, and the record of its landing."""

from .base import Model
from .change import FileChange
from .verdict import Judgement


class Candidate(Model):
    tree: str
    base: str
    """The commit that `tree` would follow."""
    lanes: tuple[str, ...]
    files: tuple[FileChange, ...] = ()
    judgement: Judgement | None = None
    """None while the gate runs. It holds its lanes' findings too."""
    patched: tuple[str, ...] = ()
    """Files that the parent, or a commit hook, changed."""
    left_out: tuple[str, ...] = ()
    """Files of which the parent took only a part, or nothing."""
    formatted: str | None = None
    """The tree that the commit hooks last made. While that is `tree`, pre-commit has had its say."""


class Landing(Model):
    tree: str
    parent: str
    lanes: tuple[str, ...]
    commit: str | None = None
    """None when the change was applied to the user's files, uncommitted."""
    branch: str | None = None
    new_branch: bool = False
    message: str = ""
    reverts: str | None = None
