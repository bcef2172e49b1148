"""The pieces of Markdown of which briefs and notes are made. Fixed words are in `prompts/`."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path


@cache
def prompt(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def section(title: str, body: str) -> str:
    return f"## {title}\n{body.strip()}" if body.strip() else ""


def bullets(items: Iterable[str]) -> str:
    """Indenting keeps an item's further lines inside it, where they can't pass for a heading of ours."""
    return "\n".join("- " + item.strip().replace("\n", "\n  ") for item in items)


def listed(title: str, items: Iterable[str]) -> str:
    body = bullets(items)
    return f"{title}:\n{body}" if body else ""


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
