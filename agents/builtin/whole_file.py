"""For models too small to call tools: show the files, and take each changed one back whole."""

import re
from typing import Any

from ...domain.activity import Line
from ...domain.brief import CLAUSE, Brief
from ...domain.scope import in_scope
from ...domain.text import clip, storable
from ...workspace.threads import in_thread
from ..protocol import Emit, Job, Reply
from .blocks import show
from .client import Completion, Message, ModelClient
from .conversation import tokens
from .faults import TooLong
from .folder import Folder, ToolError
from .loop import has_reply, without_claim
from .rewrites import apply
from .wording import note, table

_TRIES = 3
_MOST_OPENED = 200
_MOST_SHOWN = 12
_SPARE_TOKENS = 1024
_LONGEST_REPLY_TOKENS = 1024


async def work_on_whole_files(job: Job, client: ModelClient, emit: Emit) -> Reply:
    """Keeps no conversation: the brief holds what was said since, and the files what was done."""
    brief, folder, context = job.brief, Folder.at(job.folder), client.target.context_tokens
    task, guide = _task(brief), _guide(folder, context)
    room = context - tokens(_messages(brief, guide, "", task)) - min(_SPARE_TOKENS, context // 4)
    if room <= 0:
        raise TooLong(client.target.name)
    # What is shown to an implementer must also fit in its answer.
    shown = await in_thread(_choose, folder, brief, task, room * 3 // 4 if brief.read_only else room // 2)
    if shown:
        # Not as tool calls: the model has done nothing yet, so a fallback may still take over.
        emit(Line("notice", f"The model is shown {', '.join(shown)}."))
    files, again = "\n\n".join(show(name, text) for name, text in shown.items()), ""
    for _ in range(min(_TRIES, job.provider.max_steps)):
        messages = _messages(brief, guide, files, task + again)
        longest = min(context - tokens(messages), 2 * (tokens(files) + _SPARE_TOKENS))
        longest = longest if brief.wants_claim else min(longest, _LONGEST_REPLY_TOKENS)
        answer = await client.ask(messages, **_options(client, brief, longest, bool(again)))
        try:
            return _report(answer, brief) if brief.read_only else apply(answer, folder, brief, shown, emit)
        except ToolError as error:
            problem = str(error)
        emit(Line("notice", problem))
        # A small model that sees its own bad answer repeats it, so it is told only what was wrong.
        again = "\n" + note("again", problem=problem)
    return Reply(answer.text, {"decision": "gave_up", "summary": problem} if brief.wants_claim else None)


def _task(brief: Brief) -> str:
    if not (brief.short and brief.wants_claim):
        return brief.text
    # Small models continue a Markdown document instead of acting on it.
    return re.sub(r"^\n?## (.+)\n", r"\1: ", brief.short.strip(), flags=re.MULTILINE)


def _guide(folder: Folder, context: int) -> str:
    text = folder.text_or_none("AGENTS.md")
    return note("guide", path="AGENTS.md", text=clip(text, context // 4)) if text else ""


def _messages(brief: Brief, guide: str, files: str, task: str) -> list[Message]:
    words = table("whole_file")
    example = words["example"]
    before, after = (show(example["path"], example[version]) for version in ("before", "after"))
    turns = [("user", words["read"].format(files=files + guide, task=task))]
    if not brief.read_only:
        turns = [
            ("system", words["system"].format(clause=CLAUSE) + guide),
            ("user", words["change"].format(files=before, task=example["task"])),
            ("assistant", after),
            ("user", words["change"].format(files=files, task=task)),
        ]
    return [{"role": role, "content": storable(text)} for role, text in turns]


def _options(client: ModelClient, brief: Brief, longest: int, again: bool) -> dict[str, Any]:
    if not client.target.embedded:
        return {}
    shape = (
        {} if brief.wants_claim else {"response_format": {"type": "json_object"}, "frequency_penalty": 0.5}
    )
    # Small models can repeat themselves until the context is full, and repeat a wrong answer when cold.
    return {"max_tokens": longest, "temperature": 0.7 if again or brief.follow_up else 0.2, **shape}


def _choose(folder: Folder, brief: Brief, task: str, room: int) -> dict[str, str]:
    """The files in scope that fit, starting with those that the task names or shares words with."""
    words = set(re.findall(r"\w{4,}", task.lower()))

    def likeness(text: str) -> int:
        return len(words.intersection(re.findall(r"\w{4,}", text.lower())))

    names = [name for name in folder.files() if in_scope(name, brief.scope)]
    names.sort(key=lambda name: (name not in task, -likeness(name)))
    texts = {name: text for name in names[:_MOST_OPENED] if (text := folder.text_or_none(name)) is not None}
    fitting = [name for name, text in texts.items() if tokens(text) < room and text == storable(text)]
    shown: dict[str, str] = {}
    for name in sorted(fitting, key=lambda name: (name not in task, -likeness(name + " " + texts[name]))):
        size = tokens(show(name, texts[name]))
        if size <= room and len(shown) < _MOST_SHOWN and (texts[name] or name in task):
            shown[name], room = texts[name], room - size
    return shown


def _report(answer: Completion, brief: Brief) -> Reply:
    if has_reply(answer.text, brief):
        return Reply(answer.text)
    if not (brief.wants_claim and answer.text.strip()):
        raise ToolError(note("no_reply"))
    return without_claim(answer.text, brief)
