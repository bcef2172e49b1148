"""The router, through real delegations."""

import pytest

from support.delegations import act, child, configure, delegate, twokey
from twokey.domain.requests import Reject, Requeue, Resume

pytestmark = pytest.mark.slow

GOOD, BAD = child({"result.txt": "good\n"}), child({"result.txt": "bad\n"})


def task(kind):
    return {"goal": "Do it.", "name": kind, "tags": [kind], "checks": ["grep -q good result.txt"]}


def test_each_kind_of_work_goes_first_to_the_provider_that_can_do_it(shop, home):
    providers = {
        "web": child(lanes={"frontend": GOOD, "*": BAD}),
        "api": child(lanes={"backend": GOOD, "*": BAD}),
    }
    configure(home, providers, sandbox="off")
    right = []
    for kind, able in [("frontend", "web"), ("backend", "api")] * 20:
        d = delegate(task(kind))
        assert d.verdict == "verified"
        right.append(d.lanes[0].attempts[0].route.provider == able)
    assert sum(right[-10:]) >= 8


def test_an_overridden_run_teaches_except_while_it_is_discarded(shop, home):
    def passes():
        return [
            (each["provider"], each["passes"]) for each in twokey("router", "stats", "--json").json["routes"]
        ]

    configure(home, {"a": BAD, "b": GOOD})
    d = delegate({**task("docs"), "provider": "b"})
    assert passes() == [("b", 1)]
    act(d, Reject())
    assert passes() == [("b", 0)]
    act(d, Resume())
    assert passes() == [("b", 1)]


def test_cheap_first_attempts_are_trusted_less_where_verified_work_keeps_going_back(shop, home):
    def explained():
        return twokey("router", "explain", "--json").json

    configure(home, {"a": GOOD, "b": GOOD}, sandbox="off")
    d = delegate(task("docs"))
    before = explained()
    for _ in range(2):
        act(d, Requeue(feedback="Not yet."))
    after = explained()
    assert (before["gate_misses"], after["gate_misses"]) == (0, pytest.approx(2 / 9, abs=0.001))
    assert after["stake_usd"] > 5 * before["stake_usd"]
    assert "you sent back 2 of the last 3 verified results" in twokey("router", "explain").out
