from support.delegations import child, configure, delegate, twokey
from support.repos import FIXED, QUICK_CHECK


def test_recurring_gap_becomes_a_rule_that_later_briefs_carry_once_adopted(shop, home):
    configure(home, providers={"mine": child(files={"billing/total.py": FIXED, "stray": "x"})}, attempts=1)
    plan = {"goal": "Round once.", "scope": ["billing/"], "checks": [QUICK_CHECK]}

    def brief():
        return delegate(plan).lanes[0].last.brief.text

    assert "No rules yet" in twokey("rules").out
    briefs = [brief() for _ in range(3)]
    [rule] = twokey("rules", "--json").json
    assert (rule["status"], rule["delegations"]) == ("proposed", 3)
    assert twokey("rules", "adopt", rule["id"]).code == 0
    assert rule["text"] in brief() and rule["text"] not in briefs[-1]
    assert twokey("rules", "dismiss", rule["id"], "--json").json["status"] == "dismissed"
    assert twokey("rules", "adopt", "nothing").code == 2
