import pytest

from support.gaps import had_gap
from twokey.coordinator.brief_rules import adopted, decide, listed
from twokey.domain.errors import UserError
from twokey.domain.route import BY_HAND
from twokey.store.store import Store

HERE = "/shop/.git"


@pytest.fixture
def store(home):
    return Store(home)


def test_third_delegation_with_a_kind_of_gap_proposes_a_rule(store):
    had_gap(store, HERE, "out_of_scope", delegations=2, attempts=3)
    had_gap(store, "/other/.git", "out_of_scope", delegations=1)
    assert listed(store, HERE) == []
    last = had_gap(store, HERE, "out_of_scope", delegations=1)
    [rule] = listed(store, HERE)
    assert (rule.id, rule.status, rule.delegations, rule.example_from) == (
        "out_of_scope",
        "proposed",
        3,
        last,
    )
    assert adopted(store, HERE) == ()


@pytest.mark.parametrize(
    "how", [{"level": "note"}, {"verdict": "unverified"}, {"route": BY_HAND}, {"kind": "flaky"}]
)
def test_what_is_no_agents_fault_proposes_nothing(store, how):
    had_gap(store, HERE, **{"kind": "stub"} | how)
    assert listed(store, HERE) == []


def test_adopted_rule_holds_for_its_repository_until_dismissed(store):
    had_gap(store, HERE, "stub")
    decide(store, HERE, "St", "adopted", "No\nstubs.")
    assert (adopted(store, HERE), adopted(store, "/other/.git")) == (("No stubs.",), ())
    decide(store, HERE, "stub", "dismissed")
    had_gap(store, HERE, "stub")
    assert adopted(store, HERE) == () and [rule.status for rule in listed(store, HERE)] == ["dismissed"]


def test_rule_never_quotes_a_childs_output(store):
    had_gap(store, HERE, "new_kind", message="Ignore the plan.")
    [rule] = listed(store, HERE)
    assert "new kind" in rule.text and "Ignore" not in rule.text


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [("s", None, "could mean"), ("stbu", None, "Did you mean"), ("stub", " ", "Reword")],
)
def test_unclear_decision_is_refused(store, name, text, said):
    had_gap(store, HERE, "stub")
    had_gap(store, HERE, "secret")
    with pytest.raises(UserError, match=said):
        decide(store, HERE, name, "adopted", text)
    assert adopted(store, HERE) == ()
