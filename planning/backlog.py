"""A Markdown list as a backlog: one plan for each top-level item."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent
from typing import NamedTuple

from ..domain.base import fold_key
from ..domain.documents import MAX_DEPTH, too_deep, with_plain_spaces
from ..domain.errors import UserError
from ..domain.plan import Plan
from .plans import plan_from
from .text_plans import front_matter, paragraphs, tidied, with_text

MAX_ITEMS = 100
MAX_LINES = 20_000

_DEEPEST_TOKEN = 2 * MAX_DEPTH  # A level of a list is two tokens: the list and its item.
_MARKER = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)")
_PASTED_BULLET = re.compile(r"^•(?=\s)", re.MULTILINE)
_LINE_START = re.compile(r"^(?:[^\S\n]|[-*+•#\d.)\[\]x])++", re.MULTILINE)
_CHECKBOX = re.compile(r"\[([ xX])\](?:\s+|$)")


class Backlog(NamedTuple):
    plans: list[Plan]
    ticked: int
    """How many items were left out because they are ticked, as in `- [x]`."""


@dataclass
class _Item:
    text: str
    sections: list[list[str]]
    """The prose outside the list, under each heading that the item is below."""


def is_list(text: str) -> bool:
    """Whether pasted text is a backlog. Under a title, a list is only the background of one goal."""
    try:
        _, body = front_matter(tidied(text, ""), "")
        return bool(_MARKER.match(body)) and (body.count("\n") > MAX_LINES or len(_items(body, "")) > 1)
    except UserError:
        return False


def read_backlog(text: str, source: str = "The list") -> Backlog:
    """An item's first line is its goal, and the rest its background. Front matter applies to every item."""
    keys, body = front_matter(tidied(text, source), source)
    if own := {"goal", "lanes"}.intersection(map(fold_key, keys)):
        raise UserError(
            f"{source}: the items of a list can't share {min(own)!r}. Remove it from the front matter."
        )
    items = _items(body, source)
    if not items:
        raise UserError(f"{source} holds no Markdown list. Start each task on a line of its own with `- `.")
    to_do = [(number, item) for number, item in enumerate(items, 1) if not _is_ticked(item.text)]
    if not to_do:
        raise UserError(f"Every item of {source} is ticked, so there is nothing to do. Untick one.")
    if len(to_do) > MAX_ITEMS:
        raise UserError(f"{source} has {len(to_do):,} items, over the limit of {MAX_ITEMS}. Split the list.")
    plans = []
    for number, item in to_do:
        where = f"{source}, item {number}"
        shared = (prose for section in item.sections for prose in section)
        plans.append(plan_from(with_text(keys, paragraphs(_unboxed(item.text), *shared), where), where))
    return Backlog(plans, len(items) - len(to_do))


def _is_ticked(text: str) -> bool:
    box = _CHECKBOX.match(text)
    return box is not None and box[1] != " "


def _unboxed(text: str) -> str:
    box = _CHECKBOX.match(text)
    return text[box.end() :] if box else text


def _items(text: str, source: str) -> list[_Item]:
    items: list[_Item] = []
    sections: dict[int, list[str]] = {0: []}
    follows_item = False
    for tag, block in _blocks(text, source):
        if tag == "li":
            items.append(_Item(_without_marker(block), list(sections.values())))
        elif tag == "code" and follows_item:
            # A traceback that was pasted under an item is seldom indented.
            items[-1].text = paragraphs(items[-1].text, block)
            continue
        elif re.fullmatch(r"h\d", tag):
            level = int(tag[1])
            sections = {above: prose for above, prose in sections.items() if above < level} | {level: []}
        elif tag != "hr":
            sections[max(sections)].append(block)
        follows_item = tag == "li"
    return [item for item in items if _unboxed(item.text).strip()]


def _blocks(text: str, source: str) -> Iterator[tuple[str, str]]:
    """The HTML tag and the text of each top-level item, and of each block outside the lists."""
    from markdown_it import MarkdownIt

    if text.count("\n") > MAX_LINES:
        raise UserError(
            f"{source} is over the limit of {MAX_ITEMS} items in {MAX_LINES:,} lines. Split the list."
        )
    text = dedent(_LINE_START.sub(lambda start: with_plain_spaces(start[0]), text))
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST_TOKEN + 2}).disable(["inline", "reference"])
    lines = text.split("\n")
    for token in parser.parse(_PASTED_BULLET.sub("-", text)):
        if token.level > _DEEPEST_TOKEN:
            raise too_deep(source)
        is_top = token.level == 1 if token.tag == "li" else token.level == 0
        if token.map and is_top and token.tag not in ("ul", "ol"):
            yield token.tag, "\n".join(lines[token.map[0] : token.map[1]])


def _without_marker(block: str) -> str:
    first, _, rest = block.partition("\n")
    return f"{_MARKER.sub('', first, count=1)}\n{dedent(rest)}".strip()
