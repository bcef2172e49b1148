import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.landing import TOTAL, ready
from support.repos import FIXED, QUICK_CHECK
from twokey.coordinator.landing.message import draft_message, redrafted, subject_for, with_trailers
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
        (f"{'Round it ' * 6}in `sum(a, b) * rate + fee`", [], "Round it " * 6 + "in…"),
    ],
)
def test_the_subject_follows_the_repositorys_style(goal, history, subject):
    assert subject_for(goal, ["bugfix"], [TOTAL, "tests/test_total.py"], history) == subject


@pytest.mark.parametrize(
    ("goal", "subject"),
    [
        ("Round once. It drifted.", "Round once (rounding-core, docs)"),
        ("Invoices round once on the total instead of on each line", "{} (2 of 3 parts)"),
        (LONG, "Round an invoice once on its total instead of line (2 of 3 parts)"),
    ],
)
def test_the_subject_of_some_lanes_always_says_so(goal, subject):
    endings = (" (rounding-core, docs)", " (2 of 3 parts)")
    assert subject_for(goal, [], [], [], endings) == subject.format(goal)


OLD = "Round\n\nMoved it.\n\nChecked:\n- a passes"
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


def test_the_body_says_why_what_deviated_what_was_checked_and_what_was_accepted(shop, home):
    reply = {"summary": "Moved the rounding.", "deviations": ["Kept the old name."], "files": [TOTAL]}
    d = ready(
        home, {TOTAL: FIXED, "extra": ""}, reply=reply, plan={"goal": LONG, "background": "Totals drift."}
    )
    message = draft_message(d, Repo.discover(shop))
    body = " ".join(message.partition("\n\n")[2].split())
    for part in (LONG, "Totals drift.", "Moved the rounding.", "- Kept the old name.", QUICK_CHECK):
        assert part in body
    assert "extra" in body.partition("Accepted with these findings:")[2]
    assert max(map(len, message.split("\n"))) <= 72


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
