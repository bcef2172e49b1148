"""A model's plan, held against the repository."""

import pytest

from support.planning import GOAL, LANE, PLAN
from support.repos import SHOP
from twokey.domain.plan import Plan
from twokey.planning.stages.grounding import ungrounded


def problems(users=None, check="pytest", **lane):
    plan = Plan.model_validate(PLAN | {"checks": [check], "lanes": [LANE | lane]})
    users = Plan.model_validate({"goal": GOAL, **(users or {})})
    return " ".join(ungrounded(plan, users, list(SHOP), lambda program: program in ("pytest", "echo")))


@pytest.mark.parametrize(
    ("draft", "said"),
    [
        ({"scope": ["total.py"]}, "but there is billing/total.py"),
        ({"scope": ["src/billing/", "tests/"]}, "but there is billing/__init__.py"),
        ({"scope": ["the invoice code"]}, "matches no file"),
        ({"scope": ["**/*.java"]}, "matches no file"),
        ({"scope": ["billing/", "path/to/file.py"]}, "placeholder"),
        ({"steps": ["<first step>"]}, "placeholder"),
        ({"steps": ["Steps say what to change."]}, "copies these instructions"),
        ({"steps": ["Fix billing/total.py."], "scope": ["README.md"]}, "name billing/total.py, but nothing"),
        ({"check": "Totals are right"}, "starts 'Totals'"),
        ({"check": "CI=1 ./run-tests.sh"}, "starts './run-tests.sh'"),
        ({"check": "pytest (all of them)"}, "not a valid shell command"),
        ({"check": "echo 'it works'"}, "passes whatever"),
    ],
)
def test_a_draft_that_misses_the_repository_is_told_how(draft, said):
    assert said in problems(**draft)


@pytest.mark.parametrize(
    "draft",
    [
        {"scope": ["billing/", "tests/test_refunds.py"]},
        {"scope": ["reports/"], "steps": ["Add a reports package that calls billing/total.py."]},
        {"scope": ["tax/__init__.py"], "steps": ["Create `tax/__init__.py`."]},
        {"scope": ["billing/"], "steps": ["Change billing until tests/test_total.py passes."]},
        {"scope": [], "steps": ["Fix billing/total.py."]},
        {"check": "(cd billing && pytest)"},
        {"check": "CI=1 ./billing/check.sh"},
        {"check": "echo 1 | pytest"},
        {"check": "mine", "scope": ["new/"], "users": {"checks": ["mine"], "scope": ["new/"]}},
    ],
)
def test_new_files_and_the_users_own_words_are_not_doubted(draft):
    assert problems(**draft) == ""
