"""What an independent agent's reply must hold."""

import re
from typing import get_args

from ...domain.delegation import Delegation
from ...domain.delta import DELTA_KEYS, DELTA_LISTS, delta_from
from ...domain.planning import Defence, ProbeAnswer, Product, Readiness
from ...domain.reply_values import Fields, as_text, items, truth
from ...domain.reply_values import texts as listed_texts
from .drafts import read_plan
from .findings import Point, attacks
from .replies import Malformed, checked, flag, texts, word
from .result import reviewed_plan

_LABELS = re.compile(r"\W*((?:R\d+\b(?:\W|and\b)*)+)", re.IGNORECASE)
_PAST = {"approve": "approved", "reject": "rejected"}
_PROBE_LABELS = re.compile(r"\W*((?:F\d+\b(?:\W|and\b)*)+)(.+)", re.DOTALL)
_STAGE = re.compile(r"(?:stage\W*)?([A-G])(?![a-z])|(?:\d+-)([a-g])-", re.IGNORECASE)


def read_delta(fields: Fields, d: Delegation) -> Product:
    if fields.keys().isdisjoint({*DELTA_KEYS, "verdict", "code_ready"} - {"confidence"}):
        raise Malformed(f"It has none of the lists {', '.join(DELTA_LISTS)}.")
    delta = delta_from(fields)
    return Product(delta=delta.but(**{key: checked(key, getattr(delta, key)) for key in DELTA_LISTS}))


def read_defence(fields: Fields, d: Delegation) -> Product:
    named = {
        "facts": [*items(fields.get("facts")), *items(fields.get("rules"))],
        "gaps": [*items(fields.get("gaps")), *items(fields.get("residual_risks"))],
    }
    product, found = read_delta(fields | named, d), attacks(d.planned)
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
    said = re.sub(
        r"^(approve|reject)(?![a-z])", lambda found: _PAST[found[1]], as_text(fields.get("verdict")).lower()
    )
    verdict, conditions = word({"verdict": said}, "verdict", get_args(Readiness)), texts(fields, "conditions")
    if verdict == "approved_with_conditions" and not conditions:
        raise Malformed("`approved_with_conditions` needs `conditions`.")
    stage = _STAGE.match(as_text(fields.get("reopen")).strip())
    if verdict == "rejected" and not stage:
        raise Malformed("`rejected` needs `reopen`: one letter from A to G.")
    reopen = (stage[1] or stage[2]).upper() if stage and verdict == "rejected" else None
    answers = tuple(
        ProbeAnswer(label=label, text=found[2].strip())
        for answer in (*_titled(fields, "probe_answers"), *conditions)
        if (found := _PROBE_LABELS.match(answer))
        for label in re.findall(r"F\d+", found[1])
    )
    return product.but(verdict=verdict, conditions=conditions, reopen=reopen, probe_answers=answers)


def read_compiled(fields: Fields, d: Delegation) -> Product:
    product, ready = read_delta(fields, d), flag(fields, "code_ready")
    assert product.delta
    if truth(fields.get("next_command_ok")) is False:
        gaps = (*product.delta.gaps, "The next command would not carry out this plan.")
        product, ready = product.but(delta=product.delta.but(gaps=gaps)), False
    reviewed = reviewed_plan(d)
    plan = read_plan(fields["plan"], reviewed) if ready and isinstance(fields.get("plan"), dict) else None
    known = {*reviewed.constraints, *(step for lane in reviewed.lanes for step in lane.steps)}
    return product.but(
        code_ready=ready,
        order=_titled(fields, "order"),
        verification=_titled(fields, "verification"),
        notes=tuple(note for note in _titled(fields, "notes") if note not in known),
        plan=plan,
    )


def _titled(fields: Fields, key: str) -> tuple[str, ...]:
    """A list of text, also from an object whose keys are titles."""
    written = fields.get(key)
    if not isinstance(written, dict):
        return texts(fields, key)
    return checked(key, (f"{title}: {' '.join(listed_texts(body))}" for title, body in written.items()))
