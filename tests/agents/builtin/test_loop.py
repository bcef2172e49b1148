import asyncio
import json
import subprocess
import sys

import pytest

from support.builtin import FIX, KEY, MODELS, Agent, finish, provider_at, until
from support.model_server import Call, Fail, Hang, ModelServer, Say
from support.repos import BUGGY, write
from twokey.agents.protocol import ProviderFailure
from twokey.domain.claim import find_claim, read_claim


def play(folder, *steps, settings=None, **brief):
    with ModelServer(*steps) as server:
        return Agent(folder, provider_at(server.url, **settings or {})).run(**brief), server.requests


@pytest.mark.parametrize(
    "fields",
    [
        {"decision": "disagree", "objections": ["Tax is by line."], "alternatives": ["Use Decimal."]},
        {"decision": "gave_up", "summary": "The test contradicts the plan."},
        {"decision": "question", "summary": "May I change the docs?", "scope": ["docs/"]},
    ],
)
def test_objections_give_ups_and_questions_come_through_finish(shop, fields):
    reply, _ = play(shop, finish(**fields))
    assert read_claim(reply.data).model_dump(mode="json", include=set(fields)) == fields


def test_finish_is_refused_after_a_failed_call_or_without_a_decision(shop):
    missed = Call("edit", {"path": "README.md", "old": "nowhere", "new": ""})
    reply, requests = play(shop, Say(calls=[missed, finish()]), finish("maybe"), finish("gave_up"))
    assert reply.data["decision"] == "gave_up"
    assert "Not finished" in requests[-1].results[1] and "must be" in requests[-1].results[2]


def test_a_call_after_finish_or_cut_off_by_the_output_limit_is_not_run(shop):
    _, requests = play(shop, Say(calls=[FIX], truncated=True), Say(calls=[finish(), FIX]))
    assert "output limit" in requests[-1].results[0]
    assert (shop / "billing/total.py").read_text() == BUGGY


def test_a_claim_in_plain_text_ends_the_run(shop):
    reply, _ = play(shop, 'No.\n```json\n{"decision": "disagree"}\n```')
    assert find_claim(reply.text).decision == "disagree"


@pytest.mark.parametrize("text", ["All good.", ""])
def test_a_model_that_never_finishes_is_reminded_and_claims_nothing(shop, text):
    reply, requests = play(shop, text)
    assert (reply.text, reply.data, len(requests)) == (text, None, 3)


def test_a_review_in_plain_words_is_its_report(shop):
    reply, _ = play(shop, "It rounds each line (billing/total.py:2).", "As I said.", role="review")
    assert reply.data["summary"] == "It rounds each line (billing/total.py:2)."


def test_other_roles_reply_with_json(shop):
    reply, requests = play(shop, Call("list"), "Looks fine.", '{"gaps": ["No test."]}', role="critique")
    assert json.loads(reply.text) == {"gaps": ["No test."]}
    assert set(requests[0].tools) == {"list", "search", "read"}


def test_the_step_limit_is_announced_and_then_is_a_give_up(shop):
    reply, requests = play(shop, Call("list"), settings={"max_steps": 4})
    assert ["3 steps left" in request.text for request in requests] == [False, True, True, True]
    assert reply.data["decision"] == "gave_up" and "limit of 4 steps" in reply.data["summary"]


def test_a_long_run_stays_within_the_context_and_keeps_what_it_learned(shop):
    write(shop, {"long.txt": "some words here\n" * 2000, "clue.txt": "The rate is 17.\n"})
    long = Say("Thinking aloud. " * 60, [Call("read", {"path": "long.txt"})])
    steps = [Call("read", {"path": "clue.txt"}), *[long] * 14, finish()]

    def answer(request):
        if request.tools:
            return steps.pop(0)
        return "I found that the rate is 17." if "rate is 17" in request.text else "I found nothing."

    _, requests = play(shop, answer, settings={"context_tokens": 6000})
    assert max(len(json.dumps(request.body)) for request in requests) < 6000 * 3
    assert sum(not request.tools for request in requests) >= 2
    last = requests[-1]
    assert (last.text.count("Round once, on the total."), last.text.count("the rate is 17")) == (1, 1)
    assert "Shortened" not in last.results[-1]
    asked = [call["id"] for message in last.body["messages"] for call in message.get("tool_calls", ())]
    assert asked == [
        message["tool_call_id"] for message in last.body["messages"] if message["role"] == "tool"
    ]


