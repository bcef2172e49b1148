"""What is run once, and what is run again."""

import asyncio

import pytest

from support.judging import Counter, Project
from support.repos import write
from twokey.domain.project import Preparation
from twokey.gate.gate import Gate


@pytest.fixture
def runs(tmp_path):
    return Counter(tmp_path)


@pytest.fixture
def project(tmp_path, runs):
    return Project(tmp_path, {"a": ""}, runs.tick)


def test_the_base_runs_once_for_gates_that_share_only_the_disk(project, runs):
    async def lanes():
        await asyncio.gather(*(Gate(project.site).warm(project.criteria()) for _ in range(4)))

    asyncio.run(lanes())
    project.warm(scope=("a",), tags=("docs",))
    assert len(runs) == 1


def test_another_setup_or_an_edited_copy_runs_the_base_again(project, runs):
    copied = Preparation(copies=(".env",))
    project.warm(preparation=Preparation(setup="true"))
    project.warm(preparation=copied)
    (project.root / ".env").write_text("A=1\n")
    project.warm(preparation=copied)
    assert len(runs) == 3
    for text in ("A=1\n", "A=2\n"):
        write(project.root, {"conf/local": text})
        project.warm(preparation=Preparation(copies=("conf",)))
    assert len(runs) == 5


def test_a_verified_tree_is_not_run_again_but_a_failed_one_is(project, runs):
    first, again = project.judge({"b": ""}), project.judge({"b": ""}, scope=("b",))
    assert (again.verdict, again.runs, len(runs)) == ("verified", first.runs, 2)
    mended = [f"test ! -f b || test -f {runs.file}.ok"]
    assert project.judge({"b": ""}, checks=mended).verdict == "rejected"
    runs.file.with_suffix(".ok").touch()
    assert project.judge({"b": ""}, checks=mended).verdict == "verified"


def test_a_base_that_could_not_start_is_tried_again(project, runs):
    program = runs.file.with_name("program")
    assert project.judge({"b": ""}, checks=[str(program)]).verdict == "unverified"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o700)
    judgement = project.judge({"b": ""}, checks=[str(program)])
    assert [(run.step, run.passed) for run in judgement.runs] == [("check", True), ("base", True)]


def test_a_damaged_entry_costs_only_a_run(project, runs):
    project.warm()
    for entry in (project.site.home.data / "gate").glob("*/*"):
        entry.write_bytes(b'{"trials": [\xff')
    assert (project.judge({"b": ""}).verdict, len(runs)) == ("verified", 3)


def test_exclusive_checks_never_overlap(project, tmp_path):
    criteria = project.criteria(
        [{"run": f"mkdir {tmp_path}/busy && sleep 0.1 && rmdir {tmp_path}/busy", "exclusive": True}]
    )

    async def lanes():
        handbacks = [project.handback({name: "x"}) for name in "bcd"]
        return await asyncio.gather(*(Gate(project.site).judge(criteria, each) for each in handbacks))

    assert [judgement.verdict for judgement in asyncio.run(lanes())] == ["verified"] * 3
