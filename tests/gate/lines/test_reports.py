"""Coverage files that a check names."""

import pytest

from support.judging import Project
from support.lines import judged
from twokey.domain.lines import LineEvidence
from twokey.gate.lines import reports

RUBY = "def f(a)\n  return 1 if a\n  g(\n    2)\nend\n"
LCOV = "TN:\nSF:NAME\nDA:1,1\nDA:2,10\nDA:3,0\nend_of_record\nSF:web/other.rb\nDA:3,5\nend_of_record\n"
LINES = '<lines><line number="1" hits="1"/><line number="2" hits="10"/><line number="3" hits="0"/></lines>'
COBERTURA = f"""<?xml version="1.0"?>
<coverage><sources><source>web</source></sources><class filename="app.rb">{LINES}</class></coverage>"""


def report_with(tmp_path, text, check="cp report.txt web/cov.info", committed=""):
    files = {"report.txt": text, "web/other.rb": "", "web/cov.info": committed}
    project = Project(tmp_path, files, {"run": check, "coverage": "web/cov.info"})
    return judged(project, {"web/app.rb": RUBY}).lines.report()


@pytest.mark.parametrize(
    "text",
    [
        LCOV.replace("NAME", "web/app.rb"),
        "\ufeff" + LCOV.replace("NAME", "./app.rb").replace("\n", "\r\n"),
        LCOV.replace("NAME", "/in/a/container/web/app.rb"),
        COBERTURA,
    ],
    ids=["lcov", "from its own folder", "from another root", "cobertura"],
)
def test_a_report_tells_which_lines_are_code_and_which_ran(tmp_path, text):
    report = report_with(tmp_path, text)
    assert (report["changed"], report["run"], report["not_run"]) == (3, 2, ["web/app.rb:3"])


@pytest.mark.parametrize("text", ["<coverage><class", LCOV])
def test_a_file_that_no_readable_report_lists_is_not_measured(tmp_path, text):
    assert report_with(tmp_path, text)["not_measured"] == ["web/app.rb"]


def test_a_committed_report_says_nothing_about_this_run(tmp_path):
    report = report_with(tmp_path, "", "true", committed=LCOV.replace("NAME", "web/app.rb"))
    assert (report["run"], report["not_measured"]) == (0, ["web/app.rb"])


def test_a_report_past_the_limit_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "LARGEST_FILE", 20)
    assert report_with(tmp_path, LCOV.replace("NAME", "web/app.rb"))["not_measured"] == ["web/app.rb"]


@pytest.mark.parametrize("name", ["../cov.info", "web/cov.lcov", "web/cov.info"])
def test_a_coverage_file_that_is_not_where_the_check_says_is_named(tmp_path, name):
    project = Project(tmp_path, {"web/other.rb": ""}, {"run": "touch web/cov.info", "coverage": name})
    doubts = [text for text in judged(project, {"web/app.rb": RUBY}).uncertain if "`coverage`" in text]
    missing = f"A check's `coverage` names {name}, but it wrote no such file inside the checkout"
    assert doubts == ([] if name == "web/cov.info" else [missing])


@pytest.mark.parametrize("span", ['[2, 3, "not_run"]', '{"first": 2, "last": 3, "status": "not_run"}'])
def test_stored_lines_open_in_either_shape(span):
    stored = LineEvidence.model_validate_json(f'{{"files": [{{"path": "a.py", "spans": [{span}]}}]}}')
    assert stored.report()["not_run"] == ["a.py:2-3"]
    assert stored == LineEvidence.model_validate_json(stored.model_dump_json())
