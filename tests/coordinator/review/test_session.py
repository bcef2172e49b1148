import pytest

from support.delegations import client
from support.repos import FIXED, git, write
from support.review import TOTAL, delegated
from twokey.coordinator.review.patching import PatchFolder
from twokey.coordinator.review.session import FileMention, ReviewSession
from twokey.domain.errors import Refusal
from twokey.workspace.trees import write_files


@pytest.fixture
def session(shop, home):
    return ReviewSession(client(), delegated(home))


def test_edits_that_conflict_with_a_new_result_are_kept_whatever_the_user_chooses(session, shop):
    base, tree, folder = session.delegation.base, session.delegation.candidate.tree, PatchFolder(session)
    write(folder.open(base, tree), {TOTAL: "mine\n"})
    other = write_files(session.repo, tree, {TOTAL: b"theirs\n"})
    assert folder.leftovers(other) == (TOTAL,)
    with pytest.raises(Refusal, match="Your edits stay in"):
        folder.open(base, other, carry=True)
    mine = folder.snapshot()
    assert (folder.open(base, other) / TOTAL).read_text() == "theirs\n"
    git(shop, "gc", "--quiet", "--prune=now")
    assert session.repo.read(mine, TOTAL) == b"mine\n"


def test_edits_saved_after_the_editor_returned_are_not_lost(session):
    base, tree, folder = session.delegation.base, session.delegation.candidate.tree, PatchFolder(session)
    write(folder.open(base, tree), {TOTAL: FIXED + "# first\n"})
    patched = folder.snapshot()
    write(folder.path, {TOTAL: FIXED + "# second\n"})
    folder.put_away()
    assert folder.leftovers(patched) == (TOTAL,)
    assert (folder.open(base, patched, carry=True) / TOTAL).read_text().endswith("# second\n")
    folder.put_away()
    assert not folder.path.exists()


def test_a_file_counts_as_opened_only_where_it_is_the_same(session):
    tree = session.delegation.candidate.tree
    session.notes = session.notes.but(opened={tree: frozenset({TOTAL, "README.md"})})
    assert session.opened_in(write_files(session.repo, tree, {TOTAL: b"other\n"})) == {"README.md"}


def test_references_are_told_from_prose_and_held_against_the_tree(session):
    text = (
        "E.g. os.path and v1.2, and/or https://example.invalid/a.py. See [it](./billing/total.py#L2), "
        "(README.md). Not __init__.py:1, src/gone.ts or test_total.py:999."
    )
    assert session.references(session.delegation.candidate.tree, text) == [
        FileMention(TOTAL, 2),
        FileMention("README.md", None),
        FileMention("__init__.py", 1, "names several files"),
        FileMention("src/gone.ts", None, "no such file"),
        FileMention("tests/test_total.py", 999, "the file ends at line 11"),
    ]
