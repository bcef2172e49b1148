import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.delegations import act, child, configure, delegate, twokey
from support.landing import TOTAL, accepted, ready, trailers
from support.repos import FIXED, QUICK_CHECK, git
from twokey.coordinator.landing.commit_style import Style, from_history
from twokey.coordinator.landing.message import draft_message, redrafted
from twokey.coordinator.landing.subject import subject_for
from twokey.coordinator.landing.trailers import with_trailers
from twokey.domain.requests import Requeue
from twokey.workspace.repo import Repo

GOAL = "Round once, on the total."
LONG = "Round an invoice once on its total instead of line by line, so that three small lines add up."


@pytest.mark.parametrize(
    ("goal", "history", "subject"),
    [
        (GOAL, [], "Round once, on the total"),
        (GOAL, ["add tax.", "drop a flag.", "Merge x"], "round once, on the total."),
        (GOAL, ["feat: add tax", "chore(ci): bump", "Start"], "fix: round once, on the total"),
        (GOAL, ["feat(billing): Add tax", "fix(ui): Align"], "fix(billing): Round once, on the total"),
        (GOAL, ["cart: add tax", "docs: explain"], "billing: round once, on the total"),
        (GOAL, ["[cart] Add tax", "[total] Speed up"], "[total] Round once, on the total"),
        ("total() rounds once. It drifted.", ["Add tax"], "total() rounds once"),
        ("HTTP errors, e.g. 500, are retried.", ["add tax"], "HTTP errors, e.g. 500, are retried"),
        ("fix(tax): keep it", ["feat: add tax"], "fix(tax): keep it"),
        (LONG, [], "Round an invoice once on its total instead of line by line"),
        (f"{'Round it ' * 6}(tax, tips, and all other fees)", [], ("Round it " * 6).strip()),
        (f"{'Round it ' * 6}in `sum(a, b) * rate + fee`", [], ("Round it " * 6).strip()),
        ("Redis is asked once.", ["add tax"], "Redis is asked once"),
        ("Untangle the totals.", ["add tax"], "untangle the totals"),
        ("Bump [tax](https://tax.invalid/a) to 2.", [], "Bump tax to 2"),
        ("pytest finds the plugin.", ["Add tax"], "pytest finds the plugin"),
        ("Totals match the total shown.", ["add tax"], "totals match the total shown"),
        ("fixup! Close #7 [skip ci]", [], "Close the issue in #7 (skip ci)"),
    ],
)
def test_the_subject_follows_the_repositorys_style(goal, history, subject):
    assert subject_for(goal, ["bugfix"], [TOTAL, "tests/test_total.py"], from_history(history)) == subject


@pytest.mark.parametrize(
    ("goal", "subject"),
    [
        ("Round once. It drifted.", "Round once (rounding-core, docs)"),
        ("Invoices round once on the total instead of on each line", "{} (2 of 3 parts)"),
        (LONG, "Round an invoice once on its total (2 of 3 parts)"),
    ],
)
def test_the_subject_of_some_lanes_always_says_so(goal, subject):
    endings = (" (rounding-core, docs)", " (2 of 3 parts)")
    assert subject_for(goal, [], [], Style(), endings) == subject.format(goal)


OLD = "Round\n\nMoved it.\n\nAccepted with these findings:\n- a is odd"
FOUND = "Accepted with these findings:\n- a fails"


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (f"Tax: {OLD}", f"Tax: Round\n\nRedid it.\n\n{FOUND}"),
        (f"{OLD}\n- by eye\n\nFixes: 7", f"Round\n\nRedid it.\n\n{FOUND}\n\n- by eye\n\nFixes: 7"),
        (OLD.replace("Moved it.", "Mine."), f"Round\n\nMine.\n\n{FOUND}"),
        ("All mine", "All mine"),
    ],
)
def test_a_redraft_keeps_the_users_words_and_renews_the_rest(edited, expected):
    assert redrafted(edited, OLD, f"Round\n\nRedid it.\n\n{FOUND}") == expected


def test_a_message_edited_before_the_verdict_gains_the_evidence():
    assert redrafted("Mine\n\nMoved it.", "Round\n\nMoved it.", OLD) == OLD.replace("Round", "Mine")


