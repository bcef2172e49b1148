"""The `accept` and `undo` commands: the prompt, taking a part, and misuse."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.delegations import act, child, client, configure, delegate, start, twokey, until, until_exists
from support.landing import TOTAL, accept, accepted, ready, refused, status, trailers, users_side
from support.repos import FIXED, QUICK_CHECK, git
from twokey.coordinator.desk import Desk, Notes
from twokey.domain.requests import Requeue


@pytest.fixture
def answer(monkeypatch):
    def type_in(text):
        monkeypatch.setattr("twokey.cli.consent.interactive", lambda: True)
        monkeypatch.setattr("sys.stdin", io.StringIO(text))

    return type_in


def test_the_prompt_names_unopened_files_and_open_findings_and_only_yes_commits(shop, home, answer):
    d = ready(home, {TOTAL: FIXED, "unclaimed": "x"}, reply={"files": [TOTAL]})
    desk = Desk(client(), d)
    desk.notes = Notes(opened={d.candidate.tree: frozenset([TOTAL])})
    desk.save_notes()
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
    ):
        assert accept(d, *options).code == 2, options
    monkeypatch.setenv("TWOKEY_CHILD", "1")
    for command in ("accept", "undo"):
        ran = twokey(command, d.id, "--yes")
        assert ran.code == 2 and "child" in ran.err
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
    assert accepted(d)["state"] == "committed"
    assert git(shop, "show", "--format=%P", "--name-only").split() == [first, "b", "c"]

    assert twokey("undo", d.id, "--yes").code == 0
    assert (git(shop, "diff", "HEAD", d.base), status(shop)) == ("", "")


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
