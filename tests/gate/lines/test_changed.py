"""Which lines of a change count as code that a test should run. Those that do end in a `!` comment."""

import pytest

from twokey.domain.change import FileChange
from twokey.domain.hunks import Hunk
from twokey.gate.lines.changed import FileCode, changed_code
from twokey.gate.lines.evidence import evidence_from
from twokey.gate.lines.mutants import breaks, removal
from twokey.gate.lines.reverting import Reverting
from twokey.gate.lines.statements import statements_of
from twokey.gate.syntax.change import Change, ChangedFile
from twokey.gate.syntax.tree import Source

SAMPLES = {
    "a.py": '''"""Docs."""
import os
from typing import TYPE_CHECKING, TypeVar
if TYPE_CHECKING:
    LATER = compute()
__all__ = ["f"]
T = TypeVar("T")
LIMIT = 3  # !
class A(Base):
    size: int
    @property
    def todo(self):
        raise NotImplementedError
def f(a,
      b=2):
    global LIMIT
    logger.info("a is %s",
                a)
    if verbose:
        self._log.debug("more")
    try:
        total = add(  # !
            # a comment
            a,  # !
        )
    except KeyError:  # !
        pass
    if a: return 1  # !
    elif b:  # !
        print(b)  # !
    else:
        return math.log(a)  # !
if __name__ == "__main__":
    main()
''',
    "a.ts": """import { b } from "./b";
export type Id = string;
export interface Shape {
  size: number;
}
export { b };
export const LIMIT = 3; // !
export const twice = (x: number) =>
  x * 2; // !
export default function f(a: number): number {
  let later: number;
  console.log(a);
  switch (a) { // !
    case 1: // !
      break; // !
  }
  try {
    later = g(a); // !
  } catch (error) {
    throw error; // !
  }
  if (a) // !
    return 1; // !
  else
    return 2; // !
}
export class A {
  size = 1; // !
  name: string;
  grow() {
    this.size++; // !
  }
}
""",
    "a.cjs": """"use strict";
const fs = require("fs");
const { join } = require("path");
function f(list) {
  return list.map((each) => { // !
    return each + 1; // !
  });
}
exports.g = function () {
  return 1; // !
};
module.exports = { f };
""",
    "a.go": """package a
import "log"
type T struct{ n int }
const Limit = 3
func F(a int) int {
\tlog.Printf("%d", a)
\tif a > 1 { // !
\t\ta++ // !
\t}
\treturn a // !
}
""",
    "a.rs": """use std::fmt;
pub struct T { n: i32 }
pub fn f(a: i32) -> i32 {
    let b = a + 1; // !
    b // !
}
#[cfg(test)]
mod tests {
    #[test]
    fn works() { assert_eq!(super::f(1), 2); }
}
""",
    "a.rb": "# A comment\ndef f(a) # !\n  a + 1 # !\nend\n\n",
}


class Tree:
    def files(self, tree):
        return []


def evidence(files):
    """`files` has each path's old and new text. Every line of them counts as changed."""
    diffs = {}
    for path, (old, new) in files.items():
        hunk = Hunk(range(old.count("\n")), range(new.count("\n")))
        diffs[path] = ChangedFile(
            FileChange(path=path, status="modified"), old.encode(), new.encode(), (hunk,)
        )
    return evidence_from(changed_code(Tree(), "", Change(diffs, ())), {})


def counted(files):
    return {file.path: sorted(file.statuses()) for file in evidence(files).files}


def flagged(text):
    return [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("!")]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", SAMPLES)
def test_only_statements_that_a_test_should_run_count(path, ending):
    assert counted({path: ("", SAMPLES[path].replace("\n", ending))}) == {path: flagged(SAMPLES[path])}


@pytest.mark.parametrize(
    "path",
    [
        "tests/a.py",
        "a.test.js",
        "conftest.py",
        "docs/conf.py",
        "setup.py",
        "vite.config.ts",
        "a.d.ts",
        "a.md",
    ],
)
def test_tests_docs_and_settings_are_not_counted(path):
    assert counted({path: ("", "x = f(1)\n")}) == {}


def test_code_that_was_only_moved_or_formatted_is_not_new():
    old = "def f(a):\n    b = g(a, 'x')\n    return b\n"
    new = 'def h(a):\n    b = g(\n        a,\n        "x",\n    )\n    b += 1  # !\n    return b\n'
    assert counted({"a.py": (old, ""), "b.py": ("", new)}) == {"b.py": flagged(new)}


def test_a_copy_of_an_old_statement_in_a_new_branch_is_new():
    old = "def f(a):\n    return a\n"
    new = "def f(a):\n    if a:  # !\n        return a  # !\n    return a\n"
    assert counted({"a.py": (old, new)}) == {"a.py": flagged(new)}


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.cjs", "a.go"])
def test_every_mutant_is_other_code_that_still_parses(path):
    source = Source(path, SAMPLES[path])
    edits = [edit for each in statements_of(source) for edit in (removal(each), *breaks(each)) if edit]
    assert len(edits) >= 3
    for edit in edits:
        mutant = Source(path, edit.applied(source).decode())
        assert mutant.is_whole and mutant.code != source.code, edit


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "def f(a, wait: int = 30):\n    pass\n"),
        ("a.js", "function f(wait = 30) {}\n"),
        ("a.ts", "function f(a: number, wait: number = 30) {}\n"),
    ],
)
def test_a_changed_default_counts(path, code):
    assert counted({path: (code, code.replace("30", "60"))}) == {path: [1]}


@pytest.mark.parametrize("text", ["f(1);" * 2000 + "\n", "f(1);\n" * 5001], ids=["minified", "long"])
def test_a_file_past_the_limits_is_named_as_not_measured(text):
    assert evidence({"a.js": ("", text)}).report()["not_measured"] == ["a.js"]


def test_a_new_annotation_changes_no_statement():
    assert counted({"a.py": ("x = f(1)\n", "x: list[int] = f(1)\n")}) == {}
    assert counted({"a.ts": ("let x = f(1);\n", "let x: number = f<number>(1);\n")}) == {}


@pytest.mark.parametrize(
    ("old", "new", "is_tried"),
    [
        ("return min(a, b)", "return max(a, b)", True),
        ("return a - b", "return b - a", True),
        ("return a.strip()", "return a.strip().lower()", True),
        ("total = a\n    return total", "result = a\n    return result", False),
        ("total = 0\n    for each in a:\n        total += each\n    return total", "return sum(a)", False),
        ("return a * 2", "twice = a * 2\n    return twice", False),
    ],
)
def test_a_hunk_that_renames_or_regroups_is_not_put_back(old, new, is_tried):
    old, new = (f"def f(a, b):\n    {body}\n" for body in (old, new))
    hunk = Hunk(range(1, old.count("\n")), range(1, new.count("\n")))
    diff = ChangedFile(FileChange(path="a.py", status="modified"), old.encode(), new.encode(), (hunk,))
    assert Reverting(FileCode(diff)).without(hunk, 1) == (old.encode() if is_tried else None)
