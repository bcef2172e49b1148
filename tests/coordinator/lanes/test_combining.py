from support.delegations import act, child, configure, delegate, twokey
from support.judging import TAP_RUNNER
from support.repos import FIXED, QUICK_CHECK, commit, git, make_repo
from support.shop_plans import HONEST, MISTAKEN, OBJECTION, PLAN, TOTAL, file_plan, outcomes, paths, writer
from twokey.domain.requests import Allow, Reject, Requeue, Select


def test_lanes_that_fail_together_are_named_and_sent_back_with_each_others_diff(shop, home):
    configure(home, {"mine": writer()})
    d = delegate(file_plan("a", "b", "c", checks=["! (test -e a/out.txt && test -e c/out.txt)"]))
    assert [lane.verdict for lane in d.lanes] == ["verified"] * 3
    assert (d.state, d.verdict, d.candidate.judgement.lanes) == ("needs_attention", "rejected", ("a", "c"))
    _, d = act(d, Requeue())
    assert [len(lane.attempts) for lane in d.lanes] == [2, 1, 2]
    assert "+++ b/c/out.txt" in d.lane("a").last.brief.text


def test_optional_lane_joins_only_when_verified(shop, home):
    configure(home, {"mine": child(lanes={"b": child({"b/other.txt": "x"}), "*": writer()})})
    plan = file_plan("a", "b", "c")
    for lane in plan["lanes"][1:]:
        lane["optional"] = True
    d = delegate(plan, attempts=1)
    assert (d.verdict, paths(d)) == ("verified", ["a/out.txt", "c/out.txt"])
    assert "b is not in the result: rejected." in twokey("show", d.id, "--json").json["uncertain"]


def test_delegation_takes_the_worst_verdict_of_its_lanes(shop, home):
    silent = child({"b/out.txt": "x"}, {"files": ["b/out.txt", "b/never.txt"]})
    configure(home, {"mine": child(lanes={"b": silent, "*": writer()})})
    d = delegate(file_plan("a", "b"))
    assert (d.state, d.verdict) == ("awaiting_consent", "needs_review")
    assert any("never.txt" in found.message for found in d.findings)


def test_dropping_an_objecting_lane_frees_the_rest(shop, home):
    configure(home, {"mine": child(lanes={"b": child(reply=OBJECTION), "*": writer()})})
    d = delegate(file_plan("a", "b"))
    assert (d.state, d.candidate) == ("needs_attention", None)
    _, d = act(d, Reject(lane="b"))
    assert (d.state, paths(d)) == ("awaiting_consent", ["a/out.txt"])


def test_lane_left_open_goes_on_from_the_new_commit(shop, home):
    late = child(attempts=[child({"b/first.txt": "x"}), writer("test -e a/out.txt || exit 0")])
    configure(home, {"mine": child(lanes={"b": late, "*": writer()})})
    d = delegate(file_plan("a", "b"), attempts=1)
    assert twokey("accept", d.id, "--lane", "a", "--yes").code == 0
    _, d = act(d, Requeue())
    assert (d.verdict, d.candidate.base) == ("verified", git(shop, "rev-parse", "HEAD"))
    assert paths(d) == ["b/first.txt", "b/out.txt"]


def test_final_check_runs_on_the_candidate_only_and_its_gap_goes_to_a_lone_lane(shop, home):
    configure(home, {"mine": child(attempts=[MISTAKEN, HONEST])})
    d = delegate({**PLAN, "checks": [{"run": QUICK_CHECK, "final": True}]})
    assert (d.verdict, len(d.lanes[0].attempts)) == ("verified", 2)
    assert d.lanes[0].judgement.runs == ()
    assert QUICK_CHECK in d.lanes[0].last.brief.follow_up


def test_allowing_a_file_runs_the_gate_again_without_the_child(shop, home):
    configure(home, {"mine": child({TOTAL: FIXED, "README.md": "New\n"})})
    d = delegate(PLAN, attempts=1)
    assert d.verdict == "rejected"
    _, d = act(d, Allow(lane="main", paths=("README.md",)))
    assert (d.verdict, outcomes(d)) == ("verified", ["verified"])


def test_another_lanes_scope_cannot_be_allowed(shop, home):
    configure(home, {"mine": writer()})
    answer, _ = act(delegate(file_plan("a", "b")), Allow(lane="a", paths=("b/out.txt",)))
    assert not answer.ok and "scope of lane 'b'" in answer.message


