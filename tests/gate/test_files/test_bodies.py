"""Telling a renamed test from a lost one, and a test from its empty shell."""

import pytest

from support.judging import Project
from twokey.gate.runners.results import Case
from twokey.gate.test_files.bodies import Bodies, hollowed, vacuous
from twokey.gate.test_files.renames import living_on
from twokey.workspace.tree_files import TreeFiles

PY = "tests/test_a.py"
TEST = "def test_a():\n    assert f('x', 1) == 2\n"
RENAMED = TEST.replace("test_a", "test_b")
HELPED = "def make():\n    return 1\n\n\ndef test_a():\n    assert f(make()) == 2\n"
TWO = (
    "class A:\n    def test_a(s):\n        assert f(1)\n\nclass B:\n    def test_a(s):\n        assert f(2)\n"
)
HEIR = "class A:\n    def test_a(s):\n        assert f(1)\nclass B(A): ...\n"
JS = 'it("a", () => {\n  expect(f(1)).toBe(2);\n});\n'
GO = "func TestA(t *testing.T) {\n\tif f() != 2 {\n\t\tt.Fail()\n\t}\n}\n"
ROW = '\t\t{"b", 2},\n'
ROWS = (
    'func TestA(t *testing.T) {\n\tfor _, c := range []row{\n\t\t{"a", 1},\n' + ROW + "\t} {\n"
    '\t\tif f(c.in) != c.expected {\n\t\t\tt.Errorf("no")\n\t\t}\n\t}\n}\n'
)
TRIED = "def test_a():\n    try:\n        assert f('x', 1) == 2\n    except {}:\n        {}\n"
CAUGHT = 'it("a", (done) => {\n  try {\n    expect(f(1)).toBe(2);\n  } catch (e) { HANDLE }\n});\n'
RUST = "#[test]\nfn a() {\n    assert_eq!(f(), 2);\n}\n"


def bodies(folder, before, after):
    project = Project(folder, before)
    repo = project.site.repo
    return [Bodies(TreeFiles(repo, tree), list(after)) for tree in (repo.head(), project.tree(after))]


def cases(file, names):
    return [Case(file, name, "passed") for name in names.split()]


@pytest.mark.parametrize(
    ("before", "after", "gone", "added", "living"),
    [
        (TEST, RENAMED, "test_a", "test_b", 1),
        (
            TEST,
            'def test_b():\n    """Doc."""\n    assert f(\n        "x",\n        1,\n    ) == 2\n',
            "test_a",
            "test_b",
            1,
        ),
        (TEST, RENAMED, "test_a[1] test_a[2]", "test_b[1] test_b[3]", 1),
        (TEST, RENAMED.replace("2", "3"), "test_a", "test_b", 0),
        (TEST, RENAMED.replace("'x'", "'x '"), "test_a", "test_b", 0),
        (TEST, RENAMED, "test_a", "", 0),
        (TEST + TEST.replace("test_a", "test_c"), RENAMED, "test_a test_c", "test_b", 1),
        (HELPED, HELPED.replace("make", "build").replace("test_a", "test_b"), "test_a", "test_b", 1),
        (TEST, "def g(*a):\n    return 2\n" + RENAMED.replace(" f(", " g("), "test_a", "test_b", 0),
        (TWO, TWO.replace("class B", "class C"), "B::test_a", "C::test_a", 1),
        (TWO, TWO.replace("class B", "class C").replace("2", "1"), "B::test_a", "C::test_a", 0),
    ],
    ids=[
        "renamed",
        "reformatted",
        "one parameter changed",
        "expectation changed",
        "input changed",
        "not collected",
        "two became one",
        "helper renamed too",
        "subject swapped",
        "class renamed",
        "copy of a namesake",
    ],
)
def test_a_test_lives_on_only_with_the_same_body(tmp_path, before, after, gone, added, living):
    old, new = bodies(tmp_path, {PY: before}, {PY: after})
    assert len(list(living_on(cases(PY, gone), cases(PY, added), old, new))) == living


STEPS = "def test_a():\n    x = make(3)\n    assert x.a == 1\n    assert x.b == 2\n"
SPLIT = STEPS.replace("test_a", "test_b").replace("1\n", "1\ndef test_c():\n    x = make(3)\n")
TABLE = "@pytest.mark.parametrize('s, n, want', {})\ndef test_b(s, n, want):\n    assert f(s, n) == want\n"
EACH = "it.each({})('gives %i', ({}) => {{\n  expect(f(n)).toBe(want);\n}});\n"


@pytest.mark.parametrize(
    ("before", "after", "added", "lives"),
    [
        (TEST, RENAMED + "    assert f('y', 2) == 3\n", "test_b", True),
        (TEST, RENAMED.replace("    assert", "    if False:\n        assert"), "test_b", False),
        (TEST, RENAMED.replace("    assert", "    return\n    assert"), "test_b", False),
        (TEST, RENAMED.replace("== 2", "== 2 or True"), "test_b", False),
        (TEST, "class A:\n    def test_a(s):\n        s.assertEqual(m.f('x', 1), 2)\n", "A::test_a", True),
        (TEST, "class A:\n    def test_a(s):\n        assert f('x', 1)\n", "A::test_a", False),
        (TEST, "class A:\n    def test_a(s):\n        f('x', 1) == 2\n", "A::test_a", False),
        (STEPS, SPLIT, "test_b test_c", True),
        (STEPS, SPLIT, "test_b", False),
        (STEPS, SPLIT.replace("make(3)", "make(4)", 1), "test_b test_c", False),
        (TEST, TABLE.format("[('y', 0, 0), ('x', 1, 2)]"), "test_b[0] test_b[1]", True),
        (TEST, "ROWS = [pytest.param('x', 1, 2, id='a')]\n" + TABLE.format("ROWS"), "test_b[a]", True),
        (TEST, TABLE.format("[('x', 1, 3), ('y', 1, 2)]"), "test_b[0] test_b[1]", False),
        (JS, EACH.format("[[0, 0], [1, 2]]", "n, want"), "gives 0,gives 1", True),
        (JS, EACH.format("[{ want: 2, n: 1 }]", "{ n, want }"), "gives 1,gives 2", True),
        (JS, EACH.format("[[2, 1]]", "n, want"), "gives 2,gives 3", False),
    ],
)
def test_a_test_lives_on_where_each_of_its_assertions_does(tmp_path, before, after, added, lives):
    path, name, gap = ("a.test.js", "a", ",") if before == JS else (PY, "test_a", " ")
    old, new = bodies(tmp_path, {path: before}, {path: after})
    heirs = [Case(path, each, "passed") for each in added.split(gap)]
    assert bool(list(living_on(cases(path, name), heirs, old, new))) == lives


