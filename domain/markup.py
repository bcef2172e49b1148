"""Keeping others' text from acting on a forge: in a commit message, a pull request or a Markdown page.

Such text can't sign for anyone, skip CI, close an issue, mention people, run a command or add a heading.
"""

import re
from collections.abc import Callable, Iterator

_SKIPS_CI = re.compile(
    r"\[(\s*(?:(?:skip|no)[\s_-][^][]{1,40}|[^][]{1,40}[\s_-]skip)\s*)\]|\*{3}(NO_CI)\*{3}", re.IGNORECASE
)
_CLOSES = re.compile(
    r"\b((?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
    r"[*_]{0,3}(?::[*_]{0,3}\s{0,9}|\s+))(?:issues?\s+)?"
    r"(?=[*_[<]{0,3}(?:[\w./-]{0,200}#\d|GH-\d|https?://\S{1,300}/(?:issues|pull|work_items)/\d))",
    re.IGNORECASE,
)
_SPAN_OR_MARK = re.compile(
    r"(?P<escape>\\[\\`<!])|(?<!`)(?P<span>(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks))(?!`)"
    r"|(?P<stray>`+)|(?P<mention>\\?(?<![A-Za-z0-9])@\w(?:[\w./-]*\w)?)|(?P<html><|!(?=\[)|&(?=#?\w+;))"
)
_LEAD = r"^((?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]))*[ \t]*)"
_BLOCK = re.compile(_LEAD + r"(?=#{1,6}(?:\s|$)|~~~|[-=|:][-=|: \t]*$|\[[^]\n]*\]:)", re.MULTILINE)
_COMMAND = re.compile(r"^([ \t]*)(/[a-z][\w-]*)(?=\s|$)", re.MULTILINE | re.IGNORECASE)
_SIGNATURE = re.compile(r"^(?=[ \t]*(?:\w+(?:-\w+)+|BREAKING CHANGE)[ \t]*:)", re.MULTILINE)
_FENCE = re.compile(r"(`{3,})[\w+-]*")


def inert_words(text: str) -> str:
    """For plain text. Apply it before wrapping, and `inert_lines` after."""
    return _outside_code(_disarmed(text), stray=lambda ticks: "'", html=str)


def inert_lines(text: str) -> str:
    """No line starts a heading, a trailer or a bot's command."""
    text = _COMMAND.sub(r"\1`\2`", _BLOCK.sub(r"\1\\", text))
    return _SIGNATURE.sub("> ", text)


def as_markdown(text: str) -> str:
    """Markdown that shows as this text. Its code, lists and emphasis still show as such."""
    return "\n".join(_markdown_lines(_disarmed(text).splitlines()))


def without_html(markdown: str) -> str:
    """For a commit message that becomes a pull request, where `Vec<T>` would vanish and `<h1>` be live."""
    return _SPAN_OR_MARK.sub(lambda found: f"\\{found[0]}" if found["html"] else found[0], markdown)


def code_span(text: str) -> str:
    """One line of text as code, whatever backticks it has."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _markdown_lines(lines: list[str]) -> Iterator[str]:
    fence = ""
    for line in lines:
        if fence and re.fullmatch(rf"{fence}`*", line.strip()):
            yield fence
            fence = ""
        elif fence:
            yield _SIGNATURE.sub(" ", line)
        elif opening := _FENCE.fullmatch(line.rstrip()):
            fence = opening[1]
            yield line
        else:
            yield inert_lines(_outside_code(line, stray=_escaped, html=_escaped))
    if fence:
        yield fence


def _escaped(marks: str) -> str:
    return "".join(f"\\{mark}" for mark in marks)


def _disarmed(text: str) -> str:
    """These two work in code spans too, since CI and the forge search a commit message as plain text."""
    while (changed := _SKIPS_CI.sub(lambda found: f"({found[1] or found[2]})", text)) != text:
        text = changed
    return _CLOSES.sub(lambda found: f"{found[1].rstrip()} the issue in ", text)


def _outside_code(text: str, *, stray: Callable[[str], str], html: Callable[[str], str]) -> str:
    """Mentions become code. A stray backtick goes, since it would pair with one of those."""

    def replacement(found: re.Match[str]) -> str:
        if found["mention"]:
            before = " " if text[found.start() - 1 : found.start()] == "`" else ""
            after = " " if text[found.end() : found.end() + 1] in ("`", "\\") else ""
            return f"{before}{code_span(found[0].lstrip(chr(92)))}{after}"
        if found["stray"]:
            return stray(found[0])
        return html(found[0]) if found["html"] else found[0]

    return _SPAN_OR_MARK.sub(replacement, text)
