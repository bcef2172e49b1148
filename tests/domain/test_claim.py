import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twokey.domain.claim import Claim, claim_problem, find_claim, read_claim, without_claim
from twokey.workspace.process import lines

REPLY = '{"decision": "implemented", "files": ["a.py"]}'
NESTED = '{"a": ' * 2500 + "1" + "}" * 2500
NOISE = st.lists(
    st.one_of(
        st.binary(), st.sampled_from([b'{"', b'{"decision":', b"}", b"[" * 2000, b"```", b"\n", b'"\\ud800"'])
    )
).map(b"".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["command", "passed", "path"]), inner),
    max_leaves=6,
)


@given(NOISE)
def test_reply_after_any_bytes_is_found(noise):
    text = f"{noise.decode(errors='replace')}\n\n{REPLY}\n"
    assert find_claim(text).files == ("a.py",)
    assert REPLY not in without_claim(text)


@given(st.dictionaries(st.sampled_from([name for name in Claim.model_fields if name != "decision"]), VALUES))
def test_objection_is_never_lost_to_a_malformed_field(fields):
    claim = read_claim({**fields, "Decision": "Disagree"})
    assert json.loads(claim.model_dump_json())["decision"] == "disagree"


@given(st.lists(NOISE, max_size=5))
def test_stream_of_any_bytes_gives_the_same_lines_however_it_is_cut(chunks):
    async def read(pieces):
        stream = asyncio.StreamReader()

        async def feed():
            for piece in pieces:
                stream.feed_data(piece)
                await asyncio.sleep(0)
            stream.feed_eof()

        feeding = asyncio.ensure_future(feed())
        found = [line async for line in lines(stream)]
        await feeding
        return found

    assert asyncio.run(read(chunks)) == asyncio.run(read([b"".join(chunks)]))


@pytest.mark.parametrize(
    "text", [REPLY, f"```json\n{REPLY}\n```", f'{{"decision": "disagree"}}\n{REPLY}\n{{"log": 1}}']
)
def test_last_object_with_a_decision_is_the_reply(text):
    assert find_claim(text).decision == "implemented"


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ('{"decision": "disagree", "objections": ["Tax."],}', "disagree"),
        ("Hm.\n{'decision': 'question', 'summary': 'Tax?'}", "question"),
        ('```json\n{\n  "decision": "gave_up",\n  "summary": "Tax is', "gave_up"),
        (json.dumps({"decision": "disagree", "summary": "Tax", "files": [{"path": "a"}] * 3000}), "disagree"),
        ('{"decision": "implemented", "summary": "Tax",}', "implemented"),
        ('{"decision": "implemented", "summary": "Tax', None),
        (
            '{"summary": "Tax", "x": ' + NESTED + ', "decision": "disagree"}',
            "disagree",
        ),
        (REPLY + '\nNo, wait.\n{"decision": "disagree", "summary": "Tax is', "disagree"),
        ("    return {'decision': 'disagree'}  # Tax", None),
    ],
    ids=range(9),
)
def test_objection_is_heard_in_a_reply_that_is_not_valid_json(text, decision):
    claim = find_claim(text)
    assert (claim and claim.decision) == decision
    assert claim is None or "Tax" in claim.summary + "".join(claim.objections)


@pytest.mark.parametrize(
    "files",
    [
        "a.py, src/b.py",
        "a.py,src/b.py",
        "`a.py` src/b.py",
        "- a.py\n- src/b.py (new)",
        ["a.py, src/b.py"],
        [{"path": "a.py", "change": "edited"}, {"file": "src/b.py"}],
        {"modified": ["a.py"], "added": ["src/b.py"]},
        {"a.py": "rounds once", "src/b.py": "new"},
    ],
    ids=range(8),
)
def test_files_are_understood_however_they_are_listed(files):
    assert read_claim({"decision": "Implemented.", "files": files}).files == ("a.py", "src/b.py")


def test_names_with_commas_and_spaces_stay_whole_in_a_list():
    names = ["Notes, old.md", "read me.txt", "a,b.csv"]
    assert read_claim({"decision": "done", "files": names}).files == tuple(names)


def test_checks_and_empty_answers_are_understood():
    checks = [
        {"cmd": "a", "result": "PASSED (12 tests)"},
        {"command": "b", "exit_code": 1},
        {"command": "c", "passed": None},
        {"command": "d", "passed": False},
    ]
    claim = read_claim({"decision": "implemented", "checks": checks, "deviations": "None."})
    assert [(each.command, each.passed) for each in claim.checks] == [("a", True), ("b", False), ("d", False)]
    assert claim.deviations == ()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (REPLY, ""),
        ("No JSON here.", ""),
        ('{"decision": "perhaps"}', "must be one of: implemented, disagree"),
        ('{"decision": "implemented", "x": ' + "[" * 2500 + "]" * 2500 + "}", "limit of 32 levels"),
        ('{"decision": "implemented", "files": ["a.py"', "never closed"),
    ],
    ids=range(5),
)
def test_reply_is_read_or_its_problem_is_named(text, words):
    assert words in claim_problem(text) and bool(words) == bool(claim_problem(text))
