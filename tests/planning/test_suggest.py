import pytest

from twokey.domain.plan import Plan
from twokey.planning.advice import advise
from twokey.planning.suggest import complete_path, infer_tags


@pytest.mark.parametrize(
    ("text", "scope", "tags"),
    [
        ("Fix rounding in billing/total.py. Add a test.", [], ("bugfix", "python")),
        ("Add unit tests for the parser", ["src/**/*.go"], ("tests", "go")),
        ("Add a dark mode button", ["app/page.tsx"], ("feature", "typescript", "frontend")),
        ("Fix the wording", ["docs/", "README.md"], ("docs",)),
        ("Invoices round once. Add a test.", ["a.py"], ("python",)),
        ("fix formatting", [], ("chore",)),
        ("Fix or ignore all clippy warnings", [], ("chore",)),
        ("Fix formatting of negative amounts", [], ("bugfix",)),
        ("Something else", [], ("general",)),
    ],
)
def test_tags_follow_the_main_verb_and_the_files(text, scope, tags):
    assert infer_tags(text, scope) == tags


def test_paths_complete_one_folder_at_a_time_or_by_name():
    files = [".ci/run", "README.md", "billing/total.py", "billing/tax/eu.py", "app/[id]/page.tsx"]
    assert complete_path(files, "") == ["app/", "billing/", "README.md", ".ci/"]
    assert complete_path(files, "billing/t") == ["billing/tax/", "billing/total.py"]
    assert complete_path(files, "app/[") == ["app/[id]/"]
    assert complete_path(files, "Total") == ["billing/total.py"]


API, UI = {"name": "api", "scope": "api/"}, {"name": "ui", "scope": "ui/"}


@pytest.mark.parametrize(
    ("plan", "delegate", "reason"),
    [
        ({"lanes": [API, UI]}, True, "2 independent parts"),
        ({"read_only": True}, True, "independent review"),
        ({"checks": "make test"}, True, "bounded job"),
        ({"best_of": 2}, True, "2 takes"),
        ({"goal": "Fix typos across the docs", "scope": "docs/"}, True, "no check"),
        ({"lanes": [API, {**UI, "steps": "Model it after api/client.py"}]}, True, "independent"),
        ({"goal": "Fix a typo in the README", "checks": "true"}, False, "trivial"),
        ({"lanes": [API, {**UI, "scope": "**/*.py"}]}, False, "same files"),
        ({"lanes": [API, {**UI, "steps": "Once api is done, call it."}]}, False, "needs the result of api"),
        ({"background": "Do it as we discussed.", "checks": "true"}, False, "won't have"),
        ({"background": "word " * 6000, "checks": "true"}, False, "more context"),
        ({}, False, "Nothing bounds"),
    ],
)
def test_advice_says_whether_to_delegate_and_why(plan, delegate, reason):
    advice = advise(Plan.model_validate({"goal": "Round once.", **plan}))
    assert advice.delegate is delegate
    assert reason in advice.reason
