"""A claim is held against the diff and the results."""

import asyncio
import json

import pytest

from support.judging import Counter, Project, kinds
from twokey.gate.evidence.records import record_run
from twokey.gate.gate import Gate
from twokey.workspace.process import Finished

CHANGE = {"src/a b.py": "x = 1\n", "old.txt": None, "new.txt": "Some words\n"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"old.txt": "Some words\n"}, "test -f 'new.txt'")


def statuses(judgement):
    return {mark.text: mark.status for mark in judgement.marks}


def record(command, code=0):
    return json.dumps(record_run(command, None, None, Finished(code, "", 1, False, 0, ""), 0, 60))


@pytest.mark.parametrize(
    "files",
    [
        ["src/a b.py", "new.txt"],
        ["./src/a b.py", "old.txt", "new.txt"],
        ["src\\a b.py", "old.txt -> new.txt"],
        ["/data/checkouts/0a1b/003/work/src/a b.py", "`new.txt`"],
        ["src/", "new.txt (renamed)"],
        None,
    ],
)
def test_a_true_list_of_files_is_confirmed_however_it_is_spelt(project, files):
    judgement = project.judge(CHANGE, claim={"files": files})
    assert judgement.verdict == "verified"
    assert set(statuses(judgement).values()) <= {"confirmed"}


def test_files_claimed_but_unchanged_and_changed_but_unclaimed_are_contradicted(project):
    judgement = project.judge(CHANGE, claim={"files": ["new.txt", "README.md"], "summary": "Done."})
    assert (judgement.verdict, kinds(judgement)) == ("needs_review", {"claim_mismatch"})
    assert statuses(judgement) == {
        "Done.": "unchecked",
        "new.txt": "confirmed",
        "README.md": "contradicted",
        "src/a b.py": "contradicted",
    }


def test_claimed_checks_are_marked_by_the_gates_own_runs(project):
    claim = {"checks": [{"command": "test  -f new.txt", "passed": True}, {"command": "make", "passed": True}]}
    assert list(statuses(project.judge(CHANGE, claim=claim)).values()) == ["confirmed", "unchecked"]
    assert list(statuses(project.judge({"a": ""}, claim=claim)).values()) == ["contradicted", "unchecked"]


def test_a_record_is_believed_only_if_intact_and_its_check_passes_again(project):
    good = record("test -f new.txt")
    records = {"good": good, "edited": good.replace('"duration_s": 1', '"duration_s": 2'), "lost": None}
    judgement = project.judge(CHANGE, claim={"evidence": list(records)}, records=records)
    assert statuses(judgement) == {"good": "confirmed", "edited": "contradicted", "lost": "contradicted"}
    assert (judgement.verdict, kinds(judgement)) == ("needs_review", {"bad_evidence"})
    assert statuses(project.judge({"a": ""}, claim={"evidence": ["good"]}, records=records)) == {
        "good": "contradicted"
    }


def test_a_record_of_another_command_is_never_run(project, tmp_path):
    runs = Counter(tmp_path)
    judgement = project.judge(CHANGE, claim={"evidence": ["r"]}, records={"r": record(runs.tick)})
    assert (judgement.verdict, statuses(judgement), len(runs)) == ("verified", {"r": "unchecked"}, 0)


def test_a_check_without_the_record_that_the_plan_asks_for_is_noted(tmp_path):
    judgement = Project(tmp_path, {"a": ""}, "true").judge({"b": ""}, claim={}, wants_records=True)
    assert (judgement.verdict, [each.kind for each in judgement.findings]) == ("verified", ["no_evidence"])


def test_a_file_that_an_earlier_round_changed_and_this_one_put_back_may_be_claimed(project):
    claim = {"files": ["new.txt", "old.txt"]}
    handback = project.handback({"new.txt": "Other\n"}, claim, None).but(accounted_for=("old.txt",))
    judgement = asyncio.run(Gate(project.site).judge(project.criteria(), handback, project.steps.append))
    assert judgement.verdict == "verified"
    assert statuses(judgement) == {"new.txt": "confirmed", "old.txt": "unchecked"}
