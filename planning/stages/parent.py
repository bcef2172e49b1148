"""What the planner's reply must hold at each of its stages."""

import re

from ...domain.delegation import Delegation
from ...domain.planning import Closure, Option, Probe, Product, Requirement, Ruling
from ...domain.reply_values import Fields, as_text, first_of, truth
from .drafts import read_plan
from .replies import Malformed, flag, tables, text, texts

_MOST_EXCHANGES = 2
_FEWEST_OPTIONS = 3
_MOST_PROBES = 8


def may_ask(d: Delegation, step: str) -> bool:
    planning = d.planned
    asked = [e for e in planning.exchanges if (e.question.kind, e.question.step) == ("questions", step)]
    return planning.commission.attended and len(asked) < _MOST_EXCHANGES


def read_draft(fields: Fields, d: Delegation) -> Product:
    questions = texts(fields, "questions")
    if questions and may_ask(d, "draft"):
        return Product(questions=questions)
    if questions and not first_of(fields, "plan", "goal", "lanes", "steps"):
        raise Malformed("Nobody can answer a question now. Assume the likeliest answer, and give the plan.")
    return Product(plan=read_plan(_plan_in(fields), d.proposal.plan))


def _plan_in(fields: Fields) -> object:
    """What stands beside a `plan` key, such as `risks`, belongs to the plan too."""
    inner = fields.get("plan")
    if not isinstance(inner, dict):
        return fields
    return {**{key: value for key, value in fields.items() if key != "plan"}, **inner}


def read_request(fields: Fields, d: Delegation) -> Product:
    if (questions := texts(fields, "questions")) and may_ask(d, "preprocess"):
        return Product(questions=questions)
    return Product(
        request=text(fields, "request"),
        non_goals=texts(fields, "non_goals"),
        reasoning=text(fields, "reasoning", required=False),
    )


def read_options(fields: Fields, d: Delegation) -> Product:
    of, written = " of each option", tables(fields, "options", "name", "summary")
    names = [text(each, "name", "title", "id", of=of) for each in written]
    kept = _kept(as_text(first_of(fields, "kept", "chosen")), names)
    options = tuple(
        Option(
            name=name, summary=_summary(each), kept=name == kept or (not kept and each.get("kept") is True)
        )
        for name, each in zip(names, written, strict=True)
    )
    if len({option.summary.lower() for option in options}) < _FEWEST_OPTIONS:
        raise Malformed(f"`options` must hold {_FEWEST_OPTIONS} or more that differ.")
    if sum(option.kept for option in options) != 1:
        raise Malformed("`kept` must be the name of exactly one option.")
    return Product(options=options, reasoning=text(fields, "reasoning", required=False))


def _kept(said: str, names: list[str]) -> str | None:
    """The name itself, or else the only name that holds it or is in it."""
    said = said.strip().lower()
    exact = [name for name in names if name.lower() == said]
    near = [name for name in names if said and (_holds(name.lower(), said) or _holds(said, name.lower()))]
    meant = exact or near
    return meant[0] if len(meant) == 1 else None


def _holds(whole: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", whole) is not None


def _summary(option: Fields) -> str:
    """With its cost and its risk, if those have keys of their own."""
    rest = {key: value for key, value in option.items() if key not in ("name", "kept")}
    return text({"summary": rest}, "summary", of=" of each option")


def read_requirements(fields: Fields, d: Delegation) -> Product:
    of = " of each requirement"
    requirements = tuple(
        Requirement(
            text=text(each, "text", "requirement", "description", of=of),
            verify=text(each, "verify", "verification", "verified_by", of=of),
        )
        for each in tables(fields, "requirements", "text", "verify")
    )
    if not requirements:
        raise Malformed("`requirements` must hold at least one.")
    return Product(requirements=requirements, split=texts(fields, "split"))


def read_closure(fields: Fields, d: Delegation) -> Product:
    if (still_open := texts(fields, "open") + texts(fields, "questions")) and may_ask(d, "closure"):
        return Product(questions=still_open)
    if still_open:
        raise Malformed(
            *(f"This is still open, and nobody can answer now. Close it: {x}" for x in still_open)
        )
    of = " of each closure"
    return read_requirements(fields, d).but(
        closures=tuple(
            Closure(dependency=text(each, "dependency", of=of), resolution=text(each, "resolution", of=of))
            for each in tables(fields, "closures", "dependency", "resolution")
        ),
        rulings=tuple(map(_ruling, tables(fields, "rulings", "finding", "ruling"))),
        plan=read_plan(fields.get("plan"), d.proposal.plan),
    )


def _ruling(fields: Fields) -> Ruling:
    of, said = " of each ruling", as_text(first_of(fields, "accepted", "decision", "ruling"))
    accepted = True if said.lower().startswith("part") else truth(said)
    ruling, reason = text(fields, "ruling", required=False), text(fields, "reason", required=False)
    if len(ruling.split()) < 2:
        ruling, reason = reason, ""
    finding = text(fields, "finding", "label", "id", of=of)
    label = re.match(r"\W*([A-Z]\d+)\b", finding, re.IGNORECASE)
    return Ruling(
        label=label[1].upper() if label else finding,
        accepted=flag(fields, "accepted", of=of) if accepted is None else accepted,
        text=ruling,
        reason=reason,
    )


def read_probes(fields: Fields, d: Delegation) -> Product:
    proposed, of = tables(fields, "probes", "assumption", "run"), " of each probe"
    if "probes" not in fields or len(proposed) > _MOST_PROBES:
        raise Malformed(f"`probes` must be a list of at most {_MOST_PROBES}.")
    probes = (
        Probe(assumption=text(x, "assumption", of=of), run=text(x, "run", "command", "cmd", of=of))
        for x in proposed
    )
    return Product(probes=tuple(probes))
