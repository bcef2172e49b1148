"""From an answer in the whole-file format to changed files, or to an objection."""

import re
from difflib import SequenceMatcher
from typing import Any

from ...domain.activity import Line
from ...domain.brief import Brief
from ...domain.claim import find_claim
from ...domain.scope import in_scope
from ...domain.text import some
from ..protocol import Emit, Reply
from .blocks import blocks, has_bare_fence, prose
from .client import Completion
from .folder import Folder, ToolError
from .wording import note, table

_STANCE = re.compile(r"^\W*(OBJECTION|QUESTION|GIVE UP)\W*:\W*(.+)", re.DOTALL | re.MULTILINE)
_NO_STANCE = re.compile(r"^\W*(?:OBJECTION|QUESTION)\W*:\W*(?i:none|no|n/a)\W*$", re.MULTILINE)
_DECISIONS = {"OBJECTION": "disagree", "QUESTION": "question", "GIVE UP": "gave_up"}
_ELISION = re.compile(
    r"^\s*(?:#|//|/\*|<!--|--).*(?:rest of (?:the )?(?:code|file|class|function)|existing code"
    r"|remains? (?:the same|unchanged)).*$",
    re.IGNORECASE | re.MULTILINE,
)


def apply(answer: Completion, folder: Folder, brief: Brief, shown: dict[str, str], emit: Emit) -> Reply:
    changes, refused = _changes(answer.text, folder, brief, shown)
    # Code that comes with an objection is its alternative, and not the work.
    stance = _stance(answer.text)
    if stance and (not changes or _stance(_NO_STANCE.sub("", prose(answer.text)))):
        return Reply(answer.text, stance)
    if answer.truncated and _changes(f"{answer.text}\n{'`' * 9}", folder, brief, shown)[0].keys() - changes:
        raise ToolError(note("cut_file"))
    if not changes:
        raise ToolError(note("cut_file") if answer.truncated else " ".join(refused) or note("no_file"))
    for reason in refused:
        emit(Line("notice", reason))
    for name, text in changes.items():
        try:
            emit(folder.write(name, text))
        except OSError as error:
            raise ToolError(f"{name} could not be written: {error.strerror}.") from error
    # It lists no files: earlier attempts may have changed others, and the model itself claimed none.
    claim = {"decision": "implemented", "summary": f"Rewrote {some(changes)}."}
    return Reply(answer.text, {**claim, "deviations": [note("cut_end")] if answer.truncated else []})


def _stance(text: str) -> dict[str, Any] | None:
    if found := _STANCE.search(text):
        decision, reason = _DECISIONS[found[1]], found[2].strip()
        return {
            "decision": decision,
            "summary": reason,
            "objections": [reason] if decision == "disagree" else [],
        }
    claim = find_claim(text)
    return (
        claim.model_dump(mode="json", exclude_defaults=True)
        if claim and claim.decision != "implemented"
        else None
    )


def _changes(
    reply: str, folder: Folder, brief: Brief, shown: dict[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The new text of each file, and why any other block was not taken."""
    versions: dict[str, list[str]] = {}
    refused = []
    for path, text in blocks(reply, shown):
        try:
            if name := _place(path, text, folder, brief, shown):
                if "````" not in reply and has_bare_fence(shown.get(name, "")):
                    raise ToolError(note("short_fence", path=name))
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
    if name == table("whole_file")["example"]["path"] and name not in shown:
        return None
    if not in_scope(name, brief.scope):
        raise ToolError(note("not_in_scope", path=name))
    if name not in shown and folder.exists(name):
        raise ToolError(note("not_shown", path=name))
    if any(line not in shown.get(name, "") for line in _ELISION.findall(text)):
        raise ToolError(note("elided", path=name))
    return name


def _overlap(old: str, new: str) -> float:
    return SequenceMatcher(None, old.split(), new.split()).quick_ratio()