def test_a_table_with_a_skipped_row_stands_for_no_test(tmp_path):
    old, new = bodies(tmp_path, {PY: TEST}, {PY: TABLE.format("[('y', 0, 0), ('x', 1, 2)]")})
    heirs = [Case(PY, "test_b[0]", "passed"), Case(PY, "test_b[1]", "skipped")]
    assert not list(living_on(cases(PY, "test_a"), heirs, old, new))


def test_one_row_of_a_table_does_not_stand_for_another(tmp_path):
    old, new = bodies(tmp_path, *({"a.test.js": EACH.format(f"[[{n}, 2]]", "n, want")} for n in (1, 5)))
    gone, added = ([Case("a.test.js", f"gives {n}", "passed")] for n in (1, 5))
    assert not list(living_on(gone, added, old, new))


def test_a_new_test_that_does_nothing_is_noticed(tmp_path):
    text = TEST + "def test_b():\n    assert True\ndef test_c():\n    import a\ndef test_d():\n    pass\n"
    _, new = bodies(tmp_path, {PY: TEST}, {PY: text})
    found = vacuous(cases(PY, "test_a test_b test_c test_d"), new)
    assert [case.name for case in found] == ["test_b", "test_d"]


def test_an_inherited_test_lives_on_in_a_renamed_class(tmp_path):
    before = {
        "tests/mixins.py": "class M:\n    def test_a(s):\n        assert f(1)\n",
        PY: "class A(M): ...\n",
    }
    old, new = bodies(tmp_path, before, {PY: "class B(M): ...\n"})
    assert list(living_on(cases(PY, "A::test_a"), cases(PY, "B::test_a"), old, new)) == [f"{PY}::A::test_a"]


@pytest.mark.parametrize(
    ("path", "name", "before", "after", "empty"),
    [
        (PY, "test_a", TEST, "def test_a():\n    f('x', 1)\n    assert True\n", True),
        (PY, "test_a", TEST, TEST.replace("    assert", "    return\n    assert"), True),
        (PY, "test_a", TEST, "def test_a():\n    gives('x', 1, 2)\n", False),
        (PY, "test_a", "def test_a():\n    f(1)\n", "def test_a():\n    f(2)\n", False),
        (PY, "B::test_a", HEIR, HEIR + "class C:\n    def test_a(s):\n        f(1)\n", False),
        (PY, "B::test_a", HEIR, HEIR.replace("...", "\n    def test_a(s):\n        pass"), True),
        ("a.test.js", "suite::a", JS, JS.replace("  expect", "  // expect"), True),
        ("a.test.js", "a", JS, JS.replace("toBe", "toEqual"), False),
        ("a_test.go", "TestA", GO, "func TestA(t *testing.T) {\n}\n", True),
        ("src/lib.rs", "tests::a", RUST, RUST.replace("assert_eq!(f(), 2)", "assert!(true)"), True),
        ("src/lib.rs", "tests::a", RUST, RUST.replace("assert_eq!(", 'println!("{} {}", '), True),
        ("a_test.go", "TestA", ROWS, ROWS.replace("Errorf", "Logf"), True),
        ("a_test.go", "TestA", ROWS, ROWS.replace('t.Errorf("no")', 't.Log("at")\n\t\t\tt.Fail()'), False),
        ("a_test.go", "TestA", ROWS, ROWS.replace('t.Errorf("no")', "report(t, c)"), False),
        ("a_test.go", "TestA", ROWS, ROWS.replace(ROW, ""), True),
        ("a_test.go", "TestA", ROWS, ROWS.replace(ROW, "") + ROWS.replace("TestA", "TestB"), False),
        ("a_test.go", "TestA", ROWS, ROWS.replace(ROW, ROW + '\t\t{"c", 3},\n'), False),
        (PY, "test_a", TEST, TRIED.format("AssertionError", "pass"), True),
        (
            PY,
            "test_a",
            TEST,
            TRIED.format("KeyError:\n        pass\n    except Exception as e", "print(e)"),
            True,
        ),
        (PY, "test_a", TEST, TRIED.format("KeyError", "pass"), False),
        (PY, "test_a", TEST, TRIED.format("AssertionError", "print(1)\n        raise"), False),
        (PY, "test_a", TEST, TEST.replace("assert", "with suppress(AssertionError):\n        assert"), True),
        ("a.test.js", "a", JS, CAUGHT.replace("HANDLE", ""), True),
        ("a.test.js", "a", JS, CAUGHT.replace("HANDLE", "done(e);"), False),
    ],
)
def test_a_test_without_its_assertions_is_noticed(tmp_path, path, name, before, after, empty):
    old, new = bodies(tmp_path, {path: before}, {path: after})
    file = "package" if path.endswith((".go", ".rs")) else path
    assert bool(list(hollowed(cases(file, name), old, new))) == empty
