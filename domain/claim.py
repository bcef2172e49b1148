"""What a child says it did, and how that is found in its output."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from .base import Model, fold_key
from .replies import Extent, Unreadable, replies, unwrapped
from .reply_values import Fields, as_text, fields_of, first_of, items, paths, texts, truth
from .text import clip, one_line, storable

Decision = Literal["implemented", "disagree", "gave_up", "question"]

_KEYS = ("decision",)
_SPELLINGS: dict[Decision, str] = {
    "implemented": r"implement(?:ed)?|done|completed?|finished|success|agreed?",
    "disagree": r"disagree[ds]?|disagreement|object(?:ed|ion)?|refused?|declined?|reject(?:ed)?",
    "gave_up": r"g[ai]ve_?up|giving_up|failed|blocked|incomplete|not_implemented",
    "question": r"questions?|ask(?:ed)?|needs?_(?:clarification|input)",
}
_STATED = re.compile(r"""\bdecision["'”]?\s*+:\s*+["'“]?([\w -]{1,30})""", re.IGNORECASE)
_LONGEST_SALVAGE = 20_000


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


def find_claim(text: str) -> Claim | None:
    """The last object in a text that holds a decision."""
    try:
        return next((claim for claim, _ in _claims(text)), None)
    except Unreadable as error:
        return _salvaged(error)


def claim_problem(text: str) -> str:
    """Why the reply in a text can't be read as a claim. Empty if it can, or if there is none."""
    try:
        if any(_claims(text)):
            return ""
        stated = next((as_text(fields["decision"]) for fields, _ in replies(text, _KEYS)), None)
    except Unreadable as error:
        return str(error)
    if stated is None:
        return ""
    return f"Its `decision` is {one_line(stated, 40)!r}, and must be one of: {', '.join(_SPELLINGS)}."


def _claims(text: str) -> Iterator[tuple[Claim, Extent]]:
    return ((claim, extent) for fields, extent in replies(text, _KEYS) if (claim := read_claim(fields)))


def _salvaged(error: Unreadable) -> Claim | None:
    """An unreadable reply claims no work, but its objection or question must still be heard."""
    for stated in _STATED.finditer(error.written):
        if (decision := _decision(stated[1])) and decision != "implemented":
            written = clip(error.written.strip(), _LONGEST_SALVAGE)
            return Claim(decision=decision, summary=storable(f"{written}\n\n(Unreadable reply. {error})"))
    return None


def without_claim(text: str) -> str:
    """The prose of a message that ends in a JSON reply."""
    with suppress(Unreadable):
        for _, extent in _claims(text):
            before, after = text[: extent.start].rstrip(), text[extent.end :].strip()
            if before.endswith(("```", "```json")) and after.startswith("```"):
                before, after = before[: before.rindex("```")], after[3:]
            return f"{before.strip()}\n\n{after.strip()}".strip()
    return text.strip()


def read_claim(data: dict[str, Any] | None) -> Claim | None:
    """Forgives what models get wrong in a reply's shape, so that an objection is never missed."""
    fields = unwrapped(data or {}, _KEYS)
    decision = _decision(as_text(fields.get("decision")))
    if decision is None:
        return None
    files = next((fields[key] for key in ("files", "files_changed", "changed_files") if key in fields), None)
    subject, body = _commit_message(fields)
    return Claim(
        decision=decision,
        summary=as_text(first_of(fields, "summary", "question", "questions", "answer", "reason")),
        files=None if files is None else paths(files),
        checks=tuple(_checks(fields.get("checks"))),
        deviations=texts(fields.get("deviations")),
        objections=texts(first_of(fields, "objections", "objection")),
        alternatives=texts(first_of(fields, "alternatives", "alternative")),
        evidence=paths(fields.get("evidence")),
        scope=paths(fields.get("scope")),
        commit_subject=subject,
        commit_body=body,
    )


def _decision(stated: str) -> Decision | None:
    """By its first words, as in "implemented, with a deviation". The sample `a | b` is none."""
    if "|" in stated:
        return None
    for decision, words in _SPELLINGS.items():
        if re.match(rf"(?:{words})(?![a-z])", fold_key(stated)):
            return decision
    return None


def _checks(written: object) -> Iterator[ClaimedCheck]:
    """Those with a command and a result. A check that the child says it didn't run claims nothing."""
    if isinstance(written, dict) and fields_of(written).keys().isdisjoint(("command", "cmd", "run")):
        written = [{"command": command, "passed": passed} for command, passed in written.items()]
    for check in (fields_of(item) for item in items(written) if isinstance(item, dict)):
        command = as_text(first_of(check, "command", "cmd", "run"))
        passed = truth(first_of(check, "passed", "result", "status", "ok"))
        if passed is None and isinstance(check.get("exit_code"), int):
            passed = check["exit_code"] == 0
        if command and passed is not None:
            yield ClaimedCheck(command=command, passed=passed)


def _commit_message(fields: Fields) -> tuple[str, str]:
    whole = first_of(fields, "commit", "commit_message")
    if isinstance(whole, dict):
        fields = fields | fields_of(whole)
        whole = fields.get("message")
    subject = first_of(fields, "commit_subject", "subject") or whole
    if not isinstance(subject, str):
        subject = ""
    first_line, _, rest = as_text(subject).strip().partition("\n")
    body = as_text(first_of(fields, "commit_body", "body"))
    return first_line.strip(), "\n\n".join(texts([rest.strip(), body])).strip()
