import pytest

from support.delegations import act, child, client, configure, twokey
from support.landing import refused, users_side
from support.repos import FIXED, QUICK_CHECK, WRONG, commit, git, write
from support.shop_plans import TOTAL, paths
from twokey.coordinator.api import Query
from twokey.coordinator.report import succeeded
from twokey.domain.errors import UserError
from twokey.domain.plan import Check
from twokey.domain.requests import Recheck
from twokey.store import records


def verify(revisions=None):
    asker = client("cli")
    return asker.run(asker.propose_verify(revisions, [QUICK_CHECK]))


def test_a_branch_and_its_uncommitted_files_are_judged_with_no_provider_and_left_alone(shop, home):
    git(shop, "switch", "-qc", "fix-rounding")
    commit(shop, {TOTAL: FIXED})
    git(shop, "switch", "-q", "main")
    commit(shop, {"elsewhere.txt": "x"})
    git(shop, "switch", "-q", "fix-rounding")
    write(shop, {"untracked.txt": "x"})
    before, d = users_side(shop), verify()
    assert (succeeded(d), d.state, paths(d)) == (True, "completed", [TOTAL, "untracked.txt"])
    assert users_side(shop) == before and client().store.read(records.read) == {}
    assert refused(shop, d)


def test_on_the_default_branch_it_takes_what_has_not_been_pushed(shop, home):
    git(shop, "update-ref", "refs/remotes/origin/main", "HEAD")
    with pytest.raises(UserError, match="nothing to verify"):
        verify()
    commit(shop, {TOTAL: FIXED})
    assert paths(verify()) == [TOTAL]


def test_a_range_that_fails_is_rejected_once_and_can_be_rechecked(shop, home):
    commit(shop, {TOTAL: WRONG})
    write(shop, {TOTAL: FIXED})
    d = verify("HEAD~1..HEAD")
    assert (succeeded(d), d.verdict, len(d.lanes[0].attempts)) == (False, "rejected", 1)
    _, d = act(d, Recheck(checks=(Check(run="grep -q '+ 1' billing/total.py"),)))
    assert (d.state, d.verdict) == ("completed", "verified")


def test_an_answer_is_never_listed_as_verified(shop, home):
    configure(home, {"mine": child(reply={"summary": "It rounds each line."})})
    asked = twokey("ask", "How does it round?", "--json")
    assert (asked.code, asked.json["is_answer"]) == (0, True)
    write(shop, {TOTAL: FIXED})
    work = verify()
    assert [each.is_answer for each in client().search(Query())] == [False, True]
    assert [each.id for each in client().search(Query(verdict="verified"))] == [work.id]
