"""Whatever is done to stacked and ordered work, only consent commits, and only a tree that was verified."""

import random

import pytest

from support.delegations import act, child, client, configure, delegate, twokey
from support.repos import commit, git
from support.shop_plans import file_plan, writer
from twokey.domain import events as e
from twokey.domain.requests import Follow

OTHERS = [
    "update ID",
    "update ID",
    "recheck ID",
    "recheck ID --check true",
    "recheck ID --check false",
    "requeue ID",
    "resume ID",
    "accept --all",
    "accept ID OTHER",
    "shell ID -- touch stray.txt",
    "verify HEAD~1..HEAD --check true",
    "follow",
    "move",
    "clash",
]
CONSENTS = ["accept ID --yes", "accept ID --yes --lane b", "accept --all --yes", "accept ID OTHER --yes"]
CHILDREN = [writer(), writer(), writer(), child({"stray.txt": "x"}), child(reply={"files": None})]


def commits(shop):
    return set(git(shop, "rev-list", "--branches").split())


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_only_consent_commits_and_only_a_verified_tree(shop, home, seed):
    chance = random.Random(seed)
    lanes = {name: child(attempts=[writer(), *chance.choices(CHILDREN, k=3)]) for name in "abc"}
    configure(home, {"mine": child(lanes=lanes)})
    commit(shop, {"second.txt": "x"})
    plan = file_plan("a", "b")
    plan["lanes"][1]["after"] = ["a"]
    ids = [delegate(plan, attempts=1).id]
    ids.append(delegate(file_plan("c"), attempts=1, start=ids[0]).id)
    for step, command in enumerate(chance.choices(OTHERS + CONSENTS, k=8) + CONSENTS[2:3]):
        if command in ("move", "clash"):
            commit(
                shop, {f"{chance.choice('abc')}/out.txt" if command == "clash" else "user.txt": f"{step}\n"}
            )
            continue
        before, names = commits(shop), dict(zip(("ID", "OTHER"), chance.sample(ids, 2), strict=True))
        if command == "follow":
            act(names["ID"], Follow(feedback="CI failed."))
        else:
            twokey(*(names.get(word, word) for word in command.split()))
        assert client().wait(ids, 120) and git(shop, "status", "--porcelain") == ""
        made = commits(shop) - before
        assert not made or command in CONSENTS
        assert {git(shop, "rev-parse", f"{each}^{{tree}}") for each in made} <= verified_when_landed(ids)


def verified_when_landed(ids):
    trees = set()
    for delegation in ids:
        judged = None
        for event in (entry.event for entry in client().store.entries(delegation)):
            if isinstance(event, e.CandidateJudged):
                judged = event.judgement
            elif isinstance(event, e.Landed) and judged.verdict == "verified":
                trees |= {judged.tree} & {event.landing.tree}
    return trees
