"""For models too small to call tools: show the files, and take each changed one back whole."""

import re
from difflib import SequenceMatcher
from typing import Any

from ...domain.activity import Line
from ...domain.brief import CLAUSE, Brief
from ...domain.scope import in_scope
from ...domain.text import clip, some, storable
from ...workspace.threads import in_thread
from ..protocol import Emit, Job, Reply
from .blocks import blocks, show
from .client import Answer, Client, Message
from .conversation import tokens
from .faults import TooLong
from .folder import Folder, ToolError
from .loop import reply_in, without_claim
from .wording import note, prompt

_TRIES = 3
_MOST_OPENED = 200
_MOST_SHOWN = 12
_SPARE_TOKENS = 1024
_STANCE = re.compile(r"^\W*(OBJECTION|QUESTION|GIVE UP)\W*:\W*(.+)", re.DOTALL | re.MULTILINE)
_DECISIONS = {"OBJECTION": "disagree", "QUESTION": "question", "GIVE UP": "gave_up"}
_ELISION = re.compile(
    r"^\s*(?:#|//|/\*|<!--|--).*(?:rest of (?:the )?(?:code|file|class|function)|existing code"
    r"|remains? (?:the same|unchanged)).*$",
    re.IGNORECASE | re.MULTILINE,
)


async def work_on_whole_files(job: Job, client: Client, emit: Emit) -> Reply:
    """Keeps no conversation: the brief holds what was said since, and the files what was done."""
    brief, folder, context = job.brief, Folder.at(job.folder), client.target.context_tokens
    task, guide = _task(brief), _guide(folder, context)
    room = context - tokens(task + guide) - min(_SPARE_TOKENS, context // 4)
    if room <= 0:
        raise TooLong(client.target.name)
    # What is shown to an implementer must also fit in its answer.
    shown = await in_thread(_choose, folder, brief, task, room * 3 // 4 if brief.read_only else room // 2)
    for name in shown:
        emit(Line("read", name))
    files = "\n\n".join(show(name, text) for name, text in shown.items())
    request = prompt("whole_file_read" if brief.read_only else "whole_file", files=files, task=task)
    messages: list[Message] = [{"role": "user", "content": storable(guide + request)}]
    options = _options(client, brief, longest=min(context - tokens(messages), 2 * tokens(files) + 2048))
    for _ in range(min(_TRIES, job.provider.max_steps)):
        answer = await client.ask(messages, **options)
        try:
            return _report(answer, brief) if brief.read_only else _apply(answer, folder, brief, shown, emit)
        except ToolError as error:
            problem = str(error)
        emit(Line("notice", problem))
        # A small model that sees its own bad answer repeats it.
        messages = [
            {"role": "user", "content": storable(f"{guide}{request}\n\n{note('again', problem=problem)}")}
        ]
    return Reply(answer.text, {"decision": "gave_up", "summary": problem} if brief.wants_claim else None)


def _task(brief: Brief) -> str:
    task = (brief.wants_claim and brief.short) or brief.text
    if brief.follow_up and brief.follow_up not in task:
        task += f"\n\n{brief.follow_up}"
    return task.strip() if brief.read_only or CLAUSE in task else f"{task.strip()}\n\n{CLAUSE}"


def _guide(folder: Folder, context: int) -> str:
    text = folder.text_or_none("AGENTS.md")
    return note("guide", path="AGENTS.md", text=clip(text, context // 4)).strip() + "\n\n" if text else ""


def _options(client: Client, brief: Brief, longest: int) -> dict[str, Any]:
    if not client.target.embedded:
        return {}
    shape = {} if brief.wants_claim else {"response_format": {"type": "json_object"}}
    # Small models can repeat themselves until the context is full.
    return {"max_tokens": longest, **shape}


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


def _report(answer: Answer, brief: Brief) -> Reply:
    data = reply_in(answer.text, brief)
    if data is None and not (brief.wants_claim and answer.text.strip()):
        raise ToolError(note("no_reply"))
    return Reply(answer.text, data) if data else without_claim(answer.text, brief)


def _apply(answer: Answer, folder: Folder, brief: Brief, shown: dict[str, str], emit: Emit) -> Reply:
    changes, refused = _changes(answer.text, folder, brief, shown)
    if not changes:
        if stance := _stance(answer.text, brief):
            return Reply(answer.text, stance)
        raise ToolError(note("cut_file") if answer.truncated else " ".join(refused) or note("no_file"))
    for reason in refused:
        emit(Line("notice", reason))
    for name, text in changes.items():
        try:
            emit(folder.write(name, text))
        except OSError as error:
            raise ToolError(f"{name} could not be written: {error.strerror}.") from error
    # It lists no files: earlier attempts may have changed others, and the model itself claimed none.
    return Reply(answer.text, {"decision": "implemented", "summary": f"Rewrote {some(changes)}."})


def _stance(text: str, brief: Brief) -> dict[str, Any] | None:
    if found := _STANCE.search(text):
        decision, reason = _DECISIONS[found[1]], found[2].strip()
        return {"decision": decision, "summary": reason, "objections": [reason] * (decision == "disagree")}
    data = reply_in(text, brief)
    return data if data and data.get("decision") in _DECISIONS.values() else None


def _changes(
    reply: str, folder: Folder, brief: Brief, shown: dict[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The new text of each file, and why any other block was not taken."""
    versions: dict[str, list[str]] = {}
    refused = []
    for path, text in blocks(reply, shown):
        try:
            if name := _place(path, text, folder, brief, shown):
                versions.setdefault(name, []).append(text)
        except ToolError as error:
            refused.append(str(error))
    changes = {}
    for name, texts in versions.items():
        old = shown.get(name, "").replace("\r\n", "\n")
        # Beside the new file, a model may quote the old one or give an example of its use.
        if new := [text for text in texts if text.strip() != old.strip() or name not in shown]:
            changes[name] = max(reversed(new), key=lambda text: _overlap(old, text))
        else:
            refused.append(note("unchanged", path=name))
    return changes, refused


def _place(path: str | None, text: str, folder: Folder, brief: Brief, shown: dict[str, str]) -> str | None:
    if path is None:
        path = max(shown, key=lambda name: _overlap(shown[name], text), default=None)
        if path is None or _overlap(shown[path], text) < 0.4:
            return None
    name = folder.name(path)
    if not in_scope(name, brief.scope):
        raise ToolError(note("not_in_scope", path=name))
    if name not in shown and folder.exists(name):
        raise ToolError(note("not_shown", path=name))
    if any(line not in shown.get(name, "") for line in _ELISION.findall(text)):
        raise ToolError(note("elided", path=name))
    return name


def _overlap(old: str, new: str) -> float:
    return SequenceMatcher(None, old.split(), new.split()).quick_ratio()
