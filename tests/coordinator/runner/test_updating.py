import pytest

from support.delegations import act, child, client, configure, delegate, propose
from support.landing import accept, accepted, refused, trailers
from support.repos import commit, git
from support.shop_plans import file_plan, outcomes, paths, writer
from twokey.coordinator.report import report
from twokey.domain.errors import UserError
from twokey.domain.requests import Amend, Follow, Reject, Requeue, Update
from twokey.workspace.trees import write_files

PLAN = {"goal": "Note the change.", "tags": ["chore"], "checks": ["test ! -e broken"]}
ADDS = child({"README.md": "# Shop\nours\n", "new.txt": "new\n"}, {"summary": "Noted ours."})
RESOLVES = child(script="sed -i '/^[<=>]\\{7\\}/d' README.md", reply={"files": ["README.md"]})
THEIRS = {"README.md": "# Shop\ntheirs\n"}


def drift(d):
    shown = report(client().get(d.id))
    return shown["behind"], shown["conflicts"]


def test_a_clean_merge_is_judged_again_with_no_child(shop, home):
    configure(home, {"mine": ADDS})
    d = delegate(PLAN)
    assert drift(d) == (0, []) and "up to date" in act(d, Update())[0].message
    commit(shop, {"a.txt": "a"})
    tip = commit(shop, {"b.txt": "b"})
    assert drift(d) == (2, [])
    _, d = act(d, Update())
    assert (d.verdict, d.candidate.base, outcomes(d), drift(d)) == ("verified", tip, ["verified"], (0, []))
    commit(shop, {"broken": ""})
    _, d = act(d, Update())
    assert (d.verdict, len(d.lanes[0].attempts)) == ("rejected", 1)


def test_a_conflict_goes_back_with_markers_and_both_sides_intent(shop, home):
    configure(home, {"mine": child(attempts=[ADDS, RESOLVES])})
    d = delegate(PLAN, attempts=1)
    commit(shop, THEIRS, "Note theirs\n\nCustomers asked for it.")
    assert drift(d) == (1, ["README.md"])
    _, d = act(d, Update())
    lane = d.lanes[0]
    assert (d.verdict, drift(d), paths(d)) == ("verified", (0, []), ["README.md", "new.txt"])
    assert all(
        text in lane.last.brief.text for text in ("Customers asked for it.", "Noted ours.", "README.md")
    )
    marked, resolved = lane.resolution
    assert git(shop, "diff", "--name-only", marked, resolved) == "README.md"
    accepted(d)
    assert (shop / "README.md").read_text() == "# Shop\ntheirs\nours\n"


def test_leftover_markers_are_never_verified(shop, home):
    configure(home, {"mine": child(attempts=[ADDS, child(reply={"files": None})])})
    d = delegate(PLAN, attempts=1)
    commit(shop, THEIRS)
    assert act(d, Update())[1].verdict == "rejected"


def test_the_users_patch_survives_a_conflict(shop, home):
    configure(home, {"mine": child(attempts=[ADDS, RESOLVES])})
    d = delegate({**PLAN, "scope": ["README.md", "new.txt"]})
    patched = write_files(client().repo, d.candidate.tree, {"mine.txt": b"mine\n"})
    act(d, Amend(tree=patched, of=d.candidate.tree, how="patch"))
    commit(shop, THEIRS)
    accepted(act(d, Update())[1])
    assert (shop / "mine.txt").exists() and "Patched-by-parent: mine.txt" in trailers(shop)


def test_only_the_lane_that_conflicts_goes_back(shop, home):
    configure(home, {"mine": writer()})
    d = delegate(file_plan("a", "b"))
    commit(shop, {"b/out.txt": "theirs\n"})
    _, d = act(d, Update())
    assert (d.verdict, [len(lane.attempts) for lane in d.lanes]) == ("verified", [1, 2])


def test_a_child_that_is_sent_back_hears_which_hunks_were_left_out(shop, home):
    configure(home, {"mine": ADDS})
    d = delegate(PLAN)
    part = write_files(client().repo, d.candidate.tree, {"new.txt": None})
    act(d, Amend(tree=part, of=d.candidate.tree, how="subset"))
    brief = act(d, Requeue(feedback="Shorter."))[1].lanes[0].last.brief.text
    assert "left these hunks out" in brief and "+new" in brief


