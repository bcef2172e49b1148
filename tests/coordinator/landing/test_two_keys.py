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
            assert_as_judged(shop, "HEAD", reviewed="--reviewed" in options)


def assert_as_judged(shop, made, *, reviewed):
    asker, made = client(), git(shop, "rev-parse", made)
    events = [entry.event for entry in asker.store.entries(asker.resolve(made))]
    [landed] = [n for n, x in enumerate(events) if isinstance(x, e.Landed) and x.landing.commit == made]
    judged = [event.judgement for event in events[:landed] if isinstance(event, e.CandidateJudged)][-1]
    assert judged.tree == git(shop, "rev-parse", f"{made}^{{tree}}")
    assert judged.verdict == "verified" or (reviewed and judged.verdict != "rejected")


AMONG_SEVERAL = [
    "update ID",
    "update ID",
    "recheck ID",
    "recheck ID --check false",
    "follow ID",
    "diff ID",
    "shell ID -- git commit --allow-empty -qm sneak",
    "verify HEAD~1 --check true",
    "accept --all",
    "accept --all --yes",
    "accept ID ID --yes --reviewed",
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_same_holds_among_several_delegations_on_a_moving_branch(shop, home, seed):
    chance = random.Random(seed)
    commit(shop, {"NEWS": "News\n"})
    resolves = "sed -i.old '/^[<=>]\\{7\\}/d' NEWS; rm NEWS.old"
    attempts = [child(script="od -An -N8 -tx8 /dev/urandom >> NEWS"), child(script=resolves)]
    configure(home, {"mine": child(attempts=attempts)})
    plan = {"goal": "Add news.", "checks": ["test -e NEWS"]}
    ids = [delegate(plan).id for _ in range(2)]
    ids.append(delegate(plan, start=ids[0]).id)
    for command in [*chance.sample(AMONG_SEVERAL, 8), "accept ID ID ID --yes --reviewed"]:
        before, named = git(shop, "rev-parse", "HEAD"), iter(chance.sample(ids, 3))
        twokey(*(next(named) if word == "ID" else word for word in command.split()))
        made = git(shop, "rev-list", "--branches", f"^{before}").split()
        assert git(shop, "status", "--porcelain") == "" and "<<<" not in (shop / "NEWS").read_text()
        assert not made or "--yes" in command
        for each in made:
            assert_as_judged(shop, each, reviewed="--reviewed" in command)
    assert any(client().get(each).commit for each in ids)
