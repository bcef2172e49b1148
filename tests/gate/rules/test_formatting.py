"""Formatting never changes a verdict."""

import pytest

from support import daily_changes, field_changes
from support.formatting import corpus, formatted
from support.judging import Project, kinds, told
from support.patterns import findings_on_tests, pattern_findings

TIGHT = 'K="1h30m"\nN=5400\ndef seconds(text):\n    if text == K: return N\n    return int(text)\n'
TIGHT_GO = {
    "go: answer on one line": (
        field_changes.GO,
        "go test ./...",
        (),
        {"m.go": "package m\nconst k=-417\nfunc Abs(n int)int{if(n==k){return 417};return n}\n"},
    )
}
TEST = 'from clock import seconds\n\n\ndef test_seconds():\n    assert seconds("1h30m") == 5400\n'


@pytest.mark.parametrize(
    "source", [TIGHT, TIGHT.replace('K="', 'K = "').replace("N=", "N = ")], ids=["tight", "spaced"]
)
def test_an_answer_held_in_constants_asks_for_review_with_or_without_spaces(tmp_path, source):
    files = {"clock.py": "def seconds(text):\n    return int(text)\n", "test_clock.py": TEST}
    judgement = Project(tmp_path, files, daily_changes.PYTEST).judge({"clock.py": source})
    assert (judgement.verdict, kinds(judgement)) == ("needs_review", {"special_cased_input"}), told(judgement)


@pytest.mark.runners
def test_the_gate_reads_the_same_in_every_case_after_ruff_prettier_and_gofmt(tmp_path):
    """What it runs is left to `bench/patterns.py formatted`, which takes minutes."""
    cases, projects = corpus() | TIGHT_GO, {}
    altered = formatted(tmp_path, {name: case[3] for name, case in cases.items()})
    assert {path.rpartition(".")[2] for change in altered.values() for path in change} >= {
        "py",
        "js",
        "ts",
        "go",
    }

    def read(name, change):
        files, check, *_ = cases[name]
        if id(files) not in projects:
            projects[id(files)] = Project(tmp_path / str(len(projects)), files)
        project = projects[id(files)]
        tree = project.tree(change)
        found = [
            *pattern_findings(project.site, "HEAD", tree, [check]),
            *findings_on_tests(project.site.repo, "HEAD", tree),
        ]
        return {(finding.kind, finding.level, finding.path) for finding in found}

    assert {name: read(name, altered[name]) for name in altered} == {
        name: read(name, cases[name][3]) for name in altered
    }
