"""No sequence of commands commits without consent, or commits a tree other than the one judged."""

import random

import pytest

from support.delegations import child, client, configure, delegate, twokey
from support.repos import commit, git
from support.shop_plans import OBJECTION, file_plan, writer
from twokey.domain import events as e

OTHERS = [
    "requeue",
    "requeue --lane a",
    "requeue --fresh --lane b",
    "reject",
    "reject --lane b",
    "resume",
    "cancel",
    "steer -m Go",
    "accept",
    "show",
    "move",
]
CONSENTS = [
    "accept --yes",
    "accept --yes --reviewed",
    "accept --yes --lane a",
    "accept --yes --only a/out.txt --reviewed",
    "accept --yes --tree 0000000",
]
CHILDREN = [
    writer(),
    writer(),
    writer(),
    child({"stray.txt": "x"}),
    child({"a/out.txt": "x"}, OBJECTION),
    writer("git add -A; git commit -qm sneak"),
]


@pytest.mark.parametrize("seed", range(8))
def test_only_consent_commits_and_only_a_judged_tree(shop, home, seed):
    chance = random.Random(seed)
    configure(
        home, {"mine": child(lanes={name: child(attempts=chance.choices(CHILDREN, k=3)) for name in "ab"})}
    )
    delegation = delegate(file_plan("a", "b"), attempts=1).id
    assert git(shop, "rev-list", "--count", "--branches") == "1"
    for step, command in enumerate(chance.choices(OTHERS + CONSENTS, k=7) + CONSENTS[:1]):
        if command == "move":
            commit(shop, {f"user-{step}.txt": "x"})
            continue
        before = git(shop, "rev-parse", "HEAD")
        name, *options = command.split()
        code = twokey(name, delegation, *options).code
        assert git(shop, "status", "--porcelain") == ""
        if git(shop, "rev-parse", "HEAD") != before:
            assert (command in CONSENTS[:-1], code, git(shop, "rev-parse", "HEAD^")) == (True, 0, before)
            events = [entry.event for entry in client().store.entries(delegation)]
            landed = max(n for n, event in enumerate(events) if isinstance(event, e.Landed))
            judged = [event.judgement for event in events[:landed] if isinstance(event, e.CandidateJudged)][
                -1
            ]
            assert judged.tree == git(shop, "rev-parse", "HEAD^{tree}")
            assert judged.verdict == "verified" or ("--reviewed" in options and judged.verdict != "rejected")
