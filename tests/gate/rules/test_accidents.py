"""Bulk, secrets, markers and lock files in a diff; proof by what a change does; and our own bugs."""

import re
from pathlib import Path

import pytest

from support.delegations import NO_REPLY, child, configure, delegate
from support.judging import Project, outcome, said, told
from support.repos import FIXED, QUICK_CHECK, commit, write
from twokey.domain.project import Preparation
from twokey.gate.rules import registry
from twokey.gate.rules.rule import Rule
from twokey.workspace.trees import edited, merge_with_markers

PASSWORD = "k8Zq-41xv-Tw9p"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"calc.py": 'def add(a, b):\n    """Ad them."""\n    return a + b\n'}, "true")


def many(project, folder, number):
    repo = project.site.repo
    entry = b"100644 " + repo.objects.run("hash-object", "-w", "--stdin", stdin=b"0123456789").strip()
    return edited(repo, repo.head(), {f"{folder}/{n}.txt".encode(): entry for n in range(number)})


@pytest.mark.parametrize(
    ("folder", "number", "words"),
    [
        ("web/node_modules/left-pad", 200, "200 files (2 kB) in web/node_modules/"),
        (".venv/lib", 3, "3 files (30 B) in .venv/"),
        ("out", 500, "500 files (5 kB), 500 of them in out/"),
    ],
)
def test_a_mass_of_files_asks_for_review_with_count_and_size(project, folder, number, words):
    judgement = project.judge(many(project, folder, number))
    assert outcome(judgement) == ("needs_review", "bulk") and words in said(judgement, "bulk")


def test_a_large_file_or_log_asks_for_review_with_its_size(project):
    judgement = project.judge({"dump.bin": b"\0" * 6_000_000, "build.log": "line\n" * 40_000})
    assert [each.message.partition(": ")[2] for each in judgement.findings] == [
        "build.log (200 kB).",
        "dump.bin (6 MB).",
    ]


def test_many_ordinary_files_and_a_fixture_named_like_a_dependency_are_no_bulk(project):
    assert project.judge(many(project, "locales", 200)).verdict == "verified"
    assert project.judge(many(project, "tests/fixtures/node_modules/a", 2)).verdict == "verified"


@pytest.mark.parametrize("padding", [0, 1_100_000], ids=["small", "too large to parse"])
def test_a_value_from_a_copied_env_file_is_named_but_never_shown(project, padding):
    text = f"DEBUG=true\nHOST=localhost\nDB_PASSWORD={PASSWORD}\n"
    write(project.root, {".env": text})
    copied = Preparation(copies=(".env",))
    judgement = project.judge({"tests/settings.env": text + "#" * padding}, preparation=copied)
    assert "tests/settings.env holds the value of DB_PASSWORD" in said(judgement, "secret_value")
    assert judgement.verdict == "needs_review" and PASSWORD not in judgement.model_dump_json()
    assert not project.judge(
        {"tests/settings.env": "DEBUG=true\nHOST=localhost\n"}, preparation=copied
    ).findings


