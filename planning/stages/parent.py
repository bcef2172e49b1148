"""What the planner's reply must hold at each of its stages."""

from ...domain.delegation import Delegation
from ...domain.planning import Closure, Option, Probe, Product, Requirement, Ruling
from .drafts import read_plan
from .replies import Fields, Malformed, flag, tables, text, texts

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
    if questions and len(fields) == 1:
        raise Malformed("Nobody can answer a question now. Assume the likeliest answer, and give the plan.")
    return Product(plan=read_plan(fields.get("plan", fields), d.proposal.plan))


def read_request(fields: Fields, d: Delegation) -> Product:
    if (questions := texts(fields, "questions")) and may_ask(d, "preprocess"):
        return Product(questions=questions)
    return Product(
        request=text(fields, "request"),
        non_goals=texts(fields, "non_goals"),
        reasoning=text(fields, "reasoning", required=False),
    )


def read_options(fields: Fields, d: Delegation) -> Product:
    kept, of = text(fields, "kept").lower(), " of each option"
    options = tuple(
        Option(name=name, summary=text(each, "summary", of=of), kept=name.lower() == kept)
        for each in tables(fields, "options")
        if (name := text(each, "name", of=of))
    )
    if len({option.summary.lower() for option in options}) < _FEWEST_OPTIONS:
        raise Malformed(f"`options` must hold {_FEWEST_OPTIONS} or more that differ.")
    if sum(option.kept for option in options) != 1:
        raise Malformed("`kept` must be the name of exactly one option.")
    return Product(options=options, reasoning=text(fields, "reasoning", required=False))


def read_requirements(fields: Fields, d: Delegation) -> Product:
    of = " of each requirement"
    requirements = tuple(
        Requirement(text=text(each, "text", of=of), verify=text(each, "verify", of=of))
        for each in tables(fields, "requirements")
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
            for each in tables(fields, "closures")
        ),
        rulings=tuple(
            Ruling(
                label=text(each, "finding", of=" of each ruling").upper(),
                accepted=flag(each, "accepted"),
                reason=text(each, "reason", required=False),
            )
            for each in tables(fields, "rulings")
        ),
        plan=read_plan(fields.get("plan"), d.proposal.plan),
    )


def read_probes(fields: Fields, d: Delegation) -> Product:
    proposed, of = tables(fields, "probes"), " of each probe"
    if "probes" not in fields or len(proposed) > _MOST_PROBES:
        raise Malformed(f"`probes` must be a list of at most {_MOST_PROBES}.")
    probes = (Probe(assumption=text(x, "assumption", of=of), run=text(x, "run", of=of)) for x in proposed)
    return Product(probes=tuple(probes))
