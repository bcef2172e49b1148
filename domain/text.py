"""Making text from agents, files and users safe to store and to show."""

import re
from collections.abc import Iterable

from .secret_shapes import MASK, mask_shapes

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


def _escape(match: re.Match[str]) -> str:
    code = ord(match.group())
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def visible(text: str) -> str:
    """Control and bidi characters as escapes. Newlines and tabs stay."""
    return _INVISIBLE.sub(_escape, text)


def one_line(text: str, width: int | None = None) -> str:
    line = visible(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def storable(text: str) -> str:
    """Without lone surrogates, which neither JSON writers nor SQLite accept."""
    return text.encode("utf-8", "backslashreplace").decode()


def clip(text: str, limit: int) -> str:
    """Head and tail of a long text, with a note of what is left out."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n… {len(text) - limit:,} characters left out …\n{text[head - limit :]}"


def mask(text: str, secrets: Iterable[str]) -> str:
    """Without these values, or anything in a well-known format of keys."""
    for secret in secrets:
        text = text.replace(secret, MASK)
    return mask_shapes(text)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def amount(size: float) -> str:
    """A number of bytes."""
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
