"""The tool loop: ask the model, run its calls, and go on until it replies."""

from pathlib import PurePosixPath

from ...domain.activity import Line, Session
from ...domain.brief import Brief
from ...domain.claim import claim_problem, find_claim, read_claim
from ...domain.replies import json_objects
from ...domain.text import count, one_line, storable
from ...workspace.git import GitError
from ...workspace.threads import in_thread
from ..protocol import Emit, Job, Reply
from .client import Completion, ModelClient, ToolCall
from .conversation import CHARACTERS_A_TOKEN, Conversation, tokens
from .faults import StaleThinking, TooLong, UserAfterTool
from .folder import ToolError
from .repo_map import repo_map
from .summarising import make_room
from .tools import Tools
from .wording import note, prompt

_LONGEST_RESULT = 40_000
_LONGEST_MAP = 8_000
_REMINDERS = 2
_WARNED_STEPS = 3


async def work_with_tools(job: Job, client: ModelClient, emit: Emit) -> Reply:
    return await _Loop(job, client, emit).run()


def has_reply(text: str, brief: Brief) -> bool:
    if brief.wants_claim:
        return find_claim(text) is not None and not claim_problem(text)
    return any(json_objects(text))


def without_claim(text: str, brief: Brief) -> Reply:
    """Plain words are a review's whole result. From an implementer, they claim nothing."""
    is_report = brief.role == "review" and text.strip() and not find_claim(text)
    return Reply(text, {"decision": "implemented", "summary": text} if is_report else None)


class _Loop:
    def __init__(self, job: Job, client: ModelClient, emit: Emit) -> None:
        self._job, self._client, self._emit = job, client, emit
        context = client.target.context_tokens
        self._tools = Tools(job, emit, min(_LONGEST_RESULT, context * CHARACTERS_A_TOKEN // 8))
        self._system = {"role": "system", "content": self._instructions()}
        self._conversation = Conversation.open(job)
        self._bridged = client.target.refuses_user_after_tool
        # The last quarter is left for the answer.
        self._room = context * 3 // 4 - tokens([self._system, self._tools.definitions()])

    async def run(self) -> Reply:
        brief, limit = self._job.brief, self._job.provider.max_steps
        if not self._conversation.messages:
            self._conversation.tell(brief.text + await self._map())
        self._emit(Session(token=self._conversation.token))
        idle: list[str] = []
        for left in range(limit, 0, -1):
            if left == _WARNED_STEPS < limit:
                self._conversation.tell(note("few_steps", left=left))
            answer = await self._ask()
            if answer.calls:
                idle.clear()
                if reply := await self._carry_out(answer):
                    return reply
            elif not answer.truncated and has_reply(answer.text, brief):
                return Reply(answer.text)
            else:
                idle.append(answer.text)
                if len(idle) > _REMINDERS:
                    return without_claim(max(idle, key=len), brief)
                self._conversation.tell(_reminder(answer, brief))
        reason = f"Stopped at the limit of {count(limit, 'step')}. The provider's max_steps sets it."
        self._emit(Line("notice", reason))
        return Reply(reason, {"decision": "gave_up", "summary": reason} if brief.wants_claim else None)

    def _instructions(self) -> str:
        brief = self._job.brief
        work = prompt("read_only" if brief.read_only else "implement")
        ending = prompt("finish" if brief.wants_claim else "json")
        return storable(f"{work}\n\n{ending}{self._tools.guide(PurePosixPath())}")

    async def _map(self) -> str:
        spare = (self._room - tokens(self._job.brief.text)) * CHARACTERS_A_TOKEN
        try:
            lines = await in_thread(
                repo_map, self._tools.folder, self._job.brief, min(_LONGEST_MAP, spare // 8)
            )
        except GitError:
            return ""
        return note("map", lines=lines) if lines else ""

    async def _make_room(self) -> bool:
        made = await make_room(self._conversation, self._client, self._room)
        if made:
            self._emit(Line("notice", "Summarised older steps to stay within the model's context."))
        return made

    async def _ask(self) -> Completion:
        conversation = self._conversation
        # Summarising at once, and not trimming at each step, keeps the vendor's cache of the prompt valid.
        if tokens(conversation.messages) > self._room:
            await self._make_room()
            # If what must stay fills the room, a summary at every step would only cost money.
            self._room = max(self._room, tokens(conversation.messages) * 5 // 4)
        while True:
            try:
                messages = [self._system, *conversation.as_sent(bridged=self._bridged)]
                answer = await self._client.ask(messages, tools=self._tools.definitions())
                break
            except TooLong:
                self._room = tokens(conversation.messages) * 3 // 4
                if not await self._make_room():
                    raise
            except StaleThinking:
                if not conversation.rewrite(conversation.messages):
                    raise
            except UserAfterTool:
                if self._bridged:
                    raise
                self._bridged = True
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


def _reminder(answer: Completion, brief: Brief) -> str:
    if answer.truncated:
        return note("cut_off")
    if not brief.wants_claim:
        return note("reply_with_json")
    problem = claim_problem(answer.text)
    return note("unreadable", problem=problem) if problem else note("call_finish")


def _finish(call: ToolCall, answer: Completion, after_failure: bool) -> Reply:
    if after_failure:
        raise ToolError(note("finish_after_failure"))
    claim = read_claim(call.arguments)
    if claim is None:
        raise ToolError(note("broken_arguments" if call.arguments is None else "no_decision"))
    return Reply(claim.summary or answer.text, {"summary": answer.text} | (call.arguments or {}))
