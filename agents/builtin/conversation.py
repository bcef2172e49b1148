"""The messages of one lane's model: kept within its context, and saved so that a later run continues them."""

import json
import re
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...domain.settings import SHORTEST_KEY, Config
from ...domain.text import clip, mask, storable
from ..protocol import Job
from .client import Message
from .wording import note

CHARACTERS_A_TOKEN = 3
"""Code takes about four, so estimates err on the safe side."""
_KEPT_DAYS = 30
_STUB = 300


def secrets_of(job: Job) -> tuple[str, ...]:
    keys = {
        job.jail.env[name] for name in job.jail.env.keys() - job.shell.env.keys() - job.provider.env.keys()
    }
    keys.add(job.provider.env.get(job.provider.api_key_env or "", ""))
    keys = {key for key in keys if len(key) >= SHORTEST_KEY}
    keys.update(Config(providers={job.route.provider: job.provider}).secrets())
    return tuple(sorted(keys, key=len, reverse=True))


def tokens(value: object) -> int:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return len(text.encode(errors="replace")) // CHARACTERS_A_TOKEN


@dataclass
class Conversation:
    path: Path
    secrets: tuple[str, ...] = field(repr=False)
    messages: list[Message]

    @classmethod
    def open(cls, job: Job) -> "Conversation":
        """The job's session with the follow-up added, or else a new one that starts with the brief."""
        folder = job.home.folder("conversations")
        if job.session and (saved := _load(folder, job.session)):
            conversation = cls(folder / f"{job.session}.json", secrets_of(job), saved)
            conversation._answer_open_calls()
            conversation.tell(job.brief.follow_up or note("go_on"))
        else:
            _forget_old(folder)
            conversation = cls(folder / f"{uuid.uuid4().hex}.json", secrets_of(job), [])
            conversation.tell(job.brief.text)
        return conversation

    @property
    def token(self) -> str:
        return self.path.stem

    def tell(self, text: str) -> None:
        self.add({"role": "user", "content": storable(text)})

    def give_result(self, call_id: str, text: str) -> None:
        self.add({"role": "tool", "tool_call_id": call_id, "content": storable(text)})

    def add(self, message: Message) -> None:
        self.messages.append(message)
        text = mask(json.dumps(self.messages), (json.dumps(secret)[1:-1] for secret in self.secrets))
        draft = self.path.with_suffix(".new")
        draft.touch(0o600)
        draft.write_text(text, "ascii")
        draft.replace(self.path)

    def shrink(self, limit: int) -> bool:
        """Get towards `limit` tokens, oldest first, keeping the parent's words. Whether it shrank."""
        before = size = tokens(self.messages)
        steps = [index for index, message in enumerate(self.messages) if message["role"] == "assistant"]
        latest = steps[-1] if steps else 0
        size = self._stub(range(latest), size, limit)
        dropped: set[int] = set()
        for index, message in enumerate(self.messages[:latest]):
            if message["role"] == "assistant" and size <= limit:
                break
            if message["role"] != "user":
                dropped.add(index)
                size -= tokens(message)
        self._stub(range(latest, len(self.messages)), size, limit * 2)
        self.messages = [message for index, message in enumerate(self.messages) if index not in dropped]
        if dropped and (gap := {"role": "user", "content": note("steps_dropped")}) not in self.messages:
            self.messages.insert(1, gap)
        return tokens(self.messages) < before

    def _stub(self, places: Iterable[int], size: int, limit: int) -> int:
        for message in (self.messages[index] for index in places):
            if size > limit and message["role"] == "tool" and len(message["content"]) > 2 * _STUB:
                size -= tokens(message)
                message["content"] = f"{clip(message['content'], _STUB)}\n{note('result_dropped')}"
                size += tokens(message)
        return size

    def _answer_open_calls(self) -> None:
        """A run that was stopped leaves calls without results, and no vendor accepts that."""
        answered = set()
        for message in reversed(self.messages):
            if message["role"] != "tool":
                break
            answered.add(message["tool_call_id"])
        for call in message.get("tool_calls", ()):
            if call["id"] not in answered:
                self.give_result(call["id"], note("interrupted"))


def _load(folder: Path, token: str) -> list[Message]:
    if re.fullmatch("[0-9a-f]{32}", token):
        with suppress(OSError, ValueError):
            return list(json.loads((folder / f"{token}.json").read_bytes()))
    return []


def _forget_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_DAYS * 86_400:
                path.unlink()