def stacked(home):
    configure(home, {"mine": ADDS})
    below = delegate(PLAN)
    configure(home, {"mine": child(script="cp new.txt copy.txt", reply={"files": None})})
    return below, delegate(PLAN, start=below.id[:6])


@pytest.mark.parametrize("moved", [False, True])
def test_a_stacked_delegation_lands_only_after_the_one_below(shop, home, moved):
    below, above = stacked(home)
    assert (above.verdict, paths(above)) == ("verified", ["copy.txt"])
    for options in ((), ("--branch", "side"), ("--apply",)):
        assert below.id in refused(shop, above, *options)
    if moved:
        commit(shop, {"a.txt": "a"})
    accepted(below)
    accepted(above)
    assert git(shop, "diff", "--name-only", "HEAD^") == "copy.txt"
    assert "twokey snapshot" not in git(shop, "log", "--branches", "--format=%s")
    assert propose(PLAN, start=below.id).base == git(shop, "rev-parse", "HEAD^")


def test_update_follows_the_delegation_below_while_that_is_open(shop, home):
    below, above = stacked(home)
    configure(home, {"mine": child({"later.txt": "x"}, {"files": None})})
    act(below, Requeue(feedback="More."))
    _, above = act(above, Update())
    assert "later.txt" in git(shop, "ls-tree", above.candidate.tree) and accept(above).code == 1
    act(below, Reject())
    accepted(act(above, Update())[1])
    assert git(shop, "diff", "--name-only", "HEAD^") == "copy.txt"


def test_a_git_ref_wins_over_an_id_and_rejected_work_is_no_start(shop, home):
    configure(home, {"mine": child({"broken": ""})})
    d = delegate(PLAN, attempts=1)
    with pytest.raises(UserError, match="was rejected"):
        propose(PLAN, start=d.id)
    git(shop, "branch", d.id)
    assert propose(PLAN, start=d.id).stacked_on is None


@pytest.mark.parametrize("lanes", [("a",), ("a", "b")])
def test_a_follow_up_is_a_new_commit_on_the_branch_that_it_landed_on(shop, home, lanes):
    configure(home, {"mine": writer()})
    d = delegate(file_plan(*lanes))
    accepted(d, "--branch", "side")
    for round in ("one", "two"):
        configure(home, {"mine": child({f"a/{round}.txt": "x"})})
        before = git(shop, "rev-parse", "side")
        _, d = act(d, Follow(feedback="> lint failed"))
        assert (d.verdict, paths(d)) == ("verified", [f"a/{round}.txt"])
        assert "> lint failed" in d.lane(d.candidate.lanes[0]).last.brief.text
        assert git(shop, "rev-parse", "side") == before
        assert accepted(d)["state"] == "committed" and git(shop, "rev-parse", "side^") == before
    assert len(client().propose_rerun(d.id).plan.lanes) == len(lanes)


def test_work_that_the_old_base_failed_is_judged_again_on_the_new_one(shop, home):
    configure(home, {"mine": ADDS})
    commit(shop, {"broken": ""})
    d = delegate(PLAN, attempts=1)
    commit(shop, {"a.txt": "a"})
    assert act(d, Update())[1].verdict == "rejected"
    commit(shop, {"broken": None})
    _, d = act(d, Update())
    assert (d.verdict, len(d.lanes[0].attempts)) == ("verified", 1)


def test_a_secret_in_the_other_sides_commit_message_does_not_reach_the_child(shop, home, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "swordfish-4417-marlin")
    configure(
        home,
        {"mine": child(attempts=[ADDS, child(script='cp "$TWOKEY_BRIEF" README.md', reply={"files": None})])},
    )
    d = delegate(PLAN, attempts=1)
    commit(shop, THEIRS, "Deploy with swordfish-4417-marlin")
    brief = git(shop, "show", f"{act(d, Update())[1].lanes[0].tree}:README.md")
    assert "Deploy with" in brief and "swordfish" not in brief
