import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.builtin import Agent, provider_at
from support.model_server import ModelServer, Say
from support.repos import BUGGY, FIXED, git, write
from twokey.agents.builtin.blocks import blocks, show
from twokey.domain.brief import CLAUSE

TOTAL = "billing/total.py"
FENCED = "Use:\n```\ntotal([1])\n```\nThat is all.\n"


def play(folder, *steps, scope=("billing/",), context=8192, short="Round once.", **brief):
    with ModelServer(*steps) as server:
        agent = Agent(folder, provider_at(server.url, edit_format="whole-file", context_tokens=context))
        return agent.run(text="The long brief.", short=short, scope=scope, **brief), server.requests


@pytest.mark.parametrize(
    "answer",
    [
        f"{TOTAL}\n```python\n{FIXED}```",
        f"Here is `{TOTAL}` again:\n\n```\n{FIXED}```\nThat should do.",
        f"### **File: {TOTAL}**\r\n````py\r\n{FIXED}````",
        f"```python\n# {TOTAL}\n{FIXED}```",
        f"```{TOTAL}\n{FIXED}```",
        f"Before:\n```python\n{BUGGY}```\nAfter:\n```python\n{FIXED}```\nUse:\n```python\nprint(total([1]))\n```",
    ],
)
def test_a_file_is_taken_however_the_model_labels_it(shop, answer):
    reply, _ = play(shop, answer)
    assert (shop / TOTAL).read_text() == FIXED
    assert git(shop, "status", "--porcelain") == f" M {TOTAL}"
    assert reply.data["decision"] == "implemented"


def test_the_model_gets_the_short_brief_the_clause_and_the_files_in_scope(shop):
    _, (request,) = play(shop, show(TOTAL, FIXED))
    assert all(part in request.text for part in ("Round once.", CLAUSE, BUGGY))
    assert "long brief" not in request.text and "unittest" not in request.text and not request.tools


def test_new_files_are_written_only_inside_the_scope(shop, tmp_path):
    play(shop, "\n".join(show(path, "RATE = 2\n") for path in ("billing/tax.py", "notes.py", "../out.py")))
    assert git(shop, "status", "--porcelain") == "?? billing/tax.py" and not (tmp_path / "out.py").exists()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Just round the sum.", "no path followed by a whole file"),
        (show(TOTAL, BUGGY), "unchanged"),
        (show(TOTAL, "import math\n# ... rest of the code\n"), "a comment stood in"),
        (Say(f"{TOTAL}\n```python\ndef total(", truncated=True), "output limit"),
        (Say(f"{show(TOTAL, FIXED)}\nbilling/tax.py\n```python\nRATE =", truncated=True), "output limit"),
        (f"billing/use.md\n```markdown\n{FENCED}```", "four backticks"),
        (show("billing/big.py", "x = 2\n"), "not shown"),
    ],
)
def test_an_unusable_answer_is_asked_for_again_and_then_is_a_give_up(shop, answer, reason):
    write(shop, {"billing/big.py": "x = 1\n" * 5000, "billing/use.md": FENCED})
    reply, requests = play(shop, answer)
    assert reply.data["decision"] == "gave_up" and reason in reply.data["summary"]
    assert len(requests) == 3 and reason in requests[1].text
    assert (shop / TOTAL).read_text() == BUGGY and (shop / "billing/big.py").stat().st_size == 30_000


@pytest.mark.parametrize(("word", "decision"), [("OBJECTION", "disagree"), ("**QUESTION**", "question")])
def test_the_model_can_object_or_ask(shop, word, decision):
    reply, _ = play(shop, f"{word}: Is tax by line?")
    assert (reply.data["decision"], reply.data["summary"]) == (decision, "Is tax by line?")


def test_code_that_comes_with_an_objection_is_not_written_and_none_is_no_objection(shop):
    reply, _ = play(shop, f"OBJECTION: Tax is by line. Instead:\n{show(TOTAL, FIXED)}")
    assert (reply.data["decision"], (shop / TOTAL).read_text()) == ("disagree", BUGGY)
    noted = f"# QUESTION: is this a comment?\n{FIXED}"
    reply, _ = play(shop, f"OBJECTION: None.\n{show(TOTAL, noted)}")
    assert (reply.data["decision"], (shop / TOTAL).read_text()) == ("implemented", noted)


def test_of_too_many_files_those_that_the_task_names_are_shown(shop):
    write(shop, {f"a/{number}.py": "x = 1\n" * 100 for number in range(40)})
    _, (request,) = play(shop, show(TOTAL, FIXED), scope=(), context=2048, short=f"See {TOTAL}.")
    assert BUGGY in request.text and len(request.text) < 2048 * 2


def test_read_only_roles_answer_and_write_nothing(shop):
    review, _ = play(shop, show(TOTAL, FIXED), role="review")
    critique, requests = play(shop, "Fine.", '{"gaps": []}', role="critique")
    assert FIXED in review.data["summary"] and critique.text == '{"gaps": []}'
    assert "The long brief." in requests[0].text and (shop / TOTAL).read_text() == BUGGY


@given(st.lists(st.sampled_from(["```", "```sh", "````", "text", "", "  ```", "a/b.py"]), min_size=1))
def test_a_file_survives_being_shown_and_read_back(lines):
    text = "".join(f"{line}\n" for line in lines)
    assert list(blocks(show("README.md", text), ["README.md"])) == [("README.md", text)]