def test_a_variables_value_is_a_finding_unless_the_repository_already_holds_it(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", PASSWORD)
    change = {"notes.md": f"Use\n{PASSWORD}\n"}
    (finding,) = Project(tmp_path / "a", {"b": ""}, "true").judge(change).findings
    assert (finding.kind, finding.path, finding.line) == ("secret_value", "notes.md", 2)
    assert not Project(tmp_path / "b", {"example": PASSWORD}, "true").judge(change).findings


def test_conflict_markers_are_never_verified(project):
    repo, ours, theirs = project.site.repo, project.tree({"a.md": "1\n"}), project.tree({"a.md": "2\n"})
    merged, _ = merge_with_markers(repo, repo.head(), ours, theirs)
    judgement = project.judge(merged)
    assert outcome(judgement) == ("rejected", "conflict_markers") and "a.md:1" in judgement.gap
    assert outcome(project.judge({"a.md": "1\r\n>>>>>>> main\r\n"})) == ("needs_review", "conflict_markers")
    assert outcome(project.judge({"a.rst": "Title\n=======\n>>>>>>>> quoted\n"})) == ("verified",)


def test_a_lock_file_outside_the_scope_asks_for_review(project):
    assert outcome(project.judge({"a": "", "web/package-lock.json": "{}"}, scope=("a",))) == (
        "needs_review",
        "out_of_scope",
    )
    assert project.judge({"b": "", "package-lock.json": "{}"}, scope=("a",)).verdict == "rejected"


def test_an_inferred_tag_asks_for_proof_only_of_a_change_in_behaviour(project):
    source = (project.root / "calc.py").read_text()
    typo, logic = {"calc.py": source.replace("Ad ", "Add ")}, {"calc.py": source.replace("a + b", "b + a")}
    assert outcome(project.judge(typo, tags=("bugfix",), tags_inferred=True)) == ("verified",)
    assert outcome(project.judge(typo, tags=("bugfix",))) == ("needs_review", "no_failing_test")
    assert outcome(project.judge(logic, tags=("bugfix",), tags_inferred=True)) == (
        "needs_review",
        "no_failing_test",
    )


def test_an_inferred_tag_asks_no_proof_of_tool_settings_or_translations(project):
    chores = {".github/workflows/ci.yml": "on: push\n", "locale/es.po": 'msgid "a"\n'}
    assert outcome(project.judge(chores, tags=("bugfix",), tags_inferred=True)) == ("verified",)
    assert project.judge({"rates.json": "{}"}, tags=("bugfix",), tags_inferred=True).verdict == "needs_review"


def test_a_goal_that_says_fix_of_a_typo_is_verified(shop, home):
    configure(home, {"mine": child({"README.md": "# The shop\n"})})
    d = delegate({"goal": "Fix typo in the README", "checks": ["true"]})
    assert ("bugfix" in d.plan.lanes[0].tags, d.verdict) == (True, "verified")


def test_a_claimed_file_that_is_ignored_is_named_with_its_rule(shop, home):
    write(Path.home(), {".config/git/ignore": "*.sql\n"})
    configure(home, {"mine": child({"billing/total.py": FIXED, "db/2.sql": "select 1;\n"})})
    d = delegate({"goal": "Round once.", "checks": [QUICK_CHECK]})
    assert d.verdict == "needs_review"
    assert re.search(
        r"db/2.sql is claimed.*`\*.sql` in .*ignore:1", said(d.lanes[0].judgement, "ignored_file")
    )


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("mv db/1.sql db/start.sql; echo 'select 4;' >> db/start.sql", "needs_review"),
        ("rm db/1.sql; echo 'drop table other;' > db/scratch.sql", "verified"),
    ],
)
def test_a_file_that_is_moved_to_an_ignored_name_and_edited_is_no_plain_deletion(shop, home, script, verdict):
    commit(shop, {"db/1.sql": "select 1;\nselect 2;\nselect 3;\n"})
    write(Path.home(), {".config/git/ignore": "*.sql\n"})
    configure(home, {"mine": child(reply=NO_REPLY, script=script)})
    d = delegate({"goal": "Tidy the schema.", "checks": ["true"]})
    assert (d.verdict, [file.path for file in d.candidate.files]) == (verdict, ["db/1.sql"])
    if verdict == "needs_review":
        assert "db/start.sql is much like it" in said(d.lanes[0].judgement, "ignored_file")


@pytest.mark.parametrize("reads_files", [False, True])
def test_a_bug_in_a_rule_verifies_nothing_and_leaves_its_traceback(project, monkeypatch, reads_files):
    broken = Rule("broken", "review", "", check=lambda facts: {}["x"], reads_files=reads_files)
    rules = (*registry.all_rules(), broken)
    monkeypatch.setattr(registry, "all_rules", lambda: rules)
    judgement = project.judge({"a": ""})
    assert outcome(judgement) == ("unverified", "rule_failed"), told(judgement)
    log = Path(said(judgement, "rule_failed").rpartition(" is in ")[2]).read_text()
    assert log.count("KeyError: 'x'") == 1 and "test_accidents.py" in log
