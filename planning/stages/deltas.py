"""What an independent agent's reply must hold."""

import re
from typing import get_args

from ...domain.delegation import Delegation
from ...domain.delta import DELTA_LISTS, Delta
from ...domain.planning import Defence, Product, Readiness
from .drafts import read_plan
from .findings import Point, attacks
from .replies import Fields, Malformed, flag, texts, tidy, word
from .result import reviewed_plan

_LABELS = re.compile(r"\W*((?:R\d+\b(?:\W|and\b)*)+)", re.IGNORECASE)
_STAGE = re.compile(r"(?:stage\W*)?([A-G])(?![a-z])|(?:\d+-)([a-g])-", re.IGNORECASE)


def read_delta(fields: Fields, d: Delegation) -> Product:
    if fields.keys().isdisjoint(DELTA_LISTS):
        raise Malformed(f"It has none of the lists {', '.join(DELTA_LISTS)}.")
    lists = {key: texts(fields, key) for key in DELTA_LISTS}
    return Product(delta=Delta(**lists, confidence=word(fields, "confidence", ("low", "medium", "high"))))


def read_defence(fields: Fields, d: Delegation) -> Product:
    product, found = read_delta(fields, d), attacks(d.planned)
    assert product.delta
    delta = product.delta
    risks = (*delta.gaps, *delta.challenges, *delta.conflicts)
    answers = [*((text, True) for text in delta.facts), *((text, False) for text in risks)]
    defences = [
        Defence(attack=attack.text, text=_unlabelled(text), is_rule=is_rule)
        for attack in found
        for text, is_rule in answers
        if _answers(text, attack) and _unlabelled(text)
    ]
    # The labels are only the brief's request. A delta without any is read in the order that it asks for.
    if not defences and len(answers) >= len(found) and not any(_LABELS.match(text) for text, _ in answers):
        pairs = zip(found, answers, strict=False)
        defences = [Defence(attack=attack.text, text=text, is_rule=rule) for attack, (text, rule) in pairs]
    answered = {defence.attack for defence in defences}
    if missed := [attack.label for attack in found if attack.text not in answered]:
        raise Malformed(
            f"It leaves {', '.join(missed)} unanswered. Give each a rule in `facts` or a residual risk in"
            " `gaps`, starting with its label."
        )
    return product.but(defences=tuple(defences))


def _answers(text: str, attack: Point) -> bool:
    labels = _LABELS.match(text)
    return attack.label in re.findall(r"R\d+", labels[1].upper()) if labels else attack.text in text


def _unlabelled(text: str) -> str:
    return re.sub(r"^\W*R\d+\b(?:[\s,&/]*(?:and\s+)?R\d+\b)*[\s:.)\]*–—-]*", "", text, flags=re.IGNORECASE)


def read_verdict(fields: Fields, d: Delegation) -> Product:
    product = read_delta(fields, d)
    verdict, conditions = word(fields, "verdict", get_args(Readiness)), texts(fields, "conditions")
    if verdict == "approved_with_conditions" and not conditions:
        raise Malformed("`approved_with_conditions` needs `conditions`.")
    stage = _STAGE.match(str(fields.get("reopen") or "").strip())
    if verdict == "rejected" and not stage:
        raise Malformed("`rejected` needs `reopen`: one letter from A to G.")
    reopen = (stage[1] or stage[2]).upper() if stage and verdict == "rejected" else None
    return product.but(verdict=verdict, conditions=conditions, reopen=reopen)


def read_compiled(fields: Fields, d: Delegation) -> Product:
    product, ready = read_delta(fields, d), flag(fields, "code_ready")
    if isinstance(titled := fields.get("notes"), dict):
        notes = tuple(tidy(f"{title}: {' '.join(texts(titled, title))}") for title in titled)
    else:
        notes = texts(fields, "notes")
    plan = read_plan(fields["plan"], reviewed_plan(d)) if ready and fields.get("plan") else None
    return product.but(code_ready=ready, notes=notes, plan=plan)
