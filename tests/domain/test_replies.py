import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twokey.domain.delta import delta_from
from twokey.domain.replies import Unreadable, find_reply

KEYS = ("goal", "lanes")
PLAN = {
    "goal": "Round once",
    "lanes": [
        {"name": "a", "goal": "Cart", "steps": ["Use {total} in [cart]", "See http://x.test/a"]},
        {"name": "b", "goal": "Tax", "steps": ["Don't round"], "read_only": False},
    ],
}
FLAT, PRETTY = json.dumps(PLAN), json.dumps(PLAN, indent=2)


@pytest.mark.parametrize(
    "text",
    [
        FLAT.replace("}]}", "},]}"),
        PRETTY.replace("false", "false,"),
        PRETTY.replace('"Cart",', '"Cart", // the } first'),
        PRETTY.replace('"lanes"', '/* two */ "lanes"'),
        PRETTY.replace('"Cart",', '"Cart"'),
        PRETTY.replace("    },\n", "    }\n"),
        PRETTY.replace("\n", "\r\n").replace("false", "False"),
        repr(PLAN),
        PRETTY.replace('"goal"', "goal").replace('"name"', "name"),
        json.dumps({"response": PLAN}),
        FLAT.replace('}, {"name"', '}], "lanes": [{"name"'),
    ],
    ids=range(11),
)
@pytest.mark.parametrize(
    "around", ["{}", 'I read {{x}}.\n```json\n{}\n```\nUse `{{"a": 1}}`.', 'log {{"a\nSo: {}']
)
def test_what_models_commonly_write_is_read_whole(text, around):
    assert find_reply(around.format(text), KEYS) == PLAN


def test_unescaped_quotes_line_breaks_and_backslashes_stay_in_their_text():
    reply = find_reply('{"goal": "Say "hi" to \\d+", "lanes": ["a\n\n```\n{b}\n```"]}', KEYS)
    assert reply == {"goal": 'Say "hi" to \\d+', "lanes": ["a\n\n```\n{b}\n```"]}


@pytest.mark.parametrize("whole", [FLAT, PRETTY, json.dumps(PLAN, indent=0)], ids=range(3))
def test_reply_cut_anywhere_is_unreadable_and_no_earlier_one_stands_in(whole):
    for end in range(whole.index(":") + 1, len(whole)):
        with pytest.raises(Unreadable, match=r"line \d+, column \d+"):
            find_reply(f'{{"goal": "A first thought"}}\n{whole[:end]}', KEYS)


@pytest.mark.parametrize("whole", [FLAT, PRETTY], ids=range(2))
def test_one_lost_or_doubled_mark_never_gives_a_part_of_the_plan(whole):
    for at in (at for at, mark in enumerate(whole) if mark in '{}[],:"'):
        for text in (whole[:at] + whole[at + 1 :], whole[:at] + whole[at] + whole[at:]):
            try:
                reply = find_reply(text, KEYS)
            except Unreadable:
                continue
            assert reply is None or len(reply.get("lanes", ())) == 2, (text, reply)


@given(st.text("{}[]\",:\n\\'/* goal`", max_size=80))
def test_any_text_is_read_or_refused(noise):
    try:
        reply = find_reply('{"goal": ' + noise, KEYS)
    except Unreadable as error:
        assert str(error).startswith("It is")
    else:
        assert reply is None or "goal" in reply


def test_delta_takes_findings_as_objects_and_under_other_names():
    delta = delta_from(
        {
            "Challenges": [{"severity": "high", "text": "It leaks."}],
            "risks": "It is slow.",
            "facts": [{"finding": "R1", "rule": "Close it."}],
            "gaps": ["None"],
            "evidenceRefs": [{"path": "a.py", "line": 3}, "b.py:4"],
        }
    )
    assert delta.challenges == ("It leaks. (severity: high)", "It is slow.")
    assert (delta.facts, delta.gaps, delta.evidence_refs) == (("R1: Close it.",), (), ("a.py:3", "b.py:4"))


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("medium-high", "medium"),
        ("High.", "high"),
        ("very low", "low"),
        (0.9, "high"),
        ("30%", "low"),
        (None, "medium"),
    ],
)
def test_confidence_is_understood(said, meant):
    assert delta_from({"confidence": said}).confidence == meant
