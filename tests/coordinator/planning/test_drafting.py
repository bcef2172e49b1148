import json
import shlex
from pathlib import Path

from support.delegations import delegate, twokey
from support.planning import GOAL, LANE, PLAN, REPLIES, UNAVAILABLE
from support.repos import commit
from twokey.domain.plan import Plan
from twokey.planning.plans import load_plan

ASKS = {"questions": ["Half up, or half to even?"]}


def test_an_invalid_draft_goes_back_with_all_its_errors_and_the_valid_one_is_printed(cast):
    clashing = PLAN | {"lanes": [LANE, LANE | {"name": "other", "steps": ["Commit the changes."]}]}
    cast.play(draft=[clashing, PLAN])
    ran = twokey("plan", GOAL)
    Path("../out.toml").write_text(ran.out)
    assert (ran.code, load_plan(Path("../out.toml"))) == (0, Plan.model_validate(PLAN))
    assert "overlap" in cast.brief("draft", 2) and "orders a commit" in cast.brief("draft", 2)
    assert cast.env("draft")["TWOKEY_ROLE"] == "plan" and "python -m pytest" in cast.brief("draft")
    assert "delegating" not in ran.err and "Next: save it" in ran.err


def test_drafts_that_stay_invalid_end_in_a_message_and_no_file(cast):
    cast.play(draft={"goal": GOAL})
    ran = twokey("plan", GOAL, "-o", "../out.toml", "--attempts", "2")
    assert (ran.code, ran.out, cast.runs("draft")) == (1, "", 2)
    assert "gave no usable reply" in ran.err and not Path("../out.toml").exists()
    cast.play(draft=UNAVAILABLE)
    assert "no capacity" in twokey("plan", GOAL, "--json").json["problem"]


def test_a_question_waits_for_its_answer(cast):
    cast.play(draft=[ASKS, PLAN])
    asked = twokey("plan", GOAL, "--json")
    assert (asked.code, asked.json["waiting_for"]["items"]) == (1, ASKS["questions"])
    done = twokey("plan", GOAL, "--answer", "To even.", "-o", "../out.yaml", "--json")
    assert (done.code, done.json["id"]) == (0, asked.json["id"])
    assert "The user: To even." in cast.brief("draft", 2)
    assert load_plan(Path("../out.yaml")) == Plan.model_validate(done.json["plan"])


def test_bad_arguments_start_nothing(cast):
    cast.play()
    for arguments in (
        [],
        [" "],
        [GOAL, "-o", "../plan.json"],
        [GOAL, "-o", "no/where"],
        [GOAL, "--answer", "x"],
    ):
        assert twokey("plan", *arguments).code == 2
    assert json.loads(Path("../plan.json").read_text()) == PLAN and cast.runs("draft") == 0


def test_after_an_objection_the_planner_proposes_a_revision_as_a_diff(cast):
    objects = {"decision": "disagree", "summary": "Floats drift.", "alternatives": ["Use Decimal."]}
    revised = PLAN | {"lanes": [LANE | {"steps": ["Round the sum."]}]}
    cast.play(rounding=[objects, REPLIES["rounding"]], draft=revised)
    d = delegate(PLAN | {"lanes": [LANE | {"provider": "one"}]})
    ran = twokey("plan", "--revise", d.id, "-o", "../revised.toml")
    assert "Floats drift." in cast.brief("draft") and "Use Decimal." in cast.brief("draft")
    assert '-steps = ["Sum the unrounded prices in total()."]\n+steps = ["Round the sum."]' in ran.err
    assert load_plan(Path("../revised.toml")).lanes[0].provider == "one"
    assert twokey("requeue", d.id, "--plan", "../revised.toml").code == 0


def test_a_draft_that_misses_the_repository_goes_back_and_is_never_printed(cast):
    cast.play(
        draft=PLAN | {"checks": ["cd billing", "no-such-runner"], "lanes": [LANE | {"scope": ["src/"]}]}
    )
    ran = twokey("plan", GOAL, "--attempts", "2")
    assert (ran.code, ran.out) == (1, "")
    told = cast.brief("draft", 2)
    assert "'src/' matches no file" in told and "starts 'no-such-runner'" in told and "'cd'" not in told


def test_a_trailing_comma_loses_no_lane_and_a_cut_reply_goes_back_with_its_error(cast):
    docs = {"name": "docs", "goal": "Say so.", "steps": ["Edit README.md."], "scope": ["README.md"]}
    whole = json.dumps(PLAN | {"lanes": [LANE, docs]}, indent=2)
    replies = (whole[:-8], whole.replace('"README.md"\n', '"README.md",\n'))
    cast.play(draft=[f"printf %s {shlex.quote(reply)}" for reply in replies])
    plan = twokey("plan", GOAL, "--json").json["plan"]
    assert [lane["name"] for lane in plan["lanes"]] == ["rounding", "docs"]
    assert "is never closed" in cast.brief("draft", 2) and "at line" in cast.brief("draft", 2)


def test_the_planner_is_offered_only_checks_that_can_start(cast, shop):
    commit(shop, {"package.json": '{"scripts": {"test": "vitest"}}', "bun.lock": ""})
    cast.play()
    twokey("plan", GOAL)
    assert "python -m pytest" in cast.brief("draft") and "bun run" not in cast.brief("draft")


def test_a_reply_too_long_to_store_goes_back_and_loses_no_step_in_silence(cast, tmp_path):
    huge = PLAN | {"lanes": [LANE | {"steps": [f"Edit billing {n} " + "x" * 5000 for n in range(60)]}]}
    (tmp_path / "huge.json").write_text(json.dumps(huge))
    cast.play(draft=[f"cat {tmp_path}/huge.json", PLAN])
    assert twokey("plan", GOAL, "--json").json["plan"]["lanes"] == [LANE]
    assert "over the limit of 200,000 characters" in cast.brief("draft", 2)


def test_an_objection_with_thousands_of_nested_objects_is_never_verified(cast):
    nested = '{"a": ' * 2500 + "1" + "}" * 2500
    reply = f'{{"objections": [{nested}], "decision": "disagree"}}'
    cast.play(rounding=f"{REPLIES['rounding']}; echo {shlex.quote(reply)}")
    d = delegate(PLAN)
    assert (d.lanes[0].outcome, d.verdict) == ("objected", None)
    assert "limit of 32 levels" in d.lanes[0].claim.summary
