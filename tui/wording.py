"""The coordinator's answers name commands and flags. On a screen, they name the key instead."""

import re

_ID = "[0-9a-f]+"
_PHRASES = {
    rf"Look at it with `twokey review {_ID}`": "Go back and read it again",
    rf"Wait with `twokey wait {_ID}`": "Wait for that",
    rf"See `twokey show {_ID}`": "Open it from the board",
    rf"`twokey show {_ID}` says": "Its stages say",
    rf"or `twokey rerun {_ID}`": "or rerun it with r in history",
    rf"`twokey rerun {_ID}`": "r in history",
    rf"`twokey resume {_ID}`": "r on the board",
    rf"`twokey requeue {_ID}(?: -m TEXT)?`": "r in the review",
    rf"`twokey reject {_ID}`": "d on the board",
    rf"then `twokey update {_ID}`": "then update it with B",
    r"resolve that; --branch NAME": "resolve that; b at consent",
    rf"`twokey update {_ID}`": "B",
    rf"`twokey recheck {_ID}`": "C",
    rf"`twokey cancel {_ID}`": "x on the board",
    rf"`twokey steer {_ID} -m TEXT`": "s on the board",
    rf" `twokey wait {_ID}` waits for it\.": "",
    rf"with `twokey accept {_ID} --branch NAME`": "on another: a in the review, then b",
    r"Name a lane with --lane": "Choose a lane with ← and →",
    rf"`twokey undo {_ID}`": "u in the review",
    rf"`twokey diff {_ID} --lane [^`]+` prints": "That lane's page of the review shows",
    r"Run `twokey agents` to add": "Go back to the board and press A to add",
    r"with `twokey agents`": "with A on the board",
    r"Or run `twokey router unpin[^`]*`": "Or unpin it: R on the board, then u",
    r"Give a larger one with --budget": "Press r on the board to give a larger one",
    r"Name one with --lane": "Choose one with ← and →",
    r"Say which lane, with --lane": "Choose the lane with ← and →",
    r"(?<=Take what is ready )with(?: --lane [\w.-]*[\w-])+": "with L in the review",
    r"with --lane NAME": "with L in the review",
    r"with --override REASON": "by giving a reason",
    r"accept with --reviewed": "tick the box with r",
    r"--apply makes no commit, so it can't go with --branch, --push or --pr": (
        "Writing the files makes no commit, so there is nothing to push"
    ),
    r"use --apply or --branch NAME": "only write the files (w), or name a new branch (b)",
    r"Use --apply,": "Only write the files (w),",
    r"Use --branch NAME, or --push": "Name one (b), or only push (p)",
    r"Use --branch NAME to": "Name a new branch (b) to",
    r"or --branch (\S+) to carry": r"or name \1 to carry",
    r" with --branch NAME": " (b)",
    r"or use --push alone": "or only push (p)",
    r"Pick files with --only": "Pick files with space",
    r" \(checks = \[\.\.\.\] or --check CMD\)": " under Checks",
    r"\(checks = \[\] or --no-check\)": "(c at approval)",
}


def in_keys(message: str) -> str:
    """Only whole phrases of twokey's own are replaced, so what a message quotes stays as it is."""
    if "--" in message or "`twokey " in message:
        for phrase, words in _PHRASES.items():
            message = re.sub(phrase, words, message)
    return message
