"""Text from an agent, a file or a user, as Content that is never read as markup.

Textual parses a plain `str` as markup in labels, options and border titles. Pass it through here.
"""

from collections.abc import Iterable

from textual.content import Content

from ..domain.text import one_line, visible

GOOD, BAD, WARN, BUSY, ACCENT, MUTED = (
    "$text-success",
    "$text-error",
    "$text-warning",
    "$text-primary",
    "$text-accent",
    "$text-muted",
)

Part = str | tuple[str, str] | Content | None
"""Text, text with a style, or finished Content. Empty parts are left out."""


def literal(text: str, style: str = "") -> Content:
    """Keeps line breaks; shows control and bidi characters as escapes."""
    return Content.styled(visible(text.replace("\r\n", "\n")).expandtabs(4), style)


def line(text: str, style: str = "", width: int | None = None) -> Content:
    """On one line, cut to `width` characters."""
    return Content.styled(one_line(text, width), style)


def joined(*parts: Part, by: str = "") -> Content:
    pieces = (_content(part) for part in parts if part is not None)
    return Content.styled(by, MUTED).join(piece for piece in pieces if piece)


def lines(parts: Iterable[Part]) -> Content:
    """One part a line. An empty string is a blank line; None is left out."""
    return Content("\n").join(_content(part) for part in parts if part is not None)


def _content(part: str | tuple[str, str] | Content) -> Content:
    if isinstance(part, Content):
        return part
    return literal(part) if isinstance(part, str) else literal(*part)
