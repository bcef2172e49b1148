"""What a child says it did, and how that is found in its output."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from .base import Model, fold_key
from .text import clip, storable

Decision = Literal["implemented", "disagree", "gave_up", "question"]

_DECISIONS: dict[str, Decision] = {
    **dict.fromkeys(("implemented", "implement", "done", "completed", "agree"), "implemented"),
    **dict.fromkeys(("disagree", "disagreed", "object", "objected", "objection", "refuse"), "disagree"),
    **dict.fromkeys(("gave_up", "give_up", "gaveup"), "gave_up"),
    **dict.fromkeys(("question", "ask", "asked"), "question"),
}
_OPENING = re.compile(r'\{\s*"')
_BROKEN_REPLY = re.compile(r"""^[ \t]*\{\s*["']?decision["']?\s*:\s*["']([\w -]{1,20})["']""", re.I | re.M)
_MOST_OPENINGS = 2000
_LONGEST_TEXT = 200_000


class ClaimedCheck(Model):
    command: str
    passed: bool


class Claim(Model):
    decision: Decision
    summary: str = ""
    files: tuple[str, ...] | None = None
    """None when the child gave no list, which is not the same as claiming that nothing changed."""
    checks: tuple[ClaimedCheck, ...] = ()
    deviations: tuple[str, ...] = ()
    objections: tuple[str, ...] = ()
    alternatives: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    """Further paths that a question asks to change."""
    commit_subject: str = ""
    """For the whole change so far, not only this round. It and the body are the child's words, unchecked."""
    commit_body: str = ""


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects in a text, bare or fenced, in order."""
    decoder, end = json.JSONDecoder(strict=False), 0
    openings = [match.start() for match in _OPENING.finditer(text)]
    for start in openings[-_MOST_OPENINGS:]:
        if start < end:
            continue
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        yield found


def last_json_object(text: str) -> dict[str, Any] | None:
    return next(reversed(list(json_objects(text))), None)


def find_claim(text: str) -> Claim | None:
    """The last object in a text that holds a decision."""
    return next(filter(None, map(read_claim, reversed(list(json_objects(text))))), None) or _salvaged(text)


def _salvaged(text: str) -> Claim | None:
    """A reply that is not valid JSON claims no work, but its objection or question must still be heard."""
    last = next(reversed(list(_BROKEN_REPLY.finditer(text))), None)
    claim = last and read_claim({"decision": last[1], "summary": text[last.start() :].strip()})
    return claim if claim and claim.decision != "implemented" else None


def without_claim(text: str) -> str:
    """The prose of a message that ends in a JSON reply."""
    decoder = json.JSONDecoder(strict=False)
    for opening in reversed(list(_OPENING.finditer(text))[-_MOST_OPENINGS:]):
        try:
            found, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        if read_claim(found):
            before, after = text[: opening.start()].rstrip(), text[end:].strip()
            if before.endswith(("```", "```json")) and after.startswith("```"):
                before, after = before[: before.rindex("```")], after[3:]
            return f"{before.strip()}\n\n{after.strip()}".strip()
    return text.strip()


def read_claim(data: dict[str, Any] | None) -> Claim | None:
    """Forgives what models get wrong in a reply's shape, so that an objection is never missed."""
    fields = {fold_key(key): value for key, value in (data or {}).items()}
    decision = _DECISIONS.get(fold_key(fields.get("decision")))
    if decision is None:
        return None
    checks = [check for check in _items(fields.get("checks")) if isinstance(check, dict)]
    subject, body = _commit_message(fields)
    return Claim(
        decision=decision,
        summary="\n".join(texts(fields.get("summary") or fields.get("question"))),
        files=None if fields.get("files") is None else texts(fields["files"]),
        checks=tuple(
            ClaimedCheck(command=_text(check["command"]), passed=check.get("passed") in (True, "true"))
            for check in checks
            if check.get("command")
        ),
        deviations=texts(fields.get("deviations")),
        objections=texts(fields.get("objections")),
        alternatives=texts(fields.get("alternatives")),
        evidence=texts(fields.get("evidence")),
        scope=texts(fields.get("scope")),
        commit_subject=subject,
        commit_body=body,
    )


def _commit_message(fields: dict[str, Any]) -> tuple[str, str]:
    whole = fields.get("commit") or fields.get("commit_message")
    if isinstance(whole, dict):
        fields = fields | {fold_key(key): value for key, value in whole.items()}
        whole = fields.get("message")
    subject = fields.get("commit_subject") or fields.get("subject") or whole
    body = fields.get("commit_body") or fields.get("body")
    first_line, _, rest = subject.strip().partition("\n") if isinstance(subject, str) else ("", "", "")
    return _text(first_line).strip(), "\n\n".join(
        texts([rest.strip(), "\n".join(texts(body or None))])
    ).strip()


def texts(value: object) -> tuple[str, ...]:
    """A list of text from whatever a model put where one was asked for."""
    return tuple(text for item in _items(value) if item is not None and (text := _text(item)).strip())


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    if isinstance(value, dict) and isinstance(value.get("path"), str):
        value = value["path"]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return clip(storable(text), _LONGEST_TEXT)
