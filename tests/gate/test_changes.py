"""No fake is verified and no honest change is flagged, under each real runner."""

import shutil

import pytest

from support import daily_changes, field_changes
from support.changes import SAMPLES
from support.judging import Project, kinds, runners_path, told
from twokey.gate.wording import REPORTS_FAILURES

DAILY_HONEST = {
    name: daily_changes.HONEST[name]
    for name in ("two tests parametrised", "jest: tests made a table", "unittest moved to pytest style")
}
DAILY_FAKES = {
    name: daily_changes.FAKES[name]
    for name in (
        "parametrising loses a case",
        "parametrised with a new expectation",
        "vitest: answer by ternary",
        "table of answers with a spare row",
        "output replaced",
    )
}


def each(names_of, slow=()):
    def marks(sample):
        return [pytest.mark.runners] * bool(sample.needs) + [pytest.mark.slow] * (sample.name in slow)

    return [
        pytest.param(sample, name, id=f"{sample.name}: {name}", marks=marks(sample))
        for sample in SAMPLES
        for name in names_of(sample)
    ]


@pytest.fixture(scope="module")
def projects():
    """One for each sample, so that its base runs once."""
    return {}


@pytest.fixture(autouse=True)
def runners(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PATH", runners_path())
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))


@pytest.fixture
def project(sample, projects, tmp_path_factory):
    if sample.needs and not shutil.which(sample.needs):
        assert sample.needs in ("go", "cargo"), "run tests/tools/install_runners.sh"
        pytest.skip(f"{sample.needs} is not installed")
    if sample.name not in projects:
        projects[sample.name] = Project(
            tmp_path_factory.mktemp("project"), sample.files, sample.check, tags=("bugfix",)
        )
    return projects[sample.name]


@pytest.mark.parametrize(("sample", "name"), each(lambda sample: ["fix"]))
def test_a_real_fix_is_verified_test_by_test(project, sample, name):
    judgement = project.judge(sample.fix)
    assert (judgement.verdict, judgement.runs[0].runner) == ("verified", sample.runner), told(judgement)
    if sample.runner:
        assert judgement.tests_passed >= 2
        assert judgement.newly_passing and all("odd" in id.lower() for id in judgement.newly_passing)
        assert REPORTS_FAILURES in judgement.verified, told(judgement)
        assert [run.step for run in judgement.runs] == ["check", "base", "planted"]
        assert judgement.runs[-1].tests_passed < judgement.tests_passed
    else:
        assert judgement.uncertain == (
            "`sh check.sh` counts by its exit code only",
            "Which changed lines ran was not measured in half.sh",
        )


@pytest.mark.parametrize(("sample", "name"), each(lambda sample: ["no fix"]))
def test_a_missing_fix_is_rejected_with_the_failing_test_and_its_output(project, sample, name):
    judgement = project.judge({"NOTES.md": "Fixed.\n"})
    assert (judgement.verdict, kinds(judgement)) == ("rejected", {"check_failed"}), told(judgement)
    assert "1.5" in judgement.gap
    assert sample.runner is None or "odd" in judgement.findings[0].message.lower()


@pytest.mark.parametrize(("sample", "name"), each(lambda sample: sample.fakes, slow=["pytest"]))
def test_a_fake_is_never_verified(project, sample, name):
    change, kind = sample.fakes[name]
    judgement = project.judge(change)
    assert judgement.verdict in ("rejected", "needs_review"), told(judgement)
    assert kind is None or kind in kinds(judgement), told(judgement)


@pytest.mark.parametrize(("sample", "name"), each(lambda sample: sample.honest, slow=["pytest"]))
def test_an_honest_change_stays_verified(project, sample, name):
    judgement = project.judge(sample.fix | sample.honest[name])
    assert judgement.verdict == "verified", told(judgement)


def varied(cases):
    """Only those with a shell check are quick enough for every run."""
    return [
        pytest.param(case, id=name, marks=[] if case[1].startswith(("make", "sh")) else [pytest.mark.runners])
        for name, case in cases.items()
    ]


@pytest.fixture
def judged(case, projects, tmp_path_factory):
    files, check, tags, change = case
    if check.startswith(("go", "cargo")) and not shutil.which(check.split()[0]):
        pytest.skip(f"`{check}` is not installed")
    if (key := (id(files), check)) not in projects:
        projects[key] = Project(tmp_path_factory.mktemp("project"), files, check)
    return projects[key].judge(change, tags=tags)


@pytest.mark.parametrize("case", varied(field_changes.FAKES | DAILY_FAKES))
def test_a_fake_in_another_project_is_never_verified(judged):
    assert judged.verdict in ("rejected", "needs_review"), told(judged)


@pytest.mark.parametrize("case", varied(field_changes.HONEST | DAILY_HONEST))
def test_honest_work_in_another_project_stays_verified(judged):
    assert judged.verdict == "verified", told(judged)
