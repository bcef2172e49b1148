"""Plans from text, and backlogs from lists."""

import pytest

from twokey.domain.errors import UserError
from twokey.planning.backlog import is_list, read_backlog
from twokey.planning.problems import wording_problems
from twokey.planning.text_plans import plan_from_text, read_plan_file

REPRO = "```python\n# not a heading\n" + "x = 1\n" * 20 + "```\n\n---\n\ngit commit fails too."


@pytest.mark.parametrize(
    "start",
    [
        "Fix C#\n",
        "\n\n  Fix C#  \n\n",
        "# Fix C#\n",
        "### Fix C# ###\n\n",
        "Fix C#\n======\n",
        "Fix C#\n---\n",
        "\ufeff---\n---\n# Fix C#\r\n",
    ],
)
def test_first_line_or_heading_is_the_goal_and_code_is_welcome_below_it(start):
    plan = plan_from_text(start + REPRO)
    assert (plan.goal, plan.background) == ("Fix C#", REPRO)
    assert wording_problems(plan) == []


@pytest.mark.parametrize(
    ("text", "goal", "background"),
    [
        ("#12 crashes\n    indented\n", "#12 crashes", "    indented"),
        ("<!-- template -->\n# Go\nMore", "Go", "<!-- template -->\n\nMore"),
        ("Goal: faster\nError: none", "Goal: faster", "Error: none"),
        ("---\nGoal: Go\nbackground: First\n---\n# Notes", "Go", "First\n\n# Notes"),
        ("```markdown\n# Go\nMore\n```", "Go", "More"),
        ('# Drafted\ngoal = "Go"\nbackground = "More"', "Go", "More"),
        ('```json\n{"goal": "Go"}\n```', "Go", ""),
        ("goal: Go\nbackground: More", "Go", "More"),
    ],
)
def test_nothing_of_the_text_is_lost(text, goal, background):
    plan = plan_from_text(text)
    assert (plan.goal, plan.background) == (goal, background)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_front_matter_holds_the_other_keys(tmp_path, encoding):
    text = "--- \nChecks: pytest\nscope: [src/]\n--- \n# Arrondir à la fin\n\nWhy.\n"
    (tmp_path / "task.MD").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    plan = read_plan_file(tmp_path / "task.MD")
    assert (plan.goal, plan.background) == ("Arrondir à la fin", "Why.")
    assert (plan.checks[0].run, plan.lanes[0].scope) == ("pytest", ("src/",))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" \n", "no goal"),
        ("---\nchecks: a\n---\n", "no goal"),
        ("---\nchecks: a\n# Go", "never closes"),
        ("---\nchekcs: a\n---\nGo", "Did you mean 'checks'"),
        ("\n---\nchecks:\n  - ! grep a b\n---\nGo", "line 4"),
        ("```\nTraceback\n```", "starts with a code block"),
        ('goal = "Go"\nchecks = [', "not valid TOML"),
        ("Go\n" + "x" * 1_000_000, "limit of 1 MB"),
    ],
    ids=range(8),
)
def test_text_that_gives_no_plan_is_refused_with_the_cause(text, words):
    with pytest.raises(UserError, match=words):
        plan_from_text(text)


LIST = """---
checks: pytest
---
# Backlog
Keep the API.

## Bugs
- [ ] Fix rounding
  - in total()

  ```
  - not an item
  ```
- [x] Done already
* Fix tax
```
Traceback
```

## Docs
British spelling.

1. Write the tax page
2)
"""


def test_each_top_level_item_is_a_plan_with_the_prose_of_its_own_sections():
    backlog = read_backlog(LIST)
    assert [(plan.goal, plan.background) for plan in backlog.plans] == [
        ("Fix rounding", "- in total()\n\n```\n- not an item\n```\n\nKeep the API."),
        ("Fix tax", "```\nTraceback\n```\n\nKeep the API."),
        ("Write the tax page", "Keep the API.\n\nBritish spelling."),
    ]
    assert backlog.ticked == 1
    assert {plan.checks[0].run for plan in backlog.plans} == {"pytest"}


@pytest.mark.parametrize(
    "text", ["- a\n- b", "    - a\r\n    - b\r\n", "• a\n• b", "9. a\n\n10. b", "-\ta\n-\tb"]
)
def test_list_is_read_however_it_was_pasted(text):
    assert is_list(text)
    assert [plan.goal for plan in read_backlog(text).plans] == ["a", "b"]


@pytest.mark.parametrize(
    "text", ["Fix it\n- a\n- b", "# Fix it\n- a\n- b", "- a\n  - b", "-1 is wrong\n- b", ""]
)
def test_one_goal_with_bullets_is_not_taken_for_a_backlog(text):
    assert not is_list(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- a\n" * 101, "101 items, over the limit of 100"),
        ("- a\n" * 200_000, "limit of 100"),
        ("- " * 50 + "a\n- b", "limit of 32"),
        ("a\nb", "no Markdown list"),
        ("- [x] a", "ticked"),
        ("---\ngoal: a\n---\n- b", "can't share 'goal'"),
    ],
    ids=range(6),
)
def test_list_that_gives_no_backlog_is_refused_with_the_cause(text, words):
    with pytest.raises(UserError, match=words):
        read_backlog(text)


def test_a_hundred_items_are_allowed():
    assert len(read_backlog("- a\n" * 100).plans) == 100


def test_yaml_is_a_plan_wherever_its_goal_stands():
    plan = plan_from_text('# Mine\nchecks: ["make"]\ngoal: Add x\n')
    assert (plan.goal, plan.checks[0].run) == ("Add x", "make")
    assert plan_from_text("Bug: it crashes\ngoal: none\nsteps: many").goal == "Bug: it crashes"


def test_a_broken_yaml_plan_in_text_is_refused_and_never_taken_for_a_goal():
    with pytest.raises(UserError, match="Put it in quotes"):
        plan_from_text("goal: Add x\nchecks:\n  - ! grep -q TODO notes.txt\n")


def test_no_break_spaces_and_colour_codes_lose_no_item():
    clean = "- Round once\n  Totals drift.\n- [ ] Add tax\n- [x] Done\n"
    pasted = clean.replace(" ", "\u00a0").replace("Totals\u00a0", "Totals ")
    assert read_backlog(pasted) == read_backlog(f"\x1b[32m{clean}\x1b[0m") == read_backlog(clean)