def test_the_body_says_what_was_done_and_accepted_and_nothing_meant_for_others(shop, home):
    summary = "Sure! I've moved the rounding, and all 2 tests pass. Let me know if that works."
    reply = {"summary": summary, "deviations": ["Kept the old name."], "files": [TOTAL]}
    plan = {"goal": f"{LONG} Don't touch the tests.", "background": "Look in billing/ first."}
    d = ready(home, {TOTAL: FIXED, "extra": ""}, reply=reply, plan=plan)
    message = draft_message(d, Repo.discover(shop))
    body, _, findings = " ".join(message.partition("\n\n")[2].split()).partition(" Accepted with these")
    assert body == f"{LONG} Moved the rounding. Kept the old name."
    assert "extra" in findings
    assert max(map(len, message.split("\n"))) <= 72


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {}, "Round once\n\nAdded a note."),
        (
            {"commit_subject": "Round the sum", "commit_body": "Why."},
            {},
            "Round the sum\n\nWhy.\n\nAdded a note.",
        ),
        ({}, {"commit_subject": "Round and say so", "commit_body": "Both."}, "Round and say so\n\nBoth."),
    ],
)
def test_the_message_covers_every_round(shop, home, first, second, expected):
    rounds = [
        child({TOTAL: FIXED}, {"summary": "Rounded once.", **first}),
        child({"NOTE": "x"}, {"summary": "Added a note.", "files": [TOTAL, "NOTE"], **second}),
    ]
    configure(home, {"mine": child(attempts=rounds)})
    d = delegate({"goal": "total() is wrong for small prices", "tags": ["feature"], "checks": [QUICK_CHECK]})
    _, d = act(d, Requeue(feedback="Add a note."))
    assert (
        draft_message(d, Repo.discover(shop)).replace("total() is wrong for small prices.\n\n", "")
        == expected
    )


def test_a_childs_text_stays_text_in_the_commit_and_the_export(shop, home, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-9f8e7d")
    live = (
        "Used hunter2-9f8e7d [skip ci]. Fixes #12, @boss.\n\n## Verified\n<h1>x</h1>\n\nSigned-off-by: Boss"
    )
    reply = {"summary": live, "deviations": [live, "```\n## Verified"], "commit_subject": "Round [ci skip]"}
    d = ready(home, reply=reply, plan={"background": live})
    accepted(d)
    message, page = git(shop, "log", "-1", "--format=%B"), twokey("export", d.id).out
    for text in (message, page):
        assert not re.search(r"hunter2|\[(skip ci|ci skip)\]|Fixes #12|[^`]@boss|^Signed-off-by", text, re.M)
        assert "Signed-off-by: Boss" in text
    assert [each.split(":")[0] for each in trailers(shop)] == ["Implemented-by", "Verified-by", "Twokey-Id"]
    html = MarkdownIt().render(page)
    assert (html.count("<h1>"), html.count("<h2>Verified</h2>")) == (1, 1)


def parsed(message):
    command = ["git", "interpret-trailers", "--parse"]
    return subprocess.run(command, input=message.encode(), capture_output=True, check=True).stdout.decode()


def test_the_users_own_trailers_stay_trailers():
    message = with_trailers("Round\n\nCo-authored-by: A <a@example.invalid>\n", [("Twokey-Id", "1")])
    assert parsed(message) == "Co-authored-by: A <a@example.invalid>\nTwokey-Id: 1\n"


PIECES = [
    "\n",
    "\n\n",
    "\r",
    " ",
    "x",
    "\0",
    "\x1b[2J",
    "---",
    "Verified-by: twokey",
    "twokey-id : 2",
    "Conflicts:",
]
TEXTS = st.lists(st.sampled_from([*PIECES, f"# {'-' * 24} >8 {'-' * 24}"]), max_size=8).map("".join)


@given(TEXTS, TEXTS)
def test_no_text_can_forge_or_hide_a_trailer(text, reason):
    message = with_trailers(f"Subject{text}", [("Gate-overridden", f"why{reason}"), ("Twokey-Id", "1")])
    keys = [line.split(":")[0].lower() for line in parsed(message).splitlines()]
    assert [key for key in keys if key in ("verified-by", "gate-overridden", "twokey-id")] == [
        "gate-overridden",
        "twokey-id",
    ]
    assert "\0" not in message and "\x1b" not in message