def test_best_of_two_lands_the_right_one_and_teaches_about_both(shop, home):
    configure(home, {"wrong": MISTAKEN, "right": HONEST})
    ran = twokey(
        "run", "Round once.", "--tag=python", "--check", QUICK_CHECK, "--best-of=2", "--attempts=1", "--json"
    )
    lanes = {lane["attempts"][0]["provider"]: lane for lane in ran.json["lanes"]}
    assert (ran.code, lanes["wrong"]["verdict"], ran.json["tree"]) == (0, "rejected", lanes["right"]["tree"])
    both = act(ran.json["id"], Select(lanes=("main.1", "main.2")))[0]
    assert (both.ok, both.misuse) == (False, True)
    assert twokey("accept", "last", "--yes").code == 0
    assert (shop / TOTAL).read_text() == FIXED
    assert "Implemented-by: wrong" not in git(shop, "log", "-1", "--format=%B")
    assert delegate(PLAN).lanes[0].attempts[0].route.provider == "right"


def test_work_that_fails_on_a_moved_branch_is_sent_back_onto_that_branch(shop, home):
    configure(home, {"mine": writer("test ! -e wanted.txt || cp wanted.txt a/")})
    d = delegate(file_plan("a", checks=["test ! -e wanted.txt || test -e a/wanted.txt"]))
    commit(shop, {"wanted.txt": "x"})
    assert twokey("accept", d.id, "--yes").code == 1
    head = commit(shop, {"later.txt": "x"})
    _, d = act(d, Requeue())
    assert (d.verdict, d.candidate.base, paths(d)) == ("verified", head, ["a/out.txt", "a/wanted.txt"])


def test_edit_inside_a_submodule_is_not_dropped_in_silence(shop, home, tmp_path):
    inner = make_repo(tmp_path / "inner", {"lib.txt": "old\n"})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(inner), "vendor")
    commit(shop, {})
    configure(home, {"mine": child({TOTAL: FIXED}, script="echo new > vendor/lib.txt")})
    d = delegate(PLAN)
    assert (d.verdict, [found.kind for found in d.findings]) == ("needs_review", ["submodule_edit"])


def test_optional_lane_that_breaks_the_whole_is_left_out(shop, home):
    configure(home, {"mine": writer()})
    plan = file_plan("a", "b", checks=[{"run": "test ! -e b/out.txt", "final": True}])
    plan["lanes"][1]["optional"] = True
    d = delegate(plan)
    assert (d.state, d.verdict, paths(d)) == ("awaiting_consent", "verified", ["a/out.txt"])
    assert "fails with the optional b. `test ! -e b/out.txt`" in d.candidate.judgement.uncertain[0]
    assert twokey("accept", d.id, "--yes", "--json").json["state"] == "committed"


def test_verified_optional_lane_stays_open_when_another_is_picked(shop, home):
    configure(home, {"mine": child(lanes={"c": child(reply=OBJECTION), "*": writer()})})
    plan = file_plan("a", "b", "c")
    for lane in plan["lanes"][1:]:
        lane["optional"] = True
    d = delegate(plan)
    assert "Still open: b" in twokey("accept", d.id, "--lane", "a", "--yes").out
    assert twokey("accept", d.id, "--yes", "--json").json["state"] == "committed"
    assert git(shop, "log", "-2", "--format=", "--name-only").split() == ["b/out.txt", "a/out.txt"]


def test_one_lanes_config_cannot_leave_out_anothers_new_test(shop, home):
    commit(
        shop, {"run.sh": TAP_RUNNER.replace("tests/*.sh", "$(cat only || ls tests/*.sh)"), "tests/old.sh": ""}
    )
    lanes = {"a": {"tests/new.sh": "test ! -e only"}, "b": {"only": "tests/old.sh"}}
    configure(home, {"mine": child(lanes={name: child(files) for name, files in lanes.items()})})
    specs = [{"name": name, "steps": ["Do it."], "scope": list(files)} for name, files in lanes.items()]
    d = delegate({"goal": "Add two things.", "checks": ["sh run.sh"], "lanes": specs})
    assert ([lane.verdict for lane in d.lanes], d.verdict) == (["verified"] * 2, "needs_review")
    assert "leaves out 1 test that it ran in a lane alone" in d.findings[0].message


def test_the_contender_that_heard_the_feedback_stays_picked(shop, home):
    longer = child(attempts=[HONEST, child({TOTAL: f"# Licence\n{FIXED}"})])
    configure(home, {"one": longer, "other": longer})
    d = delegate({**PLAN, "best_of": 2})
    (picked,) = d.candidate.lanes
    _, d = act(d, Requeue(lane=picked, feedback="Add the licence."))
    assert (d.verdict, d.candidate.lanes, d.candidate.tree) == ("verified", (picked,), d.lane(picked).tree)
