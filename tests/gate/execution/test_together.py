"""Lanes that are green alone and red together."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from support.judging import quick_project
from twokey.gate.execution.subset import smallest_failing
from twokey.gate.gate import Gate


def culprits(project, changes):
    trees = {name: project.tree(change) for name, change in changes.items()}
    return asyncio.run(Gate(project.site).failing_subset(project.criteria(), trees))


def test_the_lanes_that_break_a_test_together_are_named_on_a_red_base(tmp_path):
    project = quick_project(tmp_path, {"apart": "! test -f b -a -f d", "awaited": "test -f a"})
    changes = {name: {name: ""} for name in "abcd"}
    assert project.judge(dict.fromkeys("abcd", "")).verdict == "rejected"
    assert culprits(project, changes) == ("b", "d")


def test_the_lanes_that_conflict_are_named(tmp_path):
    project = quick_project(tmp_path, {"green": "true"}, {"x": "0\n"})
    assert culprits(project, {"a": {"x": "1\n"}, "b": {"y": ""}, "c": {"x": "2\n"}}) == ("a", "c")


@given(
    st.integers(2, 64).flatmap(
        lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), min_size=1, max_size=3))
    )
)
def test_the_smallest_set_is_found_in_few_runs(drawn):
    lanes, guilty, runs = [str(n) for n in range(drawn[0])], set(map(str, drawn[1])), []

    async def fails(few):
        runs.append(few)
        return guilty <= set(few)

    assert set(asyncio.run(smallest_failing(lanes, fails))) == guilty
    assert len(runs) <= 40
