"""A plan from any text: its first line or heading is the goal, and all the rest the background."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..domain.base import fold_key
from ..domain.documents import (
    MAX_BYTES,
    parse_document,
    plain_newlines,
    read_text,
    too_large,
    with_plain_spaces,
)
from ..domain.errors import UserError
from ..domain.plan import Lane, Plan
from .plans import load_plan, plan_from

TEXT_SUFFIXES = (".md", ".markdown", ".txt")

_FRONT_MATTER = {"---": ".yaml", "+++": ".toml"}
_AS_PASTED = re.compile(r"\s*(`{3,})(?:markdown|md)[ \t]*\n(.*\n)\1\s*", re.DOTALL)
_LEADING_COMMENTS = re.compile(r"(?:\s*+<!--.*?-->)*+", re.DOTALL)
_HEADING_MARKS = re.compile(r"^#{1,6}(?:\s+|$)")
_CLOSING_MARKS = re.compile(r"\s#+$")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)[ \t]*(?:\n|\Z)")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_YAML_KEY = re.compile(r"^(\w+):", re.MULTILINE)
_FIRST_YAML_KEY = re.compile(r"(?:(?:#.*+)?\n)*+(\w+):")
_STARTS_AS_A_DOCUMENT = re.compile(r"""\s*(?:```\w*\s*)?(?:\{\s*)?"?goal(?:"\s*:|\s*=\s*["'])""", re.I)


def read_plan_file(path: Path) -> Plan:
    """Markdown and plain text by their suffix, a pipe by what it holds, and any other file as a document."""
    if path.suffix.lower() in TEXT_SUFFIXES or path.is_fifo():
        return plan_from_text(read_text(path), str(path))
    return load_plan(path)


def plan_from_text(text: str, source: str = "The text") -> Plan:
    return plan_from(fields_from_text(text, source), source)


def fields_from_text(text: str, source: str = "The text") -> dict[str, Any]:
    """A plan's keys, not yet validated. A whole plan in TOML, JSON or YAML is read as one."""
    text = tidied(text, source)
    if (document := _as_document(text, source)) is not None:
        return document
    keys, body = front_matter(text, source)
    return with_text(keys, body, source)


def tidied(text: str, source: str) -> str:
    if len(text) > MAX_BYTES:
        raise too_large(source)
    if "\0" in text:
        raise UserError(f"{source} holds a NUL character, so it is not text. Remove that.")
    text = _COLOUR.sub("", plain_newlines(text)).removeprefix("\ufeff")
    pasted = _AS_PASTED.fullmatch(text)
    return pasted[2] if pasted else text


def front_matter(text: str, source: str) -> tuple[dict[str, Any], str]:
    """The keys between two lines of `---`, and the text after them."""
    first, _, rest = text.lstrip().partition("\n")
    mark = first.strip()
    if mark not in _FRONT_MATTER:
        return {}, text
    end = re.search(rf"^(?:{re.escape(mark)}|\.\.\.)[^\S\n]*$", rest, re.MULTILINE)
    if end is None:
        raise UserError(f"{source} opens front matter with {mark} and never closes it. Add a line of {mark}.")
    lines_before = "\n" * text.count("\n", 0, len(text) - len(rest))  # They keep an error's line number true.
    keys = parse_document(
        lines_before + rest[: end.start()], f"The front matter of {source}", _FRONT_MATTER[mark]
    )
    return keys, rest[end.end() :]


def with_text(keys: dict[str, Any], text: str, source: str) -> dict[str, Any]:
    """Where the keys already give a goal, all of the text is background."""
    spelt = {fold_key(key): key for key in keys}
    goal_key, background_key = spelt.get("goal", "goal"), spelt.get("background", "background")
    goal, background = keys.get(goal_key), _trimmed(text)
    if not goal:
        goal, background = split_text(text)
        if not goal:
            raise UserError(
                f"{source} is empty, so it has no goal. Say on its first line what should be done."
            )
        if goal.startswith(("```", "~~~")):
            raise UserError(f"{source} starts with a code block. Say on a line above it what should be done.")
    given = keys.get(background_key) or ""
    if not isinstance(given, str):
        raise UserError(f"{source}: background should be text. Write it below the goal instead.")
    return {**keys, goal_key: goal, background_key: paragraphs(given, background)}


def split_text(text: str) -> tuple[str, str]:
    """The goal and the background. It never fails, so a form can call it as the user types."""
    comments = _LEADING_COMMENTS.match(text)
    assert comments
    goal, _, rest = text[comments.end() :].lstrip().partition("\n")
    goal = with_plain_spaces(goal).strip()
    if marks := _HEADING_MARKS.match(goal):
        goal = _CLOSING_MARKS.sub("", goal[marks.end() :]).strip()
    elif underline := _UNDERLINE.match(rest):
        rest = rest[underline.end() :]
    return goal, paragraphs(comments[0], rest)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, map(_trimmed, texts)))


def _trimmed(text: str) -> str:
    """Without blank lines at either end. The first line keeps its indent, as code needs."""
    first_line = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[first_line:].rstrip()


def _as_document(text: str, source: str) -> dict[str, Any] | None:
    if _STARTS_AS_A_DOCUMENT.match(text):
        return parse_document(text, source, "")
    if "goal" not in text.lower():
        return None
    with suppress(UserError):
        if "goal" in map(fold_key, keys := parse_document(text, source, "")):
            return keys
    # Much prose is valid YAML, so only the keys of a plan, as the manual spells them, make it one.
    known, written = {*Plan.keys(), *Lane.keys()}, _YAML_KEY.findall(text)
    first = _FIRST_YAML_KEY.match(text)
    if not (first and first[1] in known and "goal" in written and len(known.intersection(written)) > 1):
        return None
    try:
        return parse_document(text, source, ".yaml")
    except UserError:
        if "checks" in written or "lanes" in written:
            raise
        return None
