"""`run` with text, standard input, a Markdown file and a list."""

import io

import pytest

from support.delegations import child, client, configure, twokey
from support.repos import QUICK_CHECK, write
from support.shop_plans import HONEST
from twokey.cli.work import names_a_file
from twokey.coordinator.api import Query

BACKGROUND = "It drifts:\n\n```python\n>>> total([0.334] * 3)\n0.99\n```"
TEXT = f"# Round once\n\n{BACKGROUND}\n"


def typed(monkeypatch, raw):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))


@pytest.mark.parametrize("given", [TEXT, "-", "task.md"], ids=["argument", "stdin", "file"])
def test_first_line_is_the_goal_and_the_rest_reaches_the_child(shop, home, monkeypatch, given):
    configure(home, {"mine": HONEST})
    as_saved_on_windows = TEXT.replace("\n", "\r\n").encode("utf-16")
    write(shop, {"task.md": as_saved_on_windows})
    typed(monkeypatch, as_saved_on_windows)
    ran = twokey("run", given, "--check", QUICK_CHECK, "--routing", "cheapest", "--json")
    d = client().get(ran.json["id"])
    assert (ran.code, d.plan.goal, d.plan.background) == (0, "Round once", BACKGROUND)
    assert ">>> total([0.334] * 3)" in d.lanes[0].last.brief.text
    assert d.terms.routing == "cheapest"


@pytest.mark.parametrize(
    "args",
    [
        ["task.md"],
        ["plan.tml"],
        ["my task.md"],
        ["notes/todo"],
        ["https://forge.invalid/a/b/issues/1"],
        [" \n"],
        [],
        ["Round.", "--issue", "1"],
        ["Round.", "--each", "README.md"],
        ["--each", "README.md"],
        ["--each", "list.md"],
    ],
)
def test_a_missing_file_or_task_is_misuse_and_starts_nothing(shop, home, args):
    configure(home, {"mine": HONEST})
    ran = twokey("run", *args, "--check", QUICK_CHECK, "--json")
    assert (ran.code, ran.out, client().search(Query())) == (2, "", [])


@pytest.mark.parametrize(
    "goal", ["Update NEWS.md", "Typo in README.md", "docs/a.md should link to docs/b.md"]
)
def test_a_goal_may_end_in_a_files_name(shop, goal):
    assert not names_a_file(goal)


@pytest.mark.slow
def test_a_list_is_one_approval_and_one_delegation_for_each_item(shop, home, monkeypatch):
    script = 'grep -q "Add b" "$TWOKEY_BRIEF" || echo x > a'
    configure(home, {"mine": child(reply={"files": None}, script=script)}, attempts=1)
    write(shop, {"list.md": "- Add a\n  with x in it\n- [x] Add z\n- Add b\n"})
    run = ("run", "--each", "list.md", "--check", "test -e a", "--budget", "2", "--json")
    monkeypatch.setattr("twokey.cli.run.watched", lambda: True)
    typed(monkeypatch, b"n\n")
    declined = twokey(*run)
    assert (declined.code, client().search(Query())) == (1, [])
    assert "expected total: " in declined.err and "at most $4.00 for 2 tasks" in declined.err
    typed(monkeypatch, b"y\n")
    ran = twokey(*run)
    assert (ran.code, ran.err.count("[y/N]")) == (1, 1)
    assert [(each["goal"], each["verdict"]) for each in ran.json] == [
        ("Add a", "verified"),
        ("Add b", "rejected"),
    ]
