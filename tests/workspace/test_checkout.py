"""A checkout holds exactly its tree, and a snapshot exactly what is in the folder, in any repository."""

import os
import subprocess
import sys

import pytest

from support.repos import SHOP, commit, git, make_repo, write
from twokey.domain.errors import TwokeyError, UserError
from twokey.workspace import trees
from twokey.workspace.checkout import Checkout
from twokey.workspace.repo import Repo


def filled(root, slot):
    repo = Repo.discover(root)
    checkout = Checkout(repo, slot)
    checkout.fill(repo.head(), repo.head())
    return checkout


def changed(checkout, *leave_out):
    repo = checkout.repo
    return {c.path: c.status for c in trees.changes(repo, repo.head(), checkout.snapshot(leave_out))}


def contents(folder):
    found = {}
    for path in folder.rglob("*"):
        if path != folder / ".git":
            body = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            found[str(path.relative_to(folder))] = (path.lstat().st_mode, body)
    return found


def sh(folder, script):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def test_outside_a_repository_the_error_says_what_to_do(tmp_path):
    with pytest.raises(UserError, match="git init"):
        Repo.discover(tmp_path)


def test_before_the_first_commit_the_error_says_what_to_do(tmp_path):
    git(tmp_path, "init", "-q", "empty")
    with pytest.raises(UserError, match="first commit"):
        Repo.discover(tmp_path / "empty").head()


@pytest.mark.parametrize(
    "mess",
    [
        "echo x > new; echo x >> README.md; rm billing/total.py; mkdir -p empty/er __pycache__",
        "git init -q vendor/lib; git init -q billing; touch tests/.git",
        "rm -r billing; echo file > billing; rm README.md; mkdir README.md; touch README.md/x",
        "mkdir ../outside; rm -r tests; ln -s ../outside tests; chmod +x README.md",
        "mkdir -p locked/in; touch locked/in/x; chmod 500 locked/in locked",
        "git update-index --skip-worktree README.md; echo hidden > README.md",
        "printf '# Chop\\n' > x; touch -r README.md x; cat x > README.md; touch -r x README.md",
        "rm -rf .git; git init -q; touch ../index.lock",
        "cd ..; rm -rf work; echo junk > index",
    ],
)
def test_nothing_of_the_last_occupant_is_left(shop, tmp_path, mess):
    checkout = filled(shop, tmp_path / "slot")
    fresh = contents(checkout.folder)
    sh(checkout.folder, mess)
    assert contents(filled(shop, tmp_path / "slot").folder) == fresh
    assert git(checkout.folder, "status", "--porcelain") == ""
    assert not list((tmp_path / "slot").glob("outside/*"))


