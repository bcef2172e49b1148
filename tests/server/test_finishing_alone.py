"""A calling agent gets from its tasks to one result without the user's help."""

import pytest

from support.delegations import child, client, configure, until
from support.mcp_calls import FIX, call, error
from support.repos import FIXED, QUICK_CHECK, commit, git, write
from support.shop_plans import HONEST, MISTAKEN, TOTAL

pytestmark = pytest.mark.slow
DOCS = {"name": "docs", "prompt": "Write docs.", "scope": "README.md", "checks": "grep -q New README.md"}
WRITES_DOCS = child({"README.md": "New\n"})


def brief_of(run):
    return client().get(run["delegation_id"]).meant(run["name"]).last.brief.text


def test_tasks_run_in_order_and_an_optional_failure_holds_nothing_up(shop, home):
    extra = {"name": "extra", "prompt": "Try.", "scope": "extra/", "checks": "false", "optional": True}
    later = DOCS | {"after": 1, "scope": ["README.md", "billing/"], "checks": [QUICK_CHECK, DOCS["checks"]]}
    lanes = {"task-1": HONEST, "docs": WRITES_DOCS, "extra": child({"extra/a": "1"})}
    configure(home, {"mine": child(lanes=lanes)}, attempts=1)
    assert "unknown lane 'dcos'" in error("spawn_agent", tasks=[FIX | {"after": "dcos"}, DOCS])
    answer = call("spawn_agent", tasks=[FIX, later, extra])
    assert [run["verdict"] for run in answer["runs"]] == ["verified", "verified", "rejected"]
    assert (answer["verdict"], answer["combined"]["state"]) == ("verified", "awaiting_consent")
    assert f"It changed: {TOTAL}" in brief_of(answer["runs"][1])


def test_a_batch_goes_on_without_a_run_that_is_cancelled(shop, home):
    configure(home, {"mine": child(lanes={"docs": child(script="sleep 600"), "*": HONEST})})
    runs = call("spawn_agent", tasks=[FIX, DOCS], background=True)["runs"]
    until(runs[1]["delegation_id"], lambda d: d.lane("docs").status == "working")
    assert call("cancel", run_id=runs[1]["run_id"])["status"] == "cancelled"
    whole = call("wait_for_agent", run_id=runs[1]["delegation_id"])["combined"]
    assert (whole["verdict"], whole["state"], whole["dropped"]) == ("verified", "awaiting_consent", ["docs"])


def test_a_failed_run_is_dropped_on_request_with_the_runs_that_need_it(shop, home):
    configure(home, {"mine": child(lanes={"docs": WRITES_DOCS, "*": MISTAKEN})}, attempts=1)
    callers = {"prompt": "Use it.", "scope": "billing/", "after": ["task-1"]}
    failed, _, waiting = call("spawn_agent", tasks=[FIX, DOCS, callers])["runs"]
    assert (failed["status"], waiting["status"]) == ("failed", "waiting") and "`drop`" in failed["next"]
    assert call("cancel", run_id=failed["run_id"])["combined"]["state"] == "needs_attention"
    call("cancel", run_id=failed["run_id"], drop=True)
    whole = call("wait_for_agent", run_id=failed["delegation_id"])["combined"]
    assert (whole["verdict"], whole["dropped"]) == ("verified", ["task-1", "task-3"])


def test_the_parent_can_build_on_a_run_that_needs_review(shop, home):
    doubtful = child({TOTAL: FIXED}, reply={"decision": "implemented", "files": ["other.py"]})
    configure(home, {"mine": child(lanes={"docs": WRITES_DOCS, "*": doubtful})})
    first, second = call("spawn_agent", tasks=[FIX, DOCS | {"after": "task-1"}])["runs"]
    assert (first["verdict"], second["status"]) == ("needs_review", "waiting") and "resume" in first["next"]
    answer = call("resume", run_id=first["run_id"])
    assert (answer["runs"][1]["verdict"], answer["verdict"]) == ("verified", "needs_review")


def test_a_reviewer_gets_another_runs_files_and_diff_even_if_it_was_rejected(shop, home):
    looks = child(script=f"cat {TOTAL}")
    configure(home, {"mine": child(lanes={"review": looks, "*": child({TOTAL: "WRONG = 1\n"})})}, attempts=1)
    run = call("spawn_agent", **FIX)
    review = call("spawn_agent", prompt="Why?", name="review", read_only=True, **{"from": run["run_id"]})
    assert run["verdict"] == "rejected" and "WRONG = 1" in review["output"]
    assert "+WRONG = 1" in brief_of(review) and "Its task was: Round once." in brief_of(review)
    assert "neither a commit" in error("spawn_agent", prompt="Why?", **{"from": "nothing"})


def test_results_say_how_far_the_branch_has_moved_and_diffs_hide_secrets(shop, home, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", "q7Zr81mxLp05vv")
    configure(home, {"mine": child({TOTAL: f"{FIXED}# q7Zr81mxLp05vv\n"})}, attempts=1)
    run = call("spawn_agent", **FIX)
    diff = call("get_diff", run_id=run["run_id"])["diff"]
    assert "[masked]" in diff and "q7Zr81mxLp05vv" not in diff
    configure(home, {"mine": HONEST})
    run = call("spawn_agent", **FIX)
    assert (run["behind"], run["conflicts"]) == (0, [])
    commit(shop, {TOTAL: "def total(prices):\n    return 0\n"})
    run = call("get_status", run_id=run["run_id"])
    assert (run["behind"], run["combined"]["conflicts"]) == (1, [TOTAL])


def test_verify_needs_no_agent_and_marks_the_line_that_no_test_ran(shop, home):
    write(shop, {TOTAL: f"{FIXED}\n\ndef tax(price):\n    return price * 0.2\n"})
    head, before = git(shop, "rev-parse", "HEAD"), git(shop, "status", "--porcelain")
    answer = call("verify", checks=["python -m pytest -q"])
    assert (answer["verdict"], answer["status"]) == ("verified", "completed")
    assert answer["lines"]["not_run"] == answer["combined"]["lines"]["not_run"] == [f"{TOTAL}:6"]
    assert (git(shop, "rev-parse", "HEAD"), git(shop, "status", "--porcelain")) == (head, before)
    assert "is empty" in error("verify", range="HEAD..HEAD")


def test_marked_lines_can_be_sent_back(shop, home):
    untested = child({TOTAL: f"{FIXED}\n\ndef tax(price):\n    return price * 0.2\n"})
    configure(home, {"mine": child(attempts=[untested, HONEST])})
    run = call("spawn_agent", **FIX | {"checks": ["python -m pytest -q"]})
    again = call("requeue", run_id=run["run_id"], marks=True)
    assert f"{TOTAL}:6: no test ran this line" in brief_of(again) and again["lines"]["not_run"] == []
