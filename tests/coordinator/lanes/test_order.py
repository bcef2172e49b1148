import json
import os
import signal

import pytest

from support.delegations import act, client, delegate, propose, twokey, until, until_exists
from support.landing import accepted, refused, trailers
from support.ordered import ORDERED, SCRIPTS, Crew, statuses, with_lane
from support.repos import commit, git
from support.shop_plans import paths
from twokey.coordinator.client import Client
from twokey.coordinator.report import report
from twokey.domain.events import LaneQueued, LaneStopped
from twokey.domain.plan import Plan
from twokey.domain.requests import Reject, Requeue, Resume, Select, Steer, Update

ALL = ["app/use.txt", "docs/api.txt", "lib/api.txt"]
ONCE_EACH = ["api.1", "callers.1", "docs.1"]


def lands_as_one_verified_commit(shop, d):
    assert (d.state, d.verdict, paths(d)) == ("awaiting_consent", "verified", ALL)
    before = git(shop, "rev-parse", "HEAD")
    accepted(d)
    assert git(shop, "rev-parse", "HEAD^", "HEAD^{tree}").split() == [before, d.candidate.judgement.tree]
    assert "Verified-by: twokey" in trailers(shop)


def test_each_lane_starts_from_those_before_it_and_is_told_what_they_did(shop, home):
    crew = Crew(home)
    d = delegate(ORDERED)
    assert [file.path for file in d.lane("docs").files] == ["docs/api.txt"]
    assert "Wrote the api." in crew.brief("docs.1") and "app/use.txt" in crew.brief("docs.1")
    lands_as_one_verified_commit(shop, d)
    assert (shop / "docs/api.txt").read_text() == "v1\nv1\n"


def test_later_lanes_are_carried_onto_a_redone_one_without_their_children(shop, home):
    crew = Crew(home)
    _, d = act(delegate(ORDERED), Requeue(lane="api", feedback="Again."))
    assert crew.runs == ["api.1", "api.2", "callers.1", "docs.1"]
    for name in ("callers", "docs"):
        lane = d.lane(name)
        assert len(lane.attempts) == 1 and lane.judgement.tree == lane.tree
        assert git(shop, "show", f"{lane.tree}:lib/api.txt") == "v2"
    lands_as_one_verified_commit(shop, d)


@pytest.mark.slow
def test_a_carried_lane_that_now_fails_goes_back_to_its_child(shop, home):
    crew = Crew(home)
    d = delegate(with_lane("callers", checks=["cmp lib/api.txt app/use.txt"]), attempts=1)
    _, d = act(d, Requeue(lane="api", feedback="Again."))
    assert crew.runs == ["api.1", "api.2", "callers.1", "callers.2", "docs.1"]
    lands_as_one_verified_commit(shop, d)
    assert (shop / "app/use.txt").read_text() == "v2\n"


@pytest.mark.slow
def test_ordered_lanes_share_a_file_and_a_conflict_goes_to_the_later_child(shop, home):
    version = "v1; grep -q '^<<<<<<<' lib/api.txt && version=v2"
    crew = Crew(home, callers=f"version={version}; echo $version used > lib/api.txt; {SCRIPTS['callers']}")
    _, d = act(delegate(with_lane("callers", scope=["lib/", "app/"])), Requeue(lane="api", feedback="Again."))
    assert "lib/api.txt" in d.lane("callers").last.conflicts and "marker" in crew.brief("callers.2")
    lands_as_one_verified_commit(shop, d)
    assert (shop / "lib/api.txt").read_text() == "v2 used\n"


def test_a_kill_in_the_middle_redoes_only_the_lane_that_ran(shop, home, tmp_path):
    crew = Crew(home, callers=f"{until_exists(tmp_path / 'go')}; {SCRIPTS['callers']}")
    delegation = Client(home, shop).start(propose(ORDERED))
    d = until(delegation, lambda _: "callers.1" in crew.runs)
    assert statuses(client().get(delegation))["docs"] == "waiting"
    os.kill(d.runner_pid, signal.SIGKILL)
    until(delegation, lambda d: d.state == "interrupted")
    (tmp_path / "go").touch()
    _, d = act(delegation, Resume())
    assert crew.runs == ["api.1", "callers.1", "callers.2", "docs.1"]
    lands_as_one_verified_commit(shop, d)


def test_nothing_is_built_on_rejected_work_until_it_is_mended(shop, home):
    crew = Crew(
        home, api=f"mkdir -p lib; echo no > lib/api.txt; [ $TWOKEY_ATTEMPT = 1 ] || {{ {SCRIPTS['api']}; }}"
    )
    d = delegate(ORDERED, attempts=1)
    assert (d.state, d.verdict, crew.runs) == ("needs_attention", "rejected", ["api.1"])
    assert [lane["waits_for"] for lane in report(d)["lanes"]] == [["callers"], ["api"], []]
    assert not act(d, Resume())[0].ok and crew.runs == ["api.1"]
    assert act(d, Steer(lane="docs", text="Keep it short."))[0].ok
    _, d = act(d, Requeue())
    assert "Keep it short." in crew.brief("docs.1")
    lands_as_one_verified_commit(shop, d)


