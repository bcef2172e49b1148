"""The `accept` and `undo` commands: the prompt, taking a part, and misuse."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.delegations import act, child, client, configure, delegate, start, twokey, until, until_exists
from support.landing import TOTAL, accept, accepted, program, ready, refused, status, trailers, users_side
from support.repos import FIXED, QUICK_CHECK, SHOP, commit, git, make_repo
from twokey.coordinator.brief_rules import adopted
from twokey.coordinator.review.session import Notes, ReviewSession
from twokey.domain.requests import Requeue
from twokey.store import rule_decisions


@pytest.fixture
def answer(monkeypatch):
    def type_in(text):
        monkeypatch.setattr("twokey.cli.consent.watched", lambda: True)
        monkeypatch.setattr("sys.stdin", io.StringIO(text))

    return type_in


def test_the_prompt_names_unopened_files_and_open_findings_and_only_yes_commits(shop, home, answer):
    d = ready(home, {TOTAL: FIXED, "unclaimed": "x"}, reply={"files": [TOTAL]})
    session = ReviewSession(client(), d)
    session.notes = Notes(opened={d.candidate.tree: frozenset([TOTAL])})
    session.save_notes()
    before = users_side(shop)
    assert "--yes" in twokey("accept", d.id, "--reviewed").err
    for text in ("\n", ""):
        answer(text)
        ran = twokey("accept", d.id, "--reviewed")
        assert (ran.code, users_side(shop)) == (1, before)
    assert "You have not opened:\n  unclaimed\nOpen findings:\n  claim" in ran.err
    assert "Commit this on main?" in ran.err
    answer("y\n")
    assert twokey("accept", "last", "--reviewed").code == 0
    answer("n\n")
    assert twokey("undo", d.id).code == 1
    assert git(shop, "rev-parse", "HEAD^{tree}") == d.candidate.tree


def test_the_prompt_shows_a_formatters_edit_and_asks_again(shop, home, answer):
    d = ready(home)
    tip = commit(shop, {"theirs": "x"})
    program(shop / ".git/hooks/pre-commit", f"echo '# tidy' >> {TOTAL}; git add {TOTAL}")
    answer("y\nn\n")
    ran = twokey("accept", d.id)
    assert (ran.code, git(shop, "rev-parse", "HEAD")) == (1, tip)
    assert "\n+# tidy\n" in ran.err and ran.err.count("diff --git") == 1
    answer("y\n")
    assert twokey("accept", d.id).code == 0
    assert (shop / TOTAL).read_text() == FIXED + "# tidy\n"


def test_a_moved_repository_takes_its_delegations_and_rules_along(shop, home, tmp_path, monkeypatch):
    d = ready(home)
    with client().store.writing() as db:
        rule_decisions.decide(db, d.proposal.git_dir, "scope", "adopted", "Stay inside.")
    moved = shop.rename(tmp_path / "moved")
    monkeypatch.chdir(make_repo(tmp_path / "other", SHOP))
    assert "its new place" in accept(d).err
    monkeypatch.chdir(moved / "billing")
    assert (accepted(d)["repository"], (moved / TOTAL).read_text()) == (str(moved), FIXED)
    monkeypatch.chdir(again := moved.rename(tmp_path / "again"))
    assert twokey("undo", "last", "--yes").code == 0
    assert adopted(client().store, again / ".git") == ("Stay inside.",)


def test_a_diff_counts_as_opened_only_where_a_person_can_read_it(shop, home, answer, monkeypatch):
    d = ready(home)
    for watched in (False, True):
        monkeypatch.setattr("twokey.cli.diff.watched", lambda watched=watched: watched)
        twokey("diff", d.id)
        answer("n\n")
        assert ("You have not opened" in twokey("accept", d.id).err) != watched


def test_misuse_and_a_child_get_exit_2_and_change_nothing(shop, home, monkeypatch):
    d, before = ready(home), users_side(shop)
    for options in (
        ["--apply", "--push"],
        ["--override", " "],
        ["-m", ""],
        ["--branch", "a..b"],
        ["--tree", "a"],
        ["--lane", "nope"],
        ["--only", "nope"],
        ["--only", ""],
    ):
        assert accept(d, *options).code == 2, options
    monkeypatch.setenv("TWOKEY_CHILD", "1")
    for command in ("accept", "undo"):
        ran = twokey(command, d.id, "--yes")
        assert ran.code == 2 and "An agent or a check can't" in ran.err
    assert users_side(shop) == before


def test_a_subset_is_verified_and_one_that_fails_leaves_the_whole_on_offer(shop, home, monkeypatch):
    d = ready(home, {TOTAL: FIXED, "docs/a.md": "a", "docs/b.md": "b", "extra": "x"})
    assert "rejected" in refused(shop, d, "--only", "docs")
    assert client().get(d.id).candidate.tree == d.candidate.tree
    monkeypatch.chdir(shop / "billing")
    report = accepted(d, "--tree", d.candidate.tree, "--only", "total.py", "docs/a*")
    assert git(shop, "show", "--format=%T", "--name-only").split() == [report["tree"], TOTAL, "docs/a.md"]
    assert "Verified-by: twokey" in trailers(shop)
    assert "left out: docs/b.md, extra" in git(shop, "log", "-1", "--format=%b")
    assert "landed without docs/b.md" in refused(shop, d, "--only", "docs")
    assert (accept(d, "--only", "total.py").code, accept(d, "--only", "nope").code) == (0, 2)


def test_good_lanes_land_and_the_rest_stay_open_on_the_new_commit(shop, home):
    slow = child(attempts=[child({"c": "wrong"}), child({"c": "right"}, script="test -e a || rm c")])
    lanes = {"a": child({"a": "right"}), "b": child({"b": "right"}), "c": slow}
    configure(home, providers={"mine": child(lanes=lanes)}, attempts=1)
    specs = [{"name": n, "goal": f"Add {n}.", "scope": [n], "checks": [f"grep -q right {n}"]} for n in lanes]
    d = delegate({"goal": "Add three files.", "tags": ["feature"], "lanes": specs})
    assert "--override" in refused(shop, d)

    assert "Still open: b, c" in accept(d, "--lane", "a").out
    first = git(shop, "rev-parse", "HEAD")
    assert git(shop, "show", "--format=%s", "--name-only") == "Add a\n\na"
    assert client().get(d.id).base == first

    assert act(d, Requeue(lane="c"))[1].verdict == "verified"
    theirs = commit(shop, {"theirs": "x"})
    report = accepted(d)
    assert git(shop, "show", "--format=%P", "--name-only").split() == [theirs, "b", "c"]
    landings = [(each["commit"], each["lanes"]) for each in report["landings"]]
    assert (report["state"], landings) == ("committed", [(first, ["a"]), (report["commit"], ["b", "c"])])
    whole = twokey("diff", d.id, "--json").json
    assert git(shop, "diff", "--name-only", whole["base"], whole["tree"]).split() == ["a", "b", "c"]
    assert f"{first[:10]} on main: a" in twokey("show", d.id).out

    undone = twokey("undo", d.id, "--yes", "--json").json
    assert [each["undone"] for each in (report, undone, *undone["landings"])] == [False, True, True, True]
    assert " undone " in twokey("history").out
    assert (git(shop, "diff", "--name-only", "HEAD", d.base), status(shop)) == ("theirs", "")
    story = twokey("replay", d.id).out
    assert story.index("Committed") < story.index("Sent lane c back") < story.index("Undone")


@pytest.mark.parametrize(("check", "commits"), [(QUICK_CHECK, "2"), ("false", "1")])
def test_consent_given_during_the_gate_holds_only_if_it_verifies(shop, home, tmp_path, check, commits):
    configure(home, providers={"mine": child({TOTAL: FIXED})}, attempts=1)
    slow = f"{until_exists(tmp_path / 'go')}; {check}"
    d = until(start({"goal": "Round.", "tags": ["feature"], "checks": [slow]}), lambda d: d.lanes[0].tree)
    assert "twokey wait" in refused(shop, d)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(accept, d, "--if-verified")
        until(d.id, lambda d: d.standing_consent or waiting.done())
        (tmp_path / "go").touch()
        assert (waiting.result().code == 0) == (commits == "2")
    assert git(shop, "rev-list", "--count", "HEAD") == commits
