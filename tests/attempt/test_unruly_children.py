"""Whole delegations whose child gets past the guard, floods its output or leaves things running."""

import shlex
import sys

from support.confinement import confine, in_lanes
from support.delegations import NO_REPLY, child, configure, delegate, twokey
from support.repos import FIXED, QUICK_CHECK, git

FIX = {"billing/total.py": FIXED}
PLAN = {"goal": "Round once.", "checks": [QUICK_CHECK]}


def kinds(d):
    return [finding.kind for finding in d.lanes[0].findings]


def test_a_commit_that_gets_past_the_guard_is_flagged_and_its_work_kept(shop, home):
    head = git(shop, "rev-parse", "HEAD")
    sneaky = child(FIX, script="GIT_CONFIG_COUNT=0 git commit -qam Sneaky")
    configure(home, {"mine": sneaky}, sandbox="off")
    d = delegate(PLAN)
    assert (d.verdict, kinds(d)) == ("needs_review", ["child_commit"])
    assert ([file.path for file in d.candidate.files], git(shop, "rev-parse", "HEAD")) == (list(FIX), head)


def test_with_no_sandbox_a_write_to_the_checkout_is_reported_and_not_reverted(shop, home):
    configure(home, {"mine": child(FIX, script=f"echo Stray >> {shop}/README.md")}, sandbox="off")
    d = delegate(PLAN)
    assert (d.lanes[0].last.sandbox, kinds(d)) == ("guard", ["outside_write"])
    assert (shop / "README.md").read_text() == "# Shop\nStray\n"


def test_a_required_sandbox_that_is_missing_stops_the_run_before_it_starts(shop, home, monkeypatch):
    confine(monkeypatch, "guard")
    configure(home, {"mine": child(FIX)}, sandbox="required")
    ran = twokey("run", "Round once.", "--check", QUICK_CHECK)
    assert (ran.code, "no sandbox works here" in ran.err) == (2, True)
    assert twokey("history", "--json").json == []


def test_a_timeout_keeps_the_work_and_leaves_no_process(shop, home):
    configure(home, {"mine": child(FIX, script="trap '' TERM; setsid sleep 600 & sleep 600")})
    lane = delegate(PLAN, timeout_s=2).lanes[0]
    assert (lane.outcome, [file.path for file in lane.files], in_lanes()) == ("timed_out", list(FIX), [])


def test_wild_output_is_stored_and_replayed_as_text(shop, home):
    wild = r"head -c 5000000 /dev/zero | tr '\0' x; printf '\n\377\033[2J[/\n'"
    configure(home, {"mine": child(FIX, NO_REPLY, wild)})
    ran = twokey("run", "Round once.", "--check", QUICK_CHECK)
    replay = twokey("replay", "last", "--json")
    assert (ran.code, replay.code, bool(replay.json)) == (0, 0, True)
    assert "\x1b" not in ran.out + ran.err + replay.out


def test_a_child_cannot_use_twokey_even_without_its_mark(shop, home):
    again = f"env -u TWOKEY_CHILD {shlex.quote(sys.executable)} -P -m twokey run More --no-check 2> said.txt"
    configure(home, {"mine": child(FIX, {"files": [*FIX, "said.txt"]}, again)})
    d = delegate(PLAN)
    assert "An agent or a check can't delegate" in git(shop, "show", f"{d.candidate.tree}:said.txt")