def test_a_model_that_gives_no_summary_still_knows_its_earlier_calls(shop):
    write(shop, {"long.txt": "some words here\n" * 1000})
    read, full = Call("read", {"path": "long.txt"}), Fail(400, "prompt is too long: 9000 tokens > 8000")
    reply, requests = play(shop, Call("search", {"pattern": "needle"}), read, read, full, full, finish())
    assert reply.data["decision"] == "implemented"
    assert len(requests[-1].text) < 0.7 * len(requests[3].text)
    assert 'search {"pattern": "needle"}' in requests[-1].text


def test_the_model_starts_with_a_map_that_puts_the_tasks_files_first(shop):
    others = {f"vendor/lib/part{number}.js": "export const part = 1\n" for number in range(600)}
    code = "func (r *Rate) Apply() {}\ntype Rate struct {}\n"
    write(shop, others | {"web/deep/down/rate.go": code})
    _, requests = play(shop, finish(), text="Mend rate.go.", settings={"context_tokens": 8000})
    lines = requests[0].body["messages"][1]["content"].splitlines()
    assert {"web/deep/down/rate.go: Apply, Rate", "billing/total.py: total"} <= set(lines)
    shown = sum(line.endswith(".js: part") for line in lines)
    assert f"vendor/lib/ ({600 - shown} more files)" in lines and shown < 100


def test_a_reply_that_cannot_be_read_is_sent_back_with_its_error(shop):
    reply, requests = play(shop, '{"decision": "sort of"}', finish())
    assert "'sort of', and must be one of" in requests[1].text
    assert reply.data["decision"] == "implemented"


def test_a_brief_that_cannot_fit_says_so(shop):
    with pytest.raises(ProviderFailure, match="doesn't fit the context"):
        play(shop, Fail(400, "This model's maximum context length is 512 tokens."))


@pytest.mark.parametrize("wire", MODELS)
def test_an_answer_continues_the_conversation(shop, wire):
    with ModelServer(FIX, finish("question", "Half up?"), finish()) as server:
        agent = Agent(shop, provider_at(server.url, wire))
        agent.run()
        agent.run(session=agent.session, text="A whole new brief.", follow_up="Yes, half up.")
    last = server.requests[-1]
    assert "Wrote billing/total.py" in last.results[0]
    assert "Round once" in last.text and "Yes, half up." in last.text and "whole new" not in last.text


@pytest.mark.parametrize(
    ("step", "results"),
    [(Hang("I was just about to say"), 1), (Say(calls=[Call("shell", {"command": "sleep 600"}), FIX]), 3)],
)
def test_a_cancelled_run_continues_with_every_call_answered(shop, step, results):
    async def steer(agent, server):
        work = asyncio.ensure_future(agent.work())
        await until(lambda: server.hanging.is_set() or agent.lines("run"))
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)
        await agent.work(session=agent.session, follow_up="Leave it.")

    with ModelServer(Call("list"), step, finish()) as server:
        asyncio.run(steer(Agent(shop, provider_at(server.url)), server))
    last = server.requests[-1]
    assert ["interrupted" in text for text in last.results] == [False, True, True][:results]
    assert last.body["messages"][-1]["content"] == "Leave it."
    assert (shop / "billing/total.py").read_text() == BUGGY


@pytest.mark.parametrize("session", ["0" * 32, "another adapter's token"])
def test_a_lost_session_starts_anew_from_the_whole_brief(shop, session):
    _, requests = play(shop, finish(), session=session, follow_up="Again.")
    (message,) = requests[0].body["messages"][1:]
    assert message["content"].startswith("Round once, on the total.\n\n## Map")


def test_the_saved_conversation_is_private_and_holds_no_key(shop, home, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "another-secret")
    write(shop, {".env": f"A={KEY}\nB=another-secret\n"})
    play(shop, Call("read", {"path": ".env"}), finish())
    (saved,) = home.folder("conversations").iterdir()
    assert "A=[masked]" in saved.read_text() and "B=[masked]" in saved.read_text()
    assert saved.stat().st_mode & 0o077 == 0


def test_the_adapters_import_no_heavy_library():
    heavy = "{'litellm', 'openai', 'numpy', 'huggingface_hub', 'xllamacpp'}"
    code = f"import sys, twokey.agents.local.agent; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"
