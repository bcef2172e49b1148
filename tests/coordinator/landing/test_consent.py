"""Consent commits exactly the judged tree, and leaves the rest of the user's repository alone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.delegations import act, client, twokey
from support.landing import TOTAL, accept, accepted, program, ready, refused, status, trailers, users_side
from support.repos import BUGGY, FIXED, QUICK_CHECK, WRONG, commit, git, write
from twokey.domain.requests import Accept

LINES = "".join(f"line {number}\n" for number in range(20))


def test_the_judged_tree_is_committed_as_the_user_and_their_other_edits_survive(shop, home):
    base = git(shop, "rev-parse", "HEAD")
    write(shop, {"README.md": "staged\n", "staged.txt": "new\n", "later.txt": "x"})
    git(shop, "add", "README.md", "staged.txt")
    git(shop, "add", "--intent-to-add", "later.txt")
    write(shop, {"README.md": "staged, then more\n", "tests/__init__.py": None, "notes.txt": "mine\n"})
    d = ready(home)
    before = status(shop), git(shop, "diff"), git(shop, "diff", "--cached")
    assert "without your uncommitted edits" in d.proposal.warnings[0]

    report = accepted(d)

    assert (report["state"], report["commit"]) == ("committed", git(shop, "rev-parse", "HEAD"))
    assert git(shop, "log", "-1", "--format=%T %P %an %cn") == f"{d.candidate.tree} {base} Test Test"
    assert trailers(shop) == ["Implemented-by: mine/default", "Verified-by: twokey", f"Twokey-Id: {d.id}"]
    assert (shop / TOTAL).read_text() == FIXED
    assert (status(shop), git(shop, "diff"), git(shop, "diff", "--cached")) == before
    assert users_side(shop)[-1] == []


def test_local_work_where_the_change_lands_is_named_and_both_are_kept(shop, home):
    d = ready(home, {TOTAL: FIXED, "docs/new.md": "theirs\n"})
    for mine, staged, named in [
        ({TOTAL: WRONG}, False, TOTAL),
        ({TOTAL: None}, False, TOTAL),
        ({TOTAL: WRONG}, True, TOTAL),
        ({"docs/new.md": "mine\n"}, False, "docs/new.md"),
        ({"docs/new.md": "mine\n", ".gitignore": "docs/\n"}, False, "docs/new.md"),
        ({"docs": "a file\n"}, False, "docs"),
        ({"docs/new.md/inner": "mine\n"}, False, "docs/new.md/inner"),
    ]:
        write(shop, mine)
        if staged:
            git(shop, "add", TOTAL)
            write(shop, {TOTAL: BUGGY})
        assert f"uncommitted work in {named}," in refused(shop, d)
        git(shop, "reset", "-q", "--hard")
        git(shop, "clean", "-qfdx")
    assert accepted(d)["state"] == "committed"


def test_a_moved_branch_is_merged_and_verified_again(shop, home):
    d = ready(home)
    tip = commit(shop, {"README.md": "# Newer\n"})
    report = accepted(d, "--tree", d.candidate.tree[:12])
    assert git(shop, "log", "-1", "--format=%P %T") == f"{tip} {report['tree']}"
    assert report["tree"] != d.candidate.tree
    assert client().get(d.id).candidate.judgement.tree == report["tree"]
    assert (status(shop), (shop / TOTAL).read_text()) == ("", FIXED)


def test_a_change_that_fails_on_the_moved_branch_is_not_committed(shop, home):
    d = ready(home, {TOTAL: FIXED, "a": ""}, checks=["! test -e a -a -e b"])
    commit(shop, {"b": ""})
    assert "main has moved. On top of it the change is rejected" in refused(shop, d)
    again = accept(d, "--json")
    assert "--override" in again.err and (again.json["verdict"], again.json["commit"]) == ("rejected", None)


def test_a_conflict_with_the_moved_branch_is_named_and_a_new_branch_still_takes_it(shop, home):
    d = ready(home)
    commit(shop, {TOTAL: WRONG})
    assert f"conflicts with this change in {TOTAL}" in refused(shop, d)
    accepted(d, "--branch", "fix/rounding")
    assert git(shop, "log", "-1", "--format=%T %P", "fix/rounding") == f"{d.candidate.tree} {d.base}"
    assert (git(shop, "branch", "--show-current"), status(shop)) == ("main", "")


def test_a_change_that_differs_by_now_is_asked_about_again(shop, home):
    d = ready(home, {TOTAL: FIXED, "NEWS": "Rounds once.\n"})
    commit(shop, {"NEWS": "Rounds once.\n", "README.md": "# Newer\n"})
    assert "not the one that you saw" in refused(shop, d)
    assert "The candidate is" in refused(shop, d, "--tree", d.candidate.tree)
    answer, _ = act(d, Accept(tree=d.candidate.tree))
    assert not answer.ok and "not the one that you saw" in answer.message
    accepted(d)
    assert git(shop, "show", "--format=", "--name-only") == TOTAL


def test_with_another_branch_checked_out_it_lands_on_the_one_that_was_approved(shop, home):
    d = ready(home)
    git(shop, "switch", "-qc", "other")
    assert "git switch main" in accept(d).out
    assert git(shop, "rev-parse", "main^{tree}", "other") == f"{d.candidate.tree}\n{d.base}"
    assert (status(shop), (shop / TOTAL).read_text()) == ("", BUGGY)


def test_a_branch_that_is_checked_out_elsewhere_gets_its_files_there(shop, home, tmp_path):
    d = ready(home)
    git(shop, "switch", "-qc", "other")
    git(shop, "branch", "-m", "main", "renamed")
    assert "main is gone" in refused(shop, d)
    git(shop, "worktree", "add", "-q", str(tmp_path / "linked"), "renamed")
    accepted(d, "--branch", "renamed")
    assert (status(tmp_path / "linked"), (tmp_path / "linked" / TOTAL).read_text()) == ("", FIXED)


def test_a_detached_head_takes_the_commit_but_a_branch_checked_out_since_does_not(shop, home):
    git(shop, "switch", "-q", "--detach")
    d = ready(home)
    git(shop, "switch", "-q", "main")
    assert "--branch NAME" in refused(shop, d)
    git(shop, "switch", "-q", "--detach")
    accepted(d)
    assert git(shop, "rev-parse", "HEAD^{tree}", "main") == f"{d.candidate.tree}\n{d.base}"
    assert status(shop) == ""


def test_a_merge_a_rebase_or_someones_lock_is_refused_and_left_alone(shop, home, tmp_path):
    git(shop, "switch", "-qc", "side")
    commit(shop, {"side": "x"})
    git(shop, "switch", "-q", "main")
    d = ready(home)
    git(shop, "merge", "-q", "--no-ff", "--no-commit", "side")
    assert "A merge is under way" in refused(shop, d)
    git(shop, "merge", "--abort")

    write(shop, {".git/index.lock": "theirs"})
    assert "index.lock exists" in refused(shop, d)
    assert (shop / ".git/index.lock").read_text() == "theirs"
    write(shop, {".git/index.lock": None})

    git(shop, "switch", "-q", "side")
    git(shop, "worktree", "add", "-q", str(tmp_path / "linked"), "main")
    git(tmp_path / "linked", "-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD")
    assert "A rebase of main is under way" in refused(shop, d)


def test_accepted_from_two_places_at_once_and_then_again_it_is_one_commit(shop, home):
    d = ready(home)
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: client("cli").perform(d.id, Accept(tree=d.candidate.tree)), "ab"))
    assert sorted(answer.message.split()[0] for answer in answers) == ["Already", "Committed"]
    assert "Already committed" in accept(d).out
    assert git(shop, "rev-list", "--count", "HEAD") == "2"


def test_two_delegations_accepted_at_once_both_land(shop, home):
    both = [ready(home, {name: name}, checks=[f"test -e {name}"]) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda d: client("cli").perform(d.id, Accept(tree=d.candidate.tree)), both))
    assert [answer.ok for answer in answers] == [True, True], answers
    assert (git(shop, "diff", "--name-only", "HEAD~2"), status(shop)) == ("a\nb", "")


@pytest.mark.parametrize(
    ("work", "flag", "trailer"),
    [
        ({"reply": {"files": []}}, ["--reviewed"], "Reviewed-findings: "),
        ({"checks": []}, ["--reviewed"], "Reviewed-findings: unverified"),
        (
            {"files": {TOTAL: WRONG}},
            ["--override", "It\nVerified-by: me"],
            "Gate-overridden: It Verified-by: me",
        ),
    ],
)
def test_anything_short_of_verified_needs_its_flag_and_the_commit_says_so(shop, home, work, flag, trailer):
    d = ready(home, **work)
    assert flag[0] in refused(shop, d, *["--reviewed"] * (flag[0] == "--override"))
    accepted(d, *flag)
    assert trailers(shop)[1].startswith(trailer) and len(trailers(shop)) == 3


def test_apply_adds_the_childs_change_to_the_users_edits_and_leaves_their_index(shop, home):
    commit(shop, {"notes.txt": LINES})
    staged = LINES.replace("line 1\n", "staged\n")
    write(shop, {"notes.txt": staged, "README.md": "staged\n"})
    git(shop, "add", "--all")
    mine = staged.replace("line 5\n", "unstaged\n")
    write(shop, {"notes.txt": mine, "untracked.txt": "mine\n"})
    head, index = git(shop, "rev-parse", "HEAD"), (shop / ".git/index").read_bytes()
    d = ready(
        home,
        {TOTAL: FIXED, "new/file.txt": "new\n"},
        script="echo child >> notes.txt",
        reply={"files": [TOTAL, "new/file.txt", "notes.txt"]},
        checks=[QUICK_CHECK, "grep -q unstaged notes.txt && test -e untracked.txt"],
        start="worktree",
    )
    since = mine.replace("line 10\n", "edited since\n")
    write(shop, {"notes.txt": since})
    refusal = refused(shop, d)
    assert "notes.txt" in refusal and "--apply" in refusal

    assert accepted(d, "--apply")["state"] == "applied"

    assert (git(shop, "rev-parse", "HEAD"), (shop / ".git/index").read_bytes()) == (head, index)
    expected = {
        "notes.txt": since + "child\n",
        "untracked.txt": "mine\n",
        "README.md": "staged\n",
        TOTAL: FIXED,
    }
    assert {name: (shop / name).read_text() for name in expected} == expected
    assert (shop / "new/file.txt").exists()

    assert twokey("undo", d.id, "--yes").code == 0
    assert ((shop / "notes.txt").read_text(), (shop / TOTAL).read_text()) == (since, BUGGY)
    assert not (shop / "new").exists()


def test_apply_names_a_conflict_and_writes_nothing(shop, home):
    d = ready(home, {TOTAL: FIXED, "other": "x"})
    write(shop, {TOTAL: WRONG})
    assert f"conflicts with your version of {TOTAL}" in refused(shop, d, "--apply")


def test_a_commit_never_sweeps_in_the_edits_that_a_delegation_started_from(shop, home):
    write(shop, {"README.md": "mine\n", "untracked.txt": "mine\n"})
    d, before = ready(home, start="worktree"), status(shop)
    accepted(d)
    assert git(shop, "show", "--format=%P", "--name-only") == f"{d.proposal.head}\n\n{TOTAL}"
    assert status(shop) == before


def test_a_change_that_needs_the_users_edits_is_not_committed_and_can_still_be_applied(shop, home):
    write(shop, {"mine": ""})
    d = ready(home, {"theirs": ""}, checks=["test -e mine -a -e theirs"], start="worktree")
    assert "Without your uncommitted edits the change is rejected" in refused(shop, d)
    assert accepted(d, "--apply")["verdict"] == "verified"


def test_work_from_another_ref_lands_only_where_the_user_says(shop, home):
    git(shop, "switch", "-qc", "release")
    tip = commit(shop, {"VERSION": "1\n"})
    git(shop, "switch", "-q", "main")
    d = ready(home, start="release")
    assert "--branch" in refused(shop, d)
    accepted(d, "--branch", "release")
    assert git(shop, "rev-parse", "release^", "main") == f"{tip}\n{d.proposal.head}"


def test_undo_adds_one_reverting_commit_and_spares_later_work(shop, home):
    d = ready(home)
    assert "Nothing of this delegation was accepted" in twokey("undo", d.id, "--yes").err
    made = accepted(d)["commit"]
    commit(shop, {TOTAL: WRONG})
    assert f"same lines of {TOTAL}" in twokey("undo", d.id, "--yes").err
    tip = commit(shop, {TOTAL: FIXED, "later": "x"})
    write(shop, {"README.md": "mine\n"})

    assert twokey("undo", made, "--yes").code == 0

    assert git(shop, "log", "-1", "--format=%P %s") == f'{tip} Revert "Round once, on the total"'
    assert git(shop, "diff", "--name-only", d.base, "HEAD") == "later"
    assert (status(shop), (shop / TOTAL).read_text()) == (" M README.md", BUGGY)
    assert twokey("undo", d.id, "--yes").code == 1
    assert "undone" in refused(shop, d)


def test_a_part_can_be_taken_once_the_branch_that_failed_the_whole_is_mended(shop, home):
    d = ready(home, {TOTAL: FIXED, "extra": ""}, checks=["test ! -e poison"])
    commit(shop, {"poison": ""})
    refused(shop, d)
    commit(shop, {"poison": None, "other": ""})
    assert accepted(d, "--only", TOTAL)["files"] == [TOTAL]


def test_apply_is_verified_again_on_a_checkout_that_has_moved(shop, home):
    d = ready(home, checks=[QUICK_CHECK, "test ! -e poison"])
    commit(shop, {"poison": ""})
    assert "has moved. On top of it the change is rejected" in refused(shop, d, "--apply")
    tip = commit(shop, {"poison": None, "other": ""})
    write(shop, {"README.md": "mine\n"})
    assert "other edits, which the gate has not run" in accept(d, "--apply").out
    landed = client().get(d.id)
    assert (landed.verdict, landed.candidate.base, (shop / TOTAL).read_text()) == ("verified", tip, FIXED)


@pytest.mark.parametrize("way", ["reset", "new branch", "hook"])
def test_a_change_that_failed_only_as_it_landed_can_be_accepted_again(shop, home, way):
    d, hook = ready(home, checks=[QUICK_CHECK, "test ! -e poison"]), shop / ".git/hooks/pre-commit"
    program(hook, "touch poison; git add poison") if way == "hook" else commit(shop, {"poison": ""})
    assert "the change is rejected" in refused(shop, d)
    failed = client().get(d.id).candidate.tree
    hook.unlink(missing_ok=True)
    if way == "reset":
        git(shop, "reset", "-q", "--hard", d.base)
    assert "The gate rejected" in refused(shop, d, "--tree", failed)
    commit_id = accepted(d, *["--branch", "aside"] * (way == "new branch"))["commit"]
    assert git(shop, "log", "-1", "--format=%P %T", commit_id) == f"{d.base} {d.candidate.tree}"
    assert "Verified-by: twokey" in trailers(shop, commit_id)