def test_work_that_needs_review_is_built_on_only_once_the_user_resumes(shop, home):
    untrue = json.dumps({"decision": "implemented", "files": ["lib/other.txt"]})
    crew = Crew(home, api=f"{SCRIPTS['api']}; echo '{untrue}'; exit")
    d = delegate(ORDERED)
    assert (d.state, d.verdict, crew.runs) == ("needs_attention", "needs_review", ["api.1"])
    assert any(f"twokey resume {d.id}" in text for text in report(d)["uncertain"])
    _, d = act(d, Resume())
    assert (crew.runs, d.verdict, paths(d)) == (ONCE_EACH, "needs_review", ALL)


def test_a_lane_is_never_parted_from_those_that_it_needs(shop, home):
    Crew(home)
    d = delegate(ORDERED)
    assert "can't land without api" in refused(shop, d, "--lane", "callers")
    assert "can't land without api" in refused(shop, d, "--only", "app", "docs")
    assert "Drop the later lanes first" in act(d, Reject(lane="api"))[0].message
    accepted(d, "--lane", "api")
    assert git(shop, "ls-tree", "--name-only", "HEAD", "lib", "app") == "lib"
    d = until(d.id, lambda d: d.consentable)
    assert (d.verdict, paths(d)) == ("verified", ALL[:2])


@pytest.mark.slow
def test_two_lanes_side_by_side_both_reach_the_one_after_them(shop, home):
    Crew(home, callers="mkdir app; echo own > app/use.txt")
    plan = with_lane("callers", after=[], checks=["test ! -e lib/api.txt -o -s docs/api.txt"])
    plan["lanes"][0] = plan["lanes"][0] | {"after": ["api", "callers"]}
    lands_as_one_verified_commit(shop, delegate(plan))
    assert (shop / "docs/api.txt").read_text() == "v1\nown\n"


@pytest.mark.slow
def test_a_conflict_with_the_branch_in_the_first_lane_is_resolved_there(shop, home):
    crew = Crew(home)
    d = delegate(ORDERED)
    commit(shop, {"lib/api.txt": "theirs\n"})
    _, d = act(d, Update())
    assert crew.runs == ["api.1", "api.2", "callers.1", "docs.1"]
    lands_as_one_verified_commit(shop, d)


@pytest.mark.slow
def test_the_chosen_contender_is_the_one_that_later_lanes_hold(shop, home):
    crew = Crew(home, **{name: f"mkdir lib; echo v-{name} > lib/api.txt" for name in ("api.1", "api.2")})
    home.config_file.write_text(home.config_file.read_text() + 'models = ["a", "b"]\n')
    d = delegate(with_lane("api", best_of=2))
    other = next(lane.name for lane in d.named("api") if lane.name not in d.candidate.lanes)
    _, d = act(d, Select(lanes=(other, "callers", "docs")))
    assert git(shop, "show", f"{d.lane('docs').tree}:lib/api.txt") == f"v-{other}"
    assert len(crew.runs) == 4
    lands_as_one_verified_commit(shop, d)


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (["docs"], "cycle: '"),
        (["api"], "cycle: 'api' after 'api'"),
        (["doc"], "unknown lane 'doc'. Did you mean 'docs'"),
    ],
)
def test_a_cycle_or_an_unknown_name_is_refused(shop, tmp_path, after, message):
    (tmp_path / "plan.json").write_text(json.dumps(with_lane("api", after=after)))
    ran = twokey("run", tmp_path / "plan.json")
    assert ran.code == 2 and message in ran.err


def test_the_longest_chain_is_read_in_its_order():
    lanes = [{"name": f"l{n}", "after": [f"l{n - 1}"] if n else []} for n in reversed(range(256))]
    plan = Plan.model_validate({"goal": "Go.", "lanes": lanes})
    assert plan.before("l255") == tuple(f"l{n}" for n in range(255))


@pytest.mark.slow
def test_a_check_that_only_the_whole_can_pass_holds_no_lane_up(shop, home):
    Crew(home)
    lanes = [{key: value for key, value in lane.items() if key != "checks"} for lane in ORDERED["lanes"]]
    lands_as_one_verified_commit(
        shop, delegate({**ORDERED, "checks": ["test -s docs/api.txt"], "lanes": lanes})
    )


def test_nothing_starts_from_work_that_was_sent_back_and_could_not_be_redone(shop, home):
    Crew(home)
    d = delegate(ORDERED)
    events = (LaneQueued(lane="api", why="feedback"), LaneStopped(lane="api", reason="The budget is spent."))
    d = client().store.append(d.id, *events)
    assert (statuses(d)["callers"], d.state, d.verdict) == ("waiting", "needs_attention", None)
