"""A step's brief: its task and its own material, and nothing else."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ...domain.brief import Brief
from ...domain.delegation import Delegation
from ...domain.text import clip
from ..briefs import without_path
from ..prose import bullets, joined, section
from .material import MATERIAL
from .parent import may_ask
from .steps import Part

_SHARED = re.compile(r"\{((?:plan|delta)-(?:rules|shape))\}")
_LONGEST_ECHO = 8000
_SHORTEST_COPY = 4


@cache
def _prompt(name: str) -> str:
    return _filled((Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip())


def _filled(text: str) -> str:
    return _SHARED.sub(lambda found: _prompt(found[1]), text)


def is_from_prompt(text: str) -> bool:
    words = text.strip(" .").lower()
    rules = " ".join(map(_prompt, ("draft", "parent", "reply"))).replace("`", "").lower()
    return len(words.split()) >= _SHORTEST_COPY and words.replace("`", "") in rules


def material_for(d: Delegation, part: Part) -> dict[str, str]:
    """What is shown, by its name. Of independent agents, only one whose stage was reopened is told why."""
    reopened = any(each.stage == part.stage for each in d.planned.reopenings[-1:])
    names = (*part.material, "reopening") if reopened else part.material
    return {name: text for name in names if (text := MATERIAL[name][1](d).strip())}


def brief_for(d: Delegation, part: Part) -> Brief:
    task = "revision" if d.planned.commission.revises else part.name
    asking = _prompt("may-ask" if may_ask(d, part.name) else "may-not-ask") if part.asks else ""
    reply = _prompt("reply").replace("{shape}", _filled(part.shape))
    text = joined(
        _prompt("independent" if part.independent else "parent").replace("{base}", d.base),
        *(section(MATERIAL[name][0], body) for name, body in material_for(d, part).items()),
        section("Your task", joined(_prompt(task), asking)),
        section("Reply", joined(_prompt("delta-rules") if part.independent else "", reply)),
    )
    return _private(d, Brief(role=part.role, text=text))


def asked_again(d: Delegation, brief: Brief, reply: str, problems: Sequence[str]) -> Brief:
    again = _prompt("again").replace("{problems}", bullets(problems))
    text = joined(
        brief.text.strip(), section("Your last reply", clip(reply, _LONGEST_ECHO)), section("Now", again)
    )
    return _private(d, brief.but(text=text, follow_up=again))


def _private(d: Delegation, brief: Brief) -> Brief:
    if bundle := d.proposal.bundle:
        brief = without_path(brief, bundle)
    return without_path(brief, d.proposal.repo)
