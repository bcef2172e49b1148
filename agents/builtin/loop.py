"""The tool loop: ask the model, run its calls, and go on until it replies."""

from pathlib import PurePosixPath
from typing import Any

from ...domain.activity import Line, Session
from ...domain.brief import Brief
from ...domain.claim import json_objects, read_claim
from ...domain.text import count, one_line, storable
from ..protocol import Emit, Job, Reply
from .client import Completion, ModelClient, ToolCall
from .conversation import CHARACTERS_A_TOKEN, Conversation, tokens
from .faults import TooLong
from .folder import ToolError
from .tools import Tools
from .wording import note, prompt

_LONGEST_RESULT = 40_000
_REMINDERS = 2
_WARNED_STEPS = 3


async def work_with_tools(job: Job, client: ModelClient, emit: Emit) -> Reply:
    return await _Loop(job, client, emit).run()


def reply_in(text: str, brief: Brief) -> dict[str, Any] | None:
    objects = [found for found in json_objects(text) if not brief.wants_claim or read_claim(found)]
    return objects[-1] if objects else None


def without_claim(text: str, brief: Brief) -> Reply:
    """Plain words are a review's whole result. From an implementer, they claim nothing."""
    is_report = brief.role == "review" and text.strip()
    return Reply(text, {"decision": "implemented", "summary": text} if is_report else None)


class _Loop:
    def __init__(self, job: Job, client: ModelClient, emit: Emit) -> None:
        self._job, self._client, self._emit = job, client, emit
        context = client.target.context_tokens
        self._tools = Tools(job, emit, min(_LONGEST_RESULT, context * CHARACTERS_A_TOKEN // 8))
        self._system = {"role": "system", "content": self._instructions()}
        self._conversation = Conversation.open(job)
        # The last quarter is left for the answer.
        self._room = context * 3 // 4 - tokens([self._system, self._tools.definitions()])

    async def run(self) -> Reply:
        self._emit(Session(token=self._conversation.token))
        brief, limit = self._job.brief, self._job.provider.max_steps
        idle: list[str] = []
        for left in range(limit, 0, -1):
            if left == _WARNED_STEPS < limit:
                self._conversation.tell(note("few_steps", left=left))
            answer = await self._ask()
            if answer.calls:
                idle.clear()
                if reply := await self._carry_out(answer):
                    return reply
            elif not answer.truncated and (data := reply_in(answer.text, brief)):
                return Reply(answer.text, data)
            else:
                idle.append(answer.text)
                if len(idle) > _REMINDERS:
                    return without_claim(max(idle, key=len), brief)
                reminder = "call_finish" if brief.wants_claim else "reply_with_json"
                self._conversation.tell(note("cut_off" if answer.truncated else reminder))
        reason = f"Stopped at the limit of {count(limit, 'step')}. The provider's max_steps sets it."
        self._emit(Line("notice", reason))
        return Reply(reason, {"decision": "gave_up", "summary": reason} if brief.wants_claim else None)

    def _instructions(self) -> str:
        brief = self._job.brief
        work = prompt("read_only" if brief.read_only else "implement")
        ending = prompt("finish" if brief.wants_claim else "json")
        return storable(f"{work}\n\n{ending}{self._tools.guide(PurePosixPath())}")

    async def _ask(self) -> Completion:
        conversation = self._conversation
        # Halving at once, rather than trimming at each step, keeps the vendor's cache of the prompt valid.
        if tokens(conversation.messages) > self._room and conversation.shrink(self._room // 2):
            self._emit(Line("notice", "Dropped older steps to stay within the model's context."))
        while True:
            try:
                messages = [self._system, *conversation.messages]
                answer = await self._client.ask(messages, tools=self._tools.definitions())
                break
            except TooLong:
                self._room = tokens(conversation.messages) * 3 // 4
                if not conversation.shrink(self._room // 2):
                    raise
        if answer.calls or answer.text.strip():
            conversation.add(answer.message)
        return answer

    async def _carry_out(self, answer: Completion) -> Reply | None:
        reply, failed = None, False
        for call in answer.calls:
            try:
                if reply:
                    raise ToolError(note("after_finish"))
                if answer.truncated and call is answer.calls[-1]:
                    raise ToolError(note("cut_off"))
                if call.name == "finish" and call.name in self._tools.names:
                    reply, result = _finish(call, answer, failed), note("finished")
                else:
                    result = await self._tools.run(call)
            except ToolError as error:
                failed, result = True, f"Error: {error}"
                self._emit(Line("notice", one_line(f"{call.name}: {error}", 300)))
            self._conversation.give_result(call.id, result)
        return reply


def _finish(call: ToolCall, answer: Completion, after_failure: bool) -> Reply:
    if after_failure:
        raise ToolError(note("finish_after_failure"))
    claim = read_claim(call.arguments)
    if claim is None:
        raise ToolError(note("broken_arguments" if call.arguments is None else "no_decision"))
    return Reply(claim.summary or answer.text, {"summary": answer.text} | (call.arguments or {}))
