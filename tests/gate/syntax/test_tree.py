import subprocess
import sys

import pytest

from twokey.gate.syntax.shell import commands
from twokey.gate.syntax.tree import Source, same_code


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "a.py",
            "def f(a,b):\n  return a+b",
            'def f(\n    a,\n    b,\n):\n    """Doc."""\n    return (a + b)',
        ),
        ("a.py", "x='it\\'s' 'so';y=1", '# Why.\r\nx = "it\'sso"  # note\r\ny = 1\r\n'),
        (
            "a.py",
            "from a import b,c\nfor (x,y) in z: f(\\\n1)",
            "from a import (b, c,)\nfor x, y in z:\n  f(1)",
        ),
        ("a.py", "x = f'{a} b'", 'x = f"{a} b"'),
        ("a.js", "const f=x=>({'a':.50})", "/** Doc. */\nconst f = (x) => ({\n  a: 0.5,\n});\n"),
        ("a.ts", "let f=x=>x as number", "let f = (x) => x as number; // note\n"),
        (
            "a.go",
            "package a\nfunc F()int{if(x){g(1)};return 1}",
            "package a\n\n// F.\nfunc F() int {\n\tif x {\n\t\tg(\n\t\t\t1,\n\t\t)\n\t}\n\treturn 1\n}\n",
        ),
        ("a.rs", "fn f()->i32{g(1)}", "/// Doc.\nfn f() -> i32 {\n    g(1)\n}\n"),
        ("a.sh", "a;b  c", "# Why.\na\nb c\n"),
    ],
)
def test_comments_docstrings_and_layout_are_no_behaviour(path, old, new):
    assert same_code(Source(path, old), Source(path, new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("a.py", "x = (1)", "x = (1,)"),
        ("a.py", "x = 1", "x = 1.0"),
        ("a.py", r"x = '\n'", r"x = r'\n'"),
        ("a.py", "x = f'{a:>3}'", "x = f'{a:>4}'"),
        ("a.py", r"x = f'a\n{b}'", r"x = f'c\n{b}'"),
        ("a.py", "x = 'a b'", "x = 'a  b'"),
        ("a.py", "x = (", "x =  ("),
        ("a.js", "function f() { return 1 }", "function f() { return\n1 }"),
        ("a.js", "x = /a/", "x = /a/i"),
        ("a.js", "for (a;;) f()", "for (;a;) f()"),
        ("a.go", "//go:build linux\npackage a", "//go:build darwin\npackage a"),
        ("a.rs", "fn f() { vec![0; 3] }", "fn f() { vec![0, 3] }"),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.sh", "cat <<E\na $b\nE\n", "cat <<E\nc $b\nE\n"),
        ("a.sh", "ls *", "ls '*'"),
        ("a.yaml", "a: 1", "a:  1"),
    ],
)
def test_any_other_difference_may_be_behaviour(path, old, new):
    assert not same_code(Source(path, old), Source(path, new))


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("cat <<EOF\npytest\n$(date)\nEOF\nls", ["cat", "date", "ls"]),
        ("echo 'a; b' # c\nif x; then y \\\n 1; fi", ["echo a; b", "x", "y 1"]),
        ('"$(dirname "$0")/a.sh" 2>&1 < in > out', ["dirname $0", "a.sh < in > out"]),
        ("a && b >/dev/null -q", ["a", "b -q"]),
    ],
)
def test_a_script_is_read_as_the_shell_reads_it(script, words):
    assert [" ".join(command.words) for command in commands(script)] == words


def test_a_command_knows_whether_its_output_or_its_failure_counts():
    found = list(commands("a | grep x; b | tee log; c && d || true; e $(f)\nexit 0\ng"))
    assert [each.words[0] for each in found if each.observed] == ["a", "f"]
    assert [each.words[0] for each in found if each.forgiven] == ["c", "d", "true", "exit", "g"]


def test_nesting_past_the_limit_is_kept_as_text():
    source = Source("a.js", "x = " + "[" * 5000 + "]" * 5000)
    assert len(source.nodes) < 300 and not source.is_whole


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.py", "".join(" " * depth + "if 'a':\n" for depth in range(700))), ("a.js", "/* " * 30_000)],
    ids=["would crash the parser", "would take it quadratic time"],
)
def test_what_the_parser_cannot_take_has_no_tree(path, text):
    assert not Source(path, text).root


def test_a_character_may_straddle_the_pieces_that_the_parser_reads():
    assert Source("a.py", "x = 1\n" + "é語 = 2\n" * 5000).is_whole


def test_a_grammar_is_loaded_only_when_a_file_needs_it():
    program = (
        "import sys; from twokey.gate.syntax.tree import Source; Source('a.go', '');"
        "print(*(name for name in sys.modules if name.startswith('tree_sitter_') and '.' not in name))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "tree_sitter_go\n"


@pytest.mark.parametrize("module", ["twokey.cli.main", "twokey.tui.app"])
def test_help_and_the_first_frame_do_not_wait_for_the_parser(module):
    # Textual's text area loads tree-sitter's core by itself, in a millisecond.
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    )
    assert [name for name in loaded.split() if name.startswith(("tree_sitter_", "twokey.gate.syntax"))] == []
