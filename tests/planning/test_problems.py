import pytest

from twokey.domain import scope
from twokey.domain.plan import Plan
from twokey.planning.plans import load_plan, plan_to_toml
from twokey.planning.problems import scope_problems, wording_problems


def problems(step):
    return wording_problems(Plan.model_validate({"goal": "Do it.", "steps": [step]}))


def code(lines, indent=""):
    return "".join(f"{indent}x{n} = {n}\n" for n in range(lines))


@pytest.mark.parametrize(
    "step",
    [
        "Commit the changes.",
        "Fix total() and commit.",
        "Run the tests, then push to origin.",
        "Run `git commit -am fix`.",
        "pytest && git push",
        "When done, commit your work with a clear message",
        "Finally make a commit.",
        "Commit and push",
        "Don't touch the README; push the branch.",
        "Apply:\ndiff --git a/x b/x\n",
        "Apply:\n--- a/x.py\n+++ b/x.py\n",
        "@@ -1,2 +1,2 @@\n-a\n+b",
        f"Write:\n```python\n{code(11)}```",
        f"Write:\n~~~\n{code(11)}",
        f"Write:\n\n{code(11, '    ')}",
    ],
)
def test_step_with_a_patch_long_code_or_a_commit_is_refused(step):
    assert problems(step)[0].startswith("Step 1 ")


@pytest.mark.parametrize(
    "step",
    [
        "Do not commit or push.",
        "Never commit and push.",
        "Make commit() return the id.",
        "Push each item onto the stack.",
        "Open a transaction, insert the rows and commit.",
        "Push notifications should retry.",
        "Commit messages in the log view are cut short.",
        "Document how `git push` sets off the deploy.",
        "Revert what commit 1a2b3c did to total().",
        f"Like this:\n```\n{code(10)}```",
        "Handle:\n" + code(12, "    - "),
    ],
)
def test_step_that_only_mentions_them_is_fine(step):
    assert problems(step) == []


def test_written_plan_reads_back_the_same(tmp_path):
    lane = {"name": "a b", "scope": "app/[id]/", "fast": False, "fallbacks": {"provider": "x"}, "checks": []}
    checks = ["pytest", {"run": "e2e", "final": True, "timeout_s": 9}]
    plan = Plan.model_validate(
        {
            "goal": 'Say "hi"\x1b',
            "background": "One\n\\two",
            "checks": checks,
            "lanes": [lane, {"read_only": True}],
        }
    )
    (tmp_path / "plan.toml").write_text(plan_to_toml(plan))
    assert load_plan(tmp_path / "plan.toml") == plan


def test_background_may_hold_a_traceback_a_patch_and_long_code():
    background = f"diff --git a/x b/x\n```\n{code(40)}```\nThen git push."
    assert wording_problems(Plan.model_validate({"goal": "Mend it.", "background": background})) == []


def test_only_lanes_that_can_run_at_once_need_scopes_apart():
    def found(*lanes):
        return list(scope_problems(Plan.model_validate({"goal": "Go.", "lanes": lanes})))

    api, callers = {"name": "api", "scope": "src/"}, {"name": "callers", "scope": "src/", "after": "api"}
    assert found(api, callers, {"name": "docs", "after": "callers"}) == []
    assert "'callers' and 'docs' overlap" in found(api, callers, callers | {"name": "docs"})[0]


def test_lanes_of_listed_files_are_compared_by_name_and_not_pair_by_pair(monkeypatch):
    compared, meet = [], scope._meet
    monkeypatch.setattr(scope, "_meet", lambda *given: compared.append(1) or meet(*given))
    lanes = [{"name": f"l{n}", "scope": [f"src/l{n}_{m}.py" for m in range(500)]} for n in range(4)]
    lanes[3]["scope"].append("src/l2_499.py")
    assert len(list(scope_problems(Plan.model_validate({"goal": "Go.", "lanes": lanes})))) == 1
    assert len(compared) < 2000