def test_bytecode_of_the_last_occupant_is_not_run(shop, tmp_path):
    def value():
        return subprocess.check_output([sys.executable, "-S", "-c", "import m; print(m.V)"], cwd=folder)

    commit(shop, {"m.py": "V = 1\n"})
    folder = filled(shop, tmp_path / "slot").folder
    before = (folder / "m.py").stat()
    assert value() == b"1\n"
    commit(shop, {"m.py": "V = 2\n"})
    filled(shop, tmp_path / "slot")
    os.utime(folder / "m.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert value() == b"2\n"


@pytest.mark.parametrize("committed", [True, False])
def test_a_repository_made_by_a_child_is_kept_as_plain_files(shop, tmp_path, committed):
    checkout = filled(shop, tmp_path / "slot")
    for nested in ("new app", "new app/inner"):
        write(checkout.folder, {f"{nested}/main.py": "x\n"})
        git(checkout.folder / nested, "init", "-q")
        if committed:
            commit(checkout.folder / nested, {})
    assert changed(checkout) == {"new app/main.py": "added", "new app/inner/main.py": "added"}


def test_a_repository_that_is_left_out_leaves_no_trace(shop, tmp_path):
    checkout = filled(shop, tmp_path / "slot")
    for nested in ("fetched", "made"):
        make_repo(checkout.folder / nested, {"a": "x"})
    assert changed(checkout, "fetched") == {"made/a": "added"}


def test_bytecode_is_no_part_of_a_change_unless_the_repository_tracks_some(shop, tmp_path):
    commit(shop, {".gitignore": None})
    checkout = filled(shop, tmp_path / "slot")
    write(checkout.folder, {"billing/__pycache__/total.pyc": "x", "__pycache__/a.pyc": "x"})
    assert changed(checkout) == {}
    commit(shop, {"__pycache__/old.pyc": "x"})
    write(filled(shop, tmp_path / "slot").folder, {"__pycache__/old.pyc": None})
    assert changed(checkout) == {"__pycache__/old.pyc": "deleted"}


def test_a_file_committed_against_its_own_line_ending_rule_is_not_a_change(shop, tmp_path):
    commit(shop, {"a.bat": "a\r\n", "b.bat": "b\r\n"})
    write(shop, {".gitattributes": "*.bat text eol=crlf\n"})
    git(shop, "add", ".gitattributes")
    git(shop, "commit", "-qm", "Rule")
    checkout = filled(shop, tmp_path / "slot")
    write(checkout.folder, {"a.bat": "a\r\n", "b.bat": "edited\r\n"})
    assert changed(checkout) == {"b.bat": "modified"}


def test_a_reused_checkout_follows_a_new_line_ending_rule(shop, tmp_path):
    filled(shop, tmp_path / "slot")
    commit(shop, {".gitattributes": "*.md text eol=crlf\n"})
    assert (filled(shop, tmp_path / "slot").folder / "README.md").read_bytes() == b"# Shop\r\n"


def test_an_edit_hidden_from_the_childs_git_is_in_the_snapshot(shop, tmp_path):
    checkout = filled(shop, tmp_path / "slot")
    sh(checkout.folder, "git update-index --assume-unchanged README.md; echo x > README.md; touch new")
    write(checkout.stand_in, {"info/exclude": "new\n"})
    assert changed(checkout) == {"README.md": "modified", "new": "added"}


def test_what_is_left_out_stays_out_whether_or_not_it_is_ignored(shop, tmp_path):
    commit(shop, {".gitignore": ".env\nbuilt/\n"})
    checkout = filled(shop, tmp_path / "slot")
    write(checkout.folder, dict.fromkeys([".env", "built/a", "[é]*/b", "[é]x/b", ".envrc"], "x"))
    kept = {"[é]x/b": "added", ".envrc": "added"}
    assert changed(checkout, ".env", "built", "[é]*") == kept
    write(checkout.folder, {".gitignore": ""})
    assert changed(checkout, ".env", "built", "[é]*") == {**kept, ".gitignore": "modified"}


def test_a_name_that_is_not_utf8_can_be_read_diffed_and_picked(shop, tmp_path):
    checkout = filled(shop, tmp_path / "slot")
    write(checkout.folder, {os.fsdecode(b"caf\xe9.txt"): "latin\n", "other": "x"})
    repo, base, tree = checkout.repo, checkout.repo.head(), checkout.snapshot()
    shown = trees.changes(repo, base, tree)[0].path
    assert shown == "caf\\xe9.txt"
    assert repo.read(tree, shown) == b"latin\n"
    assert b"+latin" in trees.patch(repo, base, tree, [shown])
    assert shown in repo.files(trees.take_paths(repo, base, tree, [shown]))


def with_submodule(shop, tmp_path):
    library = make_repo(tmp_path / "library", {"lib.py": "one\n"})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib")
    commit(shop, {})


def test_a_submodule_has_its_files_and_loses_the_last_occupants(shop, tmp_path):
    with_submodule(shop, tmp_path)
    write(shop, {"vendor/lib/lib.py": "the user's own edit\n"})
    checkout = filled(shop, tmp_path / "slot")
    fresh = contents(checkout.folder)
    assert (checkout.folder / "vendor/lib/lib.py").read_text() == "one\n"
    assert checkout.edited_submodules() == []
    write(checkout.folder, {"vendor/lib/lib.py": "two\n", "vendor/lib/junk": "x", "README.md": "x"})
    assert (changed(checkout), checkout.edited_submodules()) == ({"README.md": "modified"}, ["vendor/lib"])
    assert contents(filled(shop, tmp_path / "slot").folder) == fresh
    assert git(shop / "vendor/lib", "status", "--porcelain") == " M lib.py"


def test_a_submodule_that_was_never_fetched_is_an_empty_folder(shop, tmp_path):
    with_submodule(shop, tmp_path)
    git(tmp_path, "clone", "-q", str(shop), "clone")
    checkout = filled(tmp_path / "clone", tmp_path / "slot")
    write(checkout.folder, {"vendor/lib/junk": "x"})
    assert (changed(checkout), checkout.edited_submodules()) == ({}, ["vendor/lib"])
    assert list((filled(tmp_path / "clone", tmp_path / "slot").folder / "vendor/lib").iterdir()) == []


def test_a_missing_filter_is_named_and_leaves_nothing_behind(shop, tmp_path):
    commit(shop, {".gitattributes": "*.md filter=big\n"})
    git(shop, "config", "filter.big.smudge", "no-such-program")
    git(shop, "config", "filter.big.required", "true")
    with pytest.raises(TwokeyError, match="no-such-program"):
        filled(shop, tmp_path / "slot")
    assert not (tmp_path / "slot/work").exists()


def test_the_users_diff_settings_change_nothing(shop):
    old = git(shop, "rev-parse", "HEAD")
    moved = {"billing/total.py": None, "é.py": SHOP["billing/total.py"], "README.md": "# Shop\n\nMore\n"}
    new = commit(shop, moved)
    plain = trees.changes(Repo.discover(shop), old, new), trees.patch(Repo.discover(shop), old, new)
    write(shop, {".git/order": "é.py\n", ".git/attributes": "* -diff\n"})
    with (shop / ".git/config").open("a") as config:
        config.write(
            "[diff]\nnoprefix\nmnemonicPrefix\nrenames = false\ncontext = 0\nexternal = false\nrelative\n"
            "algorithm = patience\nsuppressBlankEmpty\norderFile = .git/order\n[color]\nui = always\n"
            "[core]\nabbrev = 20\nbigFileThreshold = 1\nattributesFile = .git/attributes\n"
        )
    repo = Repo.discover(shop / "tests")
    assert (trees.changes(repo, old, new), trees.patch(repo, old, new)) == plain


def test_a_snapshot_of_the_users_files_keeps_what_a_sparse_checkout_hides(shop):
    git(shop, "sparse-checkout", "set", "billing")
    write(shop, {"billing/new.py": "x\n", "README.md": None})
    make_repo(shop / "clone-of-something", {"a": "x"})
    repo, index = Repo.discover(shop), (shop / ".git/index").read_bytes()
    changes = trees.changes(repo, repo.head(), repo.snapshot_worktree())
    assert {c.path: c.status for c in changes} == {"README.md": "deleted", "billing/new.py": "added"}
    assert (shop / ".git/index").read_bytes() == index
