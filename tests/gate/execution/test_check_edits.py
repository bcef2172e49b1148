"""The tree that lands is the tree that passed."""

from support.judging import Project, outcome, said, told

RATES = {
    "rates.txt": "1\n",
    "rates.py": "RATE = 1\n",
    "Makefile": 'test:\n\techo "RATE = $$(cat rates.txt)" > rates.py\n\tgrep -qf rates.txt rates.py\n',
}


def test_a_generated_file_that_the_change_left_stale_is_named(tmp_path):
    project = Project(tmp_path, RATES, "make test")
    judgement = project.judge({"rates.txt": "2\n"})
    assert outcome(judgement) == ("needs_review", "check_edited"), told(judgement)
    assert "`make test` rewrote rates.py" in said(judgement, "check_edited")
    assert not project.judge({"rates.txt": "2\n", "rates.py": "RATE = 2\n"}).findings


def test_a_check_that_rewrites_its_expectation_lets_no_wrong_work_pass(tmp_path):
    check = "sh greet.sh > out; cmp -s out hello.snap || mv out hello.snap"
    project = Project(tmp_path, {"greet.sh": "echo hello\n", "hello.snap": "hello\n"}, check)
    assert outcome(project.judge({"greet.sh": "echo wrong\n"})) == ("needs_review", "check_edited")


def test_an_edit_that_the_base_gets_too_is_a_note_unless_it_undoes_the_change(tmp_path):
    project = Project(tmp_path, RATES | {"rates.py": "RATE = 0\n"}, "make test")
    judgement = project.judge({"README.md": "Hello\n"})
    assert (judgement.verdict, [each.kind for each in judgement.findings]) == ("verified", ["check_edited"])
    assert outcome(project.judge({"rates.py": "RATE = 7\n"})) == ("needs_review", "check_edited")


def test_the_check_that_made_the_edit_is_the_one_named_and_a_lock_file_is_a_note(tmp_path):
    checks = ("true", "test ! -f a || rm kept", "date +%N > uv.lock")
    judgement = Project(tmp_path, {"kept": "", "uv.lock": ""}, *checks).judge({"a": ""})
    found = [(each.level, each.path, each.message.split("`")[1]) for each in judgement.findings]
    assert found == [("review", "kept", checks[1]), ("note", "uv.lock", checks[2])]


def test_generated_source_that_the_change_lacks_is_named(tmp_path):
    check = "for f in *.in; do cp $f ${f%.in}.py; done; date > usual.py; date +%N > $$.txt"
    project = Project(tmp_path, {"a.in": "A = 1\n", "a.py": "A = 1\n", "notes.txt": ""}, check)
    judgement = project.judge({"b.in": "B = 1\n"})
    assert outcome(judgement) == ("needs_review", "check_edited"), told(judgement)
    assert "wrote b.py as it ran" in said(judgement, "check_edited")
    assert not project.judge({"b.in": "B = 1\n", "b.py": "B = 1\n"}).findings
