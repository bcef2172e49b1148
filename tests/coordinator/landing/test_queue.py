"""Several results, one consent."""

import io
import subprocess

from support.delegations import client, twokey
from support.landing import program, ready, refused, status, users_side
from support.repos import git
from twokey.coordinator.api.landing import land_in_turn, line_up
from twokey.domain.requests import Accept, Requeue


def waiting(home, name, files=None, check="true", **more):
    files = files or {name: "x"}
    checks = [f"test -e {name} && {check}"]
    return ready(home, {name: "x", **files}, checks=checks, plan={"goal": f"Add {name}."}, **more)


def subjects(shop):
    return git(shop, "log", "--reverse", "--format=%s").split("\n")[1:]


def test_all_land_oldest_first_and_one_that_conflicts_or_breaks_is_left_waiting(shop, home):
    a = waiting(home, "a", {"README.md": "# A\n"})
    clash = waiting(home, "clash", {"README.md": "# Clash\n"})
    breaks = waiting(home, "breaks", check="test ! -e a")
    doubtful = waiting(home, "doubtful", reply={"files": []})
    b = waiting(home, "b")
    ran = twokey("accept", "--all", "--yes", "--json")
    assert (ran.code, subjects(shop), status(shop)) == (1, ["Add a", "Add b"], "")
    assert [each["id"] for each in ran.json] == [a.id, clash.id, breaks.id, b.id]
    assert [bool(each["commit"]) for each in ran.json] == [True, False, False, True]
    assert ran.json[1]["state"] == client().get(doubtful.id).state == "awaiting_consent"
    assert f"twokey update {clash.id}" in ran.err
    assert client().get(b.id).candidate.judgement.tree == git(shop, "rev-parse", "HEAD^{tree}")
    [turn] = land_in_turn(client("cli"), line_up(client(), [clash.id], Accept(tree="")))
    assert (turn.landed, turn.conflicts) == (False, ("README.md",))


def test_one_question_names_each_ones_unopened_files_and_findings(shop, home, monkeypatch):
    a, b = waiting(home, "a"), waiting(home, "b", reply={"files": []})
    before = users_side(shop)
    assert (twokey("accept", b.id, a.id).code, users_side(shop)) == (1, before)
    monkeypatch.setattr("twokey.cli.consent.watched", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    ran = twokey("accept", b.id, a.id)
    assert (ran.code, users_side(shop)) == (1, before)
    assert "Stays waiting" in ran.err and "Commit 1 change in this order on main?" in ran.err
    ran = twokey("accept", b.id, a.id, "last", "--reviewed")
    assert (ran.code, ran.err.count("[y/N]"), subjects(shop)) == (0, 1, ["Add a", "Add b"])
    assert "not opened: a\n" in ran.err and "not opened: b\n  Open finding, claim" in ran.err
    assert twokey("accept", a.id, b.id, "--yes").code == 0
    assert (twokey("accept", "--all", "--json").json, len(subjects(shop))) == ([], 2)
    for misuse in ([], ["--all", a.id], ["--all", "-m", "x"], [a.id, "nope"], [a.id, b.id, "--apply"]):
        assert twokey("accept", *misuse, "--yes").code == 2


def test_consent_does_not_cover_a_change_that_was_replaced_while_it_queued(shop, home):
    a, b = waiting(home, "a"), waiting(home, "b", script="echo $TWOKEY_ATTEMPT >> b")
    asker = client()
    queue = line_up(asker, [a.id, b.id], Accept(tree=""))
    asker.perform(b.id, Requeue(feedback="Again."))
    asker.wait([b.id])
    assert [turn.landed for turn in land_in_turn(asker, queue)] == [True, False]
    assert subjects(shop) == ["Add a"]


def test_a_kill_in_the_queue_leaves_whole_commits_and_the_rest_can_follow(shop, home):
    ids = [waiting(home, name).id for name in "abc"]
    pid = shop.parent / "pid"
    moved = f'[ "$1" = committed ] && git cat-file -e main:b && kill -9 "$(cat {pid})" && rm {pid}; true'
    program(shop / ".git/hooks/reference-transaction", moved)
    command = f"echo $$ > {pid}; exec python -m twokey accept --all --yes"
    assert subprocess.run(["sh", "-c", command], capture_output=True).returncode == -9
    assert [client().get(each).state for each in ids] == ["committed", "committed", "awaiting_consent"]
    assert (subjects(shop), status(shop)) == (["Add a", "Add b"], "")
    assert twokey("accept", "--all", "--yes").code == 0
    assert (subjects(shop), status(shop)) == (["Add a", "Add b", "Add c"], "")


def test_a_stack_lands_in_one_queue_and_its_top_never_alone(shop, home):
    a = waiting(home, "a")
    b = waiting(home, "b", check="test -e a", start=a.id)
    assert a.id in refused(shop, b)
    ran = twokey("accept", b.id, a.id, "--yes")
    assert (ran.code, subjects(shop), status(shop)) == (0, ["Add a", "Add b"], ""), ran.err
