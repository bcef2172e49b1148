"""The messages of one lane's model, saved so that a later run continues them."""

import json
import re
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...domain.settings import SHORTEST_KEY, Config
from ...domain.text import mask, storable
from ..protocol import Job
from .client import Message
from .wording import note

CHARACTERS_A_TOKEN = 3
"""Code takes about four, so estimates err on the safe side."""
_KEPT_DAYS = 30
_THINKING = ("thinking_blocks", "reasoning_items", "provider_specific_fields")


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
        """The job's session with the follow-up added, or else a new one with no message yet."""
        folder = job.home.folder("conversations")
        if job.session and (saved := _load(folder, job.session)):
            conversation = cls(folder / f"{job.session}.json", secrets_of(job), saved)
            conversation._answer_open_calls()
            conversation.tell(job.brief.follow_up or note("go_on"))
        else:
            _forget_old(folder)
            conversation = cls(folder / f"{uuid.uuid4().hex}.json", secrets_of(job), [])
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
        self._save()

    def rewrite(self, messages: list[Message]) -> bool:
        """Whether anything changed. Thinking is signed with all that came before it, so none can stay."""
        bare = [{key: one[key] for key in one if key not in _THINKING} for one in messages]
        changed, self.messages = bare != self.messages, bare
        self._save()
        return changed

    def as_sent(self, *, bridged: bool) -> list[Message]:
        """Never two messages of the user's in a row, and if `bridged` none straight after a tool's result."""
        sent: list[Message] = []
        for message in self.messages:
            before = sent[-1]["role"] if sent and message["role"] == "user" else None
            if before == "user":
                sent[-1] = {"role": "user", "content": f"{sent[-1]['content']}\n\n{message['content']}"}
                continue
            if before == "tool" and bridged:
                sent.append({"role": "assistant", "content": note("bridge")})
            sent.append(message)
        return sent

    def _save(self) -> None:
        text = mask(json.dumps(self.messages), (json.dumps(secret)[1:-1] for secret in self.secrets))
        draft = self.path.with_suffix(".new")
        draft.touch(0o600)
        draft.write_text(text, "ascii")
        draft.replace(self.path)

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
