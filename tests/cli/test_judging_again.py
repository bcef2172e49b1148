"""The commands `verify`, `recheck` and `update`, and what reports say of a moved branch."""

import pytest

from support.delegations import child, client, configure, twokey
from support.landing import TOTAL, accepted, ready, users_side
from support.repos import FIXED, QUICK_CHECK, commit, git, write
from twokey.coordinator.api.review import ReviewSession


def test_verify_needs_no_provider_and_changes_nothing(shop, home):
    git(shop, "switch", "-qc", "topic")
    commit(shop, {"NEWS": "x"})
    write(shop, {TOTAL: FIXED})
    before = users_side(shop)
    ran = twokey("verify", "--check", QUICK_CHECK, "test -e NEWS", "--tag", "python", "feature", "--json")
    assert (ran.code, ran.json["files"], users_side(shop)) == (0, ["NEWS", TOTAL], before)
    assert f"twokey review {ran.json['id']}" in twokey("show", "last").out
    assert twokey("accept", "last", "--yes").code == 1
    ran = twokey("verify", "--check", QUICK_CHECK, "--tag", "docs", "main..topic", "--json")
    assert (ran.code, ran.json["verdict"], ran.json["files"]) == (1, "rejected", ["NEWS"])
    assert twokey("verify", "main..nope", "--check", "true").code == 2


def test_recheck_takes_other_checks_and_runs_no_agent(shop, home):
    d = ready(home, checks=["false"])
    assert twokey("recheck", d.id, "--check", " ").code == 2
    ran = twokey("recheck", d.id, "--check", QUICK_CHECK, "--json")
    assert (ran.code, ran.json["verdict"], len(ran.json["lanes"][0]["attempts"])) == (0, "verified", 1)


def test_reports_name_a_conflict_and_update_has_it_resolved(shop, home):
    d = ready(home, {TOTAL: FIXED, "README.md": "# Ours\n"}, reply={"summary": "Rounded it."})
    commit(shop, {"README.md": "# Theirs\n"})
    for command in ("show", "export"):
        text = twokey(command, d.id).out
        assert "gained 1 commit" in text and "conflicts with it in README.md" in text
    assert f"Next: twokey update {d.id}" in twokey("show", d.id).out
    reply = {"summary": "Resolved the conflict.", "files": [TOTAL, "README.md"]}
    configure(home, {"mine": child({"README.md": "# Theirs and ours\n"}, reply)})
    ran = twokey("update", d.id, "--json")
    assert (ran.code, ran.json["behind"], ran.json["conflicts"]) == (0, 0, [])
    session = ReviewSession(client(), client().get(d.id))
    assert [file.path for file in session.changes(*session.resolution())] == ["README.md"]
    accepted(d)
    body = git(shop, "log", "-1", "--format=%b")
    assert "Rounded it." in body and "conflict" not in body
    assert "Moved onto" in twokey("replay", d.id).out


@pytest.mark.slow
def test_lines_that_no_test_ran_are_in_the_report_the_export_and_the_replay(shop, home):
    untested = FIXED.replace("    return", "    if prices is None:\n        return 0\n    return")
    d = ready(home, {TOTAL: untested}, checks=["python -m unittest"])
    for command in ("show", "export", "replay"):
        text = twokey(command, d.id).out
        assert "tests ran 2 of 3 changed lines" in text and f"{TOTAL}:3" in text, command
