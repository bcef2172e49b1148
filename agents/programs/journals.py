"""Spending, read from the record that a program keeps of its own conversation.

Codex, Gemini CLI and OpenCode report usage only when a turn ends, or only for its last step. That is
too late for a budget, and a cancelled turn would cost nothing. These records are no public interface, so
whatever can't be read is passed over, and the total at the end of the turn still counts.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from .catalog import CODEX_HOME, GEMINI_HOME, OPENCODE_DATA, Env
from .meter import Metered
from .tools import diff_counts


class Journal:
    """Of a program that keeps none."""

    def __init__(self, env: Env, session: str) -> None:
        self.env, self.session = env, session

    def news(self) -> Iterator[tuple[str, Metered]]:
        """The figures that are new or may have changed, each under a lasting key."""
        yield from ()


class _JsonLines(Journal):
    _path: Path | None = None
    _offset = 0

    def files(self) -> Iterator[Path]:
        raise NotImplementedError

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        raise NotImplementedError

    def news(self) -> Iterator[tuple[str, Metered]]:
        for line in self._new_lines():
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                if found := self.read(json.loads(line)):
                    yield found

    def _new_lines(self) -> list[bytes]:
        try:
            self._path = self._path or max(self.files())
            with self._path.open("rb") as file:
                file.seek(self._offset)
                *whole, unfinished = file.read().split(b"\n")
                self._offset = file.tell() - len(unfinished)
        except (OSError, ValueError):
            return []
        return whole


class CodexJournal(_JsonLines):
    def __init__(self, env: Env, session: str) -> None:
        super().__init__(env, session)
        self._model: str | None = None
        self.edits: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        """The lines that each patch added to a path and removed from it, which the stream leaves out."""

    def files(self) -> Iterator[Path]:
        return CODEX_HOME.path(self.env).glob(f"sessions/*/*/*/rollout-*{self.session}.jsonl")

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        match record["payload"]:
            case {"model": str(model)} if record["type"] == "turn_context":
                self._model = model
            case {"item": {"type": "FileChange", "changes": dict(changes), "status": "completed"}}:
                for path, change in changes.items():
                    self.edits[path].append(_codex_counts(change))
            case {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}:
                # The same count is written again whenever the rate limits are.
                return str(total["total_tokens"]), codex_spend(last)._replace(model=self._model)
        return None


def codex_spend(usage: dict[str, Any]) -> Metered:
    names = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
    whole, cached, written, output = (int(usage.get(name) or 0) for name in names)
    return Metered(whole, cached, written, output)


def _codex_counts(change: dict[str, Any]) -> tuple[int, int]:
    size = len(change.get("content", "").splitlines())
    whole_file = {"add": (size, 0), "delete": (0, size)}
    return whole_file.get(change["type"]) or diff_counts(change["unified_diff"].splitlines())


class GeminiJournal(_JsonLines):
    def files(self) -> Iterator[Path]:
        return GEMINI_HOME.path(self.env).glob(f"tmp/*/chats/session-*{self.session[:8]}.jsonl")

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        tokens = record["tokens"]
        output = int(tokens["output"]) + int(tokens.get("thoughts", 0))
        return str(record["id"]), Metered(
            int(tokens["input"]), int(tokens["cached"]), 0, output, str(record["model"])
        )


class OpenCodeJournal(Journal):
    _TOTALS = """
        select id, tokens_input + tokens_cache_read + tokens_cache_write,
               tokens_cache_read, tokens_cache_write, tokens_output + tokens_reasoning, cost
        from session where ?1 in (id, parent_id)"""

    def news(self) -> Iterator[tuple[str, Metered]]:
        import sqlite3

        address = (OPENCODE_DATA.path(self.env) / "opencode.db").absolute().as_uri() + "?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True, timeout=0.05)) as db:
            for key, whole, cached, written, output, cost in db.execute(
                self._TOTALS, (self.session,)
            ).fetchall():
                # It gives 0 for a model whose price it doesn't know.
                yield key, Metered(whole, cached, written, output, cost=cost or None)
