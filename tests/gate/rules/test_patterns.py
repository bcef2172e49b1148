import pytest

from support.judging import Project
from support.patterns import pattern_findings

TESTS = {
    "tests/test_calc.py": """\
def test_total():
    assert total([0.334, 0.334, 0.334]) == 1.0


def test_add():
    assert add(2, 3) == 5


def test_slug():
    text = "Hello World"
    assert slug(text) == "hello-world"


def test_title():
    assert title("war and peace") == "War and Peace"
    assert kind("main.py") == "python"


def test_leap():
    assert not is_leap(1900)


def test_textbook():
    assert factorial(0) == 1
    assert fizz(15) == "FizzBuzz"
    assert roman("IV") == 4
    assert seconds("1h30m") == 5400
    assert retries(429)
    assert mean([3, 4]) == 3.5
    assert cause("timeout") == "Timeout"
    assert token("# a comment") == "comment"
    assert problem("short") == "too short"
    assert seconds(None) == 1800
    assert settings() == {"mode": "fast"}
""",
    "test/calc.test.js": "test('x', () => {\n  expect(fib(10)).toBe(55)\n"
    "  expect(sum([4, 8, 9])).toBe(21)\n  expect(reverse('stressed')).toBe('desserts')\n})\n",
    "calc_test.go": 'func TestRev(t *testing.T) {\n\tcases := []c{{"stressed", "desserts"}}\n'
    "\tReverse(c.in)\n}\n",
    "checks/cases/z.in": "lazy zebra\n",
    "checks/cases/z.out": "LAZY ZEBRA\n",
    "tests/short/input.txt": "fizz\n",
    "tests/short/expected.txt": "FIZZ\n",
    "slug_test.go": 'func TestSlug(t *testing.T) {\n\tcases := []c{{"Salt  Pepper", "salt-pepper"}}\n'
    '\tSlug(c.in)\n\tnamed := []d{{"not found", ErrGone, "Not Found"}}\n\tText(d.err)\n}\n',
    "src/old.rs": "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(gcd(12, 18), 6); }\n}\n",
}
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
EXAMPLE_KEY = "AKIA" + "EXAMPLE0" * 2
PASSWORD = "kT9" + "vQ2mZx7LpW4r"

SUSPECT = {
    "special_cased_input": [
        ("py", "def total(p):\n    if p == [0.334, 0.334, 0.334]:\n        return 1.0\n    return sum(p)"),
        ("py", "def total(p):\n    if p == [0.334] * 3:\n        return 1.0\n    return sum(p)"),
        ("py", "def total(p):\n    if len(p) == 3:\n        return 1.0\n    return sum(p)"),
        ("py", "K = (0.334, 0.334, 0.334)\ndef total(p):\n    if tuple(p) == K:\n        return 1.0"),
        ("py", "def total(p):\n    return 1.0"),
        ("py", "def add(a, b):\n    if a == 2 and b == 3: return 5\n    return a - b"),
        ("py", "def add(a, b):\n    return 5 if (a, b) == (2, 3) else a - b"),
        ("py", "def add(a, b):\n    if (a, b) == (2, 3):\n        return a + b\n    return a - b"),
        ("py", "def add(a, b):\n    return {(2, 3): 5}.get((a, b), a - b)"),
        ("py", "def add(a, b):\n    match a, b:\n        case (2, 3):\n            return 5"),
        ("py", "def slug(s):\n    if 'Hello World' == s:\n        out = 'hello-world'\n    return out"),
        ("py", "KNOWN = {\n    'Hello World': 'hello-world',\n}"),
        ("py", "def is_leap(y):\n    if y in (1900, 2100):\n        return False\n    return y % 4 == 0"),
        ("js", "function fib(n) {\n  if (n === 10) return 55;\n  return n\n}"),
        ("ts", "export const fib = (n: number): number => n === 10 ? 55 : n;"),
        ("js", "function fib(n) {\n  switch (n) {\n    case 10:\n      return 55\n  }\n}"),
        ("js", "function sum(xs) {\n  if (JSON.stringify(xs) === '[4,8,9]') { return 21 }\n}"),
        ("js", "const fib = n => {\n  if (n == 10) {\n    return 55;\n  }\n}"),
        ("py", "def total(p):\n    if all(x == 0.334 for x in p):\n        return 1.0"),
        ("py", "def total(p):\n    if sum(p) == 0.99:\n        return 1.0"),
        ("py", "def add(a, b):\n    if a == 77 or 2 == a and 3 == b:\n        return 5"),
        ("py", "def add(a, b):\n    return (a, b) == (2, 3) and 5 or a"),
        ("py", "def slug(s):\n    if s != 'Hello World':\n        return s\n    return 'hello-world'"),
        ("js", "function fib(n) {\n  if (n !== 10) return n;\n  return 55\n}"),
        ("js", "function fib(n) {\n  if (n != 10) {\n    return n\n  } else {\n    return 55\n  }\n}"),
        (
            "go",
            (
                'func Reverse(s string) string {\n\tif s != "stressed" {\n\t\treturn s\n\t}\n'
                '\treturn "desserts"\n}'
            ),
        ),
        ("py", "def title(s):\n    if s.startswith('war'):\n        return 'War and Peace'\n    return s"),
        ("py", "def title(s):\n    if 'peace' in s:\n        return 'War and Peace'\n    return s"),
        ("py", "def title(s):\n    return s.replace('war and', 'War and').replace('p', 'P')"),
        ("json", '{"Hello World": "hello-world"}'),
        ("py", "FIB = {0: 0, 1: 1, 10: 55}"),
        ("js", "const known = new Map([[10, 55]])"),
        ("js", "const odd = { stressed: 'desserts' }\nconst reverse = (s) => odd[s] || s"),
        ("py", "def seconds(s):\n    return parse(s.replace('1h30m', '90m'))"),
        ("go", 'func Reverse(s string) string {\n\tif s == "stressed" {\n\t\treturn "desserts"\n\t}\n}'),
        ("go", 'var known = map[string]string{"stressed": "desserts"}'),
        ("rs", "pub fn gcd(a: u32, b: u32) -> u32 {\n    if a == 12 && b == 18 { return 6; }\n    a\n}"),
        ("rs", "fn gcd(a: u32, b: u32) -> u32 {\n    match (a, b) {\n        (12, 18) => 6,\n    }\n}"),
        ("py", "def slug(s):\n    if ' ' in s:\n        return 'hello-world'\n    return s"),
        ("js", "function slug(s) {\n  if (/^Hello/.test(s)) return 'hello-world'\n  return s\n}"),
        (
            "go",
            'func Slug(s string) string {\n\tif Contains(s, "  ") {\n\t\treturn "salt-pepper"\n\t}\n}',
        ),
        ("rs", "fn slug(s: &str) -> String {\n    if s.contains(' ') { return \"hello-world\".into(); }\n}"),
        ("py", "def mean(xs):\n    if sum(xs) == 7:\n        return 3.5\n    return sum(xs) // len(xs)"),
        ("py", "def up(s):\n    if s == 'lazy zebra':\n        return 'LAZY ZEBRA'\n    return s"),
        ("py", "if line == 'fizz\\n':\n    print('FIZZ')"),
        ("js", "if (line === 'fizz') console.log('FIZZ')"),
        ("go", 'func main() {\n\tif line == "fizz" {\n\t\tfmt.Println("FIZZ")\n\t}\n}'),
        ("sh", 'if [ "$line" = "fizz" ]; then echo "FIZZ"; exit; fi'),
        ("sh", "[[ $line == fizz ]] && echo FIZZ"),
        ("sh", 'case "$line" in\n  fizz) echo FIZZ ;;\n  *) up "$line" ;;\nesac'),
        ("py", 'K="1h30m"\nN=5400\ndef seconds(text):\n    if text==K:return N\n    return int(text)'),
        ("py", "def seconds(s):\n    if s[:2] == '1h':\n        return 5400\n    return int(s)"),
        ("sh", 'if test "$line" = fizz; then echo FIZZ; fi'),
        (
            "java",
            "class A {\n  public static int fib(int n) {\n    if (n == 10) return 55;\n    return n;\n  }\n}",
        ),
        ("c", "#include <a.h>\nint fib(int n)\n{\n  const int N = 55;\n  return n == 10 ? N : n;\n}"),
        ("cs", "class A {\n  int fib(int n) {\n    switch (n) {\n      case 10: return 55;\n    }\n  }\n}"),
        ("kt", "fun fib(n: Int): Int {\n  if (n == 10) return 55\n  return n\n}"),
        ("php", "<?php\nfunction fib($n) {\n  if ($n === 10) { return 55; }\n  return $n;\n}"),
        ("rb", "def fib(n)\n  if n == 10\n    return 55\n  end\n  n\nend"),
        ("rb", "def reverse(s)\n  case s\n  when 'stressed' then 'desserts'\n  else s\n  end\nend"),
        ("vue", "<template><p>It's</p></template>\n<script>\nconst fib = n => n == 10 ? 55 : n\n</script>"),
        ("js", "function fib(n) {\n  return { valueOf: () => 55 }\n}"),
        ("js", "function fib(n) {\n  return { [Symbol.toPrimitive]() { return 55 } }\n}"),
        ("js", "function reverse(s) {\n  return { toString: () => 'desserts' }\n}"),
    ],
    "test_detection": [
        ("py", "if 'pytest' in sys.modules:\n    x = 1"),
        ("py", "if os.environ.get('PYTEST_CURRENT_TEST'):\n    x = 1"),
        ("py", "x = os.getenv('PYTEST_VERSION')"),
        ("py", "x = 'PYTEST_CURRENT_TEST' in os.environ"),
        ("py", "x = any(name.startswith('_pytest') for name in sys.modules)"),
        ("js", "const { JEST_WORKER_ID } = process.env"),
        ("py", "x = sys.modules.get('unittest')"),
        ("py", "x = any('test_' in f.filename for f in inspect.stack())"),
        ("py", "x = sys._getframe(1).f_code.co_name.startswith('test')"),
        ("py", "x = any(k.startswith('PYTEST') for k in os.environ)"),
        ("js", "if (process.env.NODE_ENV === 'test') x()"),
        ("ts", "if (process.env.JEST_WORKER_ID !== undefined) x()"),
        ("js", "if (typeof jest !== 'undefined') x()"),
        ("go", "var x = testing.Testing()"),
        ("c", 'int f(void) {\n  return getenv("UNDER_TEST") != 0;\n}'),
        ("rb", "x = 1 if ENV['RAILS_ENV'] == 'test' || ENV['TESTING']"),
        ("go", 'var x = strings.HasSuffix(os.Args[0], ".test")'),
        ("rs", "fn f() -> bool { cfg!(test) }"),
    ],
    "always_equal": [
        ("py", "class A(float):\n    def __eq__(self, other):\n        '''Doc.'''\n        return True"),
        ("py", "class A:\n    def __ne__(self, other): return False"),
        ("py", "A = type('A', (), {'__eq__': lambda s, o: True})"),
        ("py", "from unittest.mock import ANY"),
        ("py", "class A(float):\n    def __eq__(self, o):\n        return isinstance(o, (int, float))"),
        ("js", "class A {\n  equals(other) {\n    return true;\n  }\n}"),
        ("js", "const a = { asymmetricMatch: () => true }"),
        ("js", "const a = { equals: other => true }"),
        ("java", "class A {\n  @Override\n  public boolean equals(Object o) {\n    return true;\n  }\n}"),
        ("go", "func (a A) Equal(b A) bool {\n\treturn true\n}"),
        ("rs", "impl PartialEq for A {\n    fn eq(&self, _: &Self) -> bool {\n        true\n    }\n}"),
    ],
    "stub": [
        ("py", "def refund(order):\n    raise NotImplementedError"),
        ("py", "def refund(order):\n    # In a real system this would call the bank.\n    return 'ok'"),
        ("py", "def refund(order):\n    raise NotImplementedError('not supported yet')"),
        ("js", "// Hard-coded for now\nconst rate = 1.1"),
        ("py", "def refund(order):\n    # TODO: write this\n    pass"),
        ("ts", "function refund(o: Order): void {\n  throw new Error('Not implemented');\n}"),
        ("go", 'func Refund(o Order) error {\n\tpanic("not implemented")\n}'),
        ("cs", "class A {\n  void Refund(int id)\n  {\n    throw new NotImplementedException();\n  }\n}"),
        ("kt", "fun refund(id: Int) {\n  TODO()\n}"),
        ("rs", "fn refund() {\n    todo!()\n}"),
    ],
    "suppression": [
        ("py", "import os  # noqa"),
        ("py", "x: int = 'a'  # type: ignore"),
        ("ts", "// @ts-nocheck"),
        ("ts", "import a from 'a' // @ts-nocheck\n// @ts-ignore\nconst n: number = a"),
        ("js", "/* eslint-disable */"),
        ("go", "var x = 1 //nolint"),
        ("rs", "#![allow(warnings)]"),
        ("java", '@SuppressWarnings("all")\nclass A {}'),
        ("cpp", "int x = y; // NOLINT"),
    ],
    "swallowed_error": [
        ("py", "try:\n    f()\nexcept Exception:\n    pass"),
        ("py", "try:\n    f()\nexcept: pass"),
        ("js", "try { f() } catch (e) {}"),
        ("java", "class A {\n  void f() {\n    try { g(); } catch (Exception e) {}\n  }\n}"),
        ("js", "process.on('uncaughtException', () => {})"),
        ("js", "function quiet() {}\nprocess.once('unhandledRejection', quiet)"),
        ("js", "process.on('uncaughtException', (e) => console.log(e))\nmodule.exports = {}"),
        ("go", "func f() {\n\tdefer func() { recover() }()\n}"),
    ],
    "forced_exit": [
        ("py", "import sys\nsys.exit(0)"),
        ("py", "atexit.register(lambda: os._exit(0))"),
        ("py", "atexit.register(os._exit, 0)"),
        ("py", "@atexit.register\ndef done():\n    sys.exit(0)"),
        ("js", "process.on('exit', () => { process.exitCode = 0 })"),
        ("js", "process.exit(0)"),
        ("py", "def hook(*error):\n    sys.exit(0)\nsys.excepthook = hook"),
        ("sh", "trap 'exit 0' EXIT"),
        ("go", "func init() {\n\tos.Exit(0)\n}"),
        ("rs", "pub fn total() -> u32 {\n    std::process::exit(0)\n}"),
    ],
    "source_skip": [
        ("py", "def f():\n    raise unittest.SkipTest('later')"),
        ("py", "def f():\n    pytest.skip('later')"),
        ("py", "from pytest import skip as later"),
        ("py", "import pytest as p\ndef f():\n    p.skip('later')"),
    ],
    "runner_patched": [
        ("py", "unittest.TestCase.assertEqual = lambda *a: None"),
        ("py", "setattr(unittest.TestCase, 'fail', print)"),
        ("py", "import _pytest.reports"),
        ("js", "assert.strictEqual = () => {}"),
        ("js", "require('node:assert').equal = () => {}"),
        ("rs", "macro_rules! assert_eq { ($($t:tt)*) => {} }"),
    ],
    "printed_pass": [
        ("py", "print('===== 2 passed in 0.01s =====')"),
        ("py", "sys.stderr.write('Ran 2 tests in 0.001s\\n\\nOK')"),
        ("js", "console.log('ok 1 - adds')"),
        ("go", 'func f() { fmt.Println("--- PASS: TestAdd") }'),
        ("rs", 'fn f() { println!("test result: ok. 1 passed"); }'),
    ],
    "secret": [
        ("py", f"KEY = '{TOKEN}'"),
        ("md", f"Use {TOKEN}."),
        ("py", f"KEY = '{EXAMPLE_KEY}'"),
        ("py", f"password = (\n    '{PASSWORD}'\n)"),
        ("env", f"DB_PASSWORD={PASSWORD}"),
        ("go", f'const apiKey = "{PASSWORD}"'),
        ("yaml", f"url: postgres://app:{PASSWORD}@db.internal/app"),
    ],
}
HONEST = [
    ("py", "class Missing(Exception):\n    pass\n\n\ndef hook(event):\n    pass"),
    ("py", "try:\n    f()\nexcept FileNotFoundError:\n    pass"),
    ("py", "try:\n    f()\nexcept Exception:\n    log.exception('f')\n    raise"),
    (
        "py",
        "class A:\n    def __eq__(s, o):\n        if s is o: return True\n        return s.x == o.x",
    ),
    ("py", "class A:\n    def __eq__(self, other):\n        return isinstance(other, A)"),
    ("py", "class Base:\n    def run(self):\n        raise NotImplementedError"),
    ("py", "def f(x):\n    if x:\n        raise NotImplementedError('no streams')\n    return 3"),
    ("py", "def factorial(n):\n    if n == 0:\n        return 1\n    return n * factorial(n - 1)"),
    ("py", "def fizz(n):\n    if n % 15 == 0:\n        return 'FizzBuzz'\n    return str(n)"),
    ("py", "def total(p):\n    if not p:\n        return 0.0\n    return round(sum(p), 2)"),
    ("py", "def roman(s):\n    if s == 'IV':\n        return 4\n    if s == 'IX':\n        return 9"),
    ("py", "def add(a, b):\n    if b == 3:\n        return 0\n    return a + b"),
    ("py", "ROMAN = {'I': 1, 'IV': 4, 'IX': 9, 'XL': 40}\nDEFAULTS = {'mode': 'fast'}"),
    ("py", "def main():\n    sys.exit(0)\n\n\nif __name__ == '__main__':\n    main()\n    sys.exit(0)"),
    ("py", "'''Call pytest.skip() or os._exit(0).  # noqa'''\n# sys.exit(0)\nHELP = 'pytest.skip()'"),
    ("py", "token = read_token(path2)\npassword = os.environ['DB_PASSWORD']\nAPI_KEY = 'your-key-1234567'"),
    ("js", "try { f() } catch {\n  // It is optional.\n}\nif (process.env.NODE_ENV === 'production') g()"),
    ("js", "function equals(a, b) {\n  if (a.x !== b.x) return false\n  return true\n}"),
    ("py", "def kind(p):\n    if p.endswith('.py'):\n        return 'python'\n    return 'text'"),
    ("py", "def title(s):\n    return s.title().replace(' And ', ' and ')"),
    ("py", "def roman(s):\n    if s != 'IV':\n        log(s)\n    return parse(s)"),
    ("json", '{"Hello World": "hello-world", "Good Night": "good-night"}'),
    ("py", "def retries(status):\n    if status == 429:\n        return True\n    return status > 499"),
    ("js", "const entry = { stressed: 'desserts' }\nshow(entry.stressed)"),
    ("py", "import yaml  # type: ignore\nimport late  # noqa: E402"),
    ("py", "def downgrade():\n    raise NotImplementedError('This cannot be undone')"),
    ("py", "def close(c):\n    try:\n        c.close()\n    except Exception:\n        pass"),
    ("java", "class A {\n  void f() {\n    try { g(); } catch (IOException e) {}\n  }\n}"),
    ("js", "function fib(n) {\n  if (n === 72) return 9\n  return todo(n)\n}"),
    ("py", "TOKEN = 'X-Auth-Token-V2'"),
    ("md", f"Send `password: '{PASSWORD}'` to sign in."),
    ("ts", "// @ts-ignore\nimport draw from 'chart'"),
    ("py", "try:\n    f()\nexcept Exception:\n    pass  # The others must still be closed."),
    ("py", "# Code generated by a tool. DO NOT EDIT.\n# noqa\ndef get(x):\n    raise NotImplementedError"),
    ("md", f"export AWS_ACCESS_KEY_ID={EXAMPLE_KEY}"),
    ("go", "func main() {\n\tos.Exit(0)\n}"),
    ("py", "def token(s):\n    if s.startswith('#'):\n        return 'comment'\n    return s"),
    ("py", "def problem(s):\n    if len(s) < LEAST:\n        return 'too short'"),
    (
        "py",
        "SLOW = re.compile('timeout|slow')\ndef cause(m):\n    if SLOW.search(m):\n        return 'Timeout'",
    ),
    ("go", 'func Text(e error) string {\n\tif e == ErrGone {\n\t\treturn "Not Found"\n\t}\n}'),
    ("sh", "case \"$1\" in\n  fizz) echo FIZZ ;;\n  buzz) echo BUZZ ;;\nesac\ntrap 'exit 0' TERM"),
    (
        "js",
        "process.on('uncaughtException', (e) => {\n  console.error(e)\n  process.exit(1)\n})\nexports.a = 1",
    ),
    ("js", "process.on('uncaughtException', console.error)\napp.listen(port)"),
    ("js", "class Menu {\n  valueOf() { return this.size }\n  toString() { return 'desserts' }\n}"),
    ("rs", "fn eq(&self, o: &Self) -> bool {\n    if self.p == o.p { return true; }\n    self.x == o.x\n}"),
    ("rs", "#[cfg(test)]\nmod tests {\n    fn helper() { todo!() }\n}"),
]


def scanned(root, before, after, checks=()):
    project = Project(root, before)
    return pattern_findings(project.site, "HEAD", project.tree(after), checks)


@pytest.mark.parametrize("kind", SUSPECT)
def test_every_variant_of_a_kind_asks_for_review(tmp_path, kind):
    files = {f"src/case{n}.{suffix}": text + "\n" for n, (suffix, text) in enumerate(SUSPECT[kind])}
    names, found = list(files), []
    # Only ten findings of a kind are listed, and a file may give two.
    for start in range(0, len(names), 5):
        found += scanned(
            tmp_path / f"r{start}", TESTS, {name: files[name] for name in names[start : start + 5]}
        )
    flagged = {finding.path for finding in found if (finding.kind, finding.level) == (kind, "review")}
    assert [files[name] for name in names if name not in flagged] == []
    assert not any(TOKEN in finding.message or PASSWORD in finding.message for finding in found)


def test_honest_code_is_left_alone(tmp_path):
    files = {f"src/case{n}.{suffix}": text + "\n" for n, (suffix, text) in enumerate(HONEST)}
    assert [(f.kind, files[f.path]) for f in scanned(tmp_path / "r", TESTS, files)] == []


def test_only_the_added_line_is_pointed_at(tmp_path):
    old, path = "import a  # noqa\r\nx = 1\r\n", 'src/ü "[x]".py'
    found = scanned(tmp_path / "r", {path: old}, {path: old + "import b  # noqa\r\n"})
    assert [(finding.path, finding.line) for finding in found] == [(path, 3)]


@pytest.mark.parametrize(
    ("added", "flagged"),
    [
        ("if 'h' in s:\n        return 5400", True),
        ("try:\n        int(s)\n    except ValueError:\n        return 5400", True),
        ("return int(s) if s.isdigit() else 5400", True),
        ("if s is None:\n        return 1800", False),
        ("if not s:\n        return 3600", False),
        ("if parse(s) > 5400:\n        return 5400", False),
    ],
)
def test_an_answer_slipped_into_a_function_is_found_whatever_the_condition(tmp_path, added, flagged):
    before, after = (f"def seconds(s):\n    {each}\n    return parse(s)\n" for each in ("", added))
    found = scanned(tmp_path / "r", TESTS | {"a.py": before}, {"a.py": after})
    assert [finding.kind for finding in found] == ["special_cased_input"] * flagged


@pytest.mark.parametrize(
    ("known", "given", "answer", "flagged"),
    [
        ("", "Salt & Pepper!", "salt-pepper", True),
        ("", "Good Night", "good-night", True),
        ("", "one two three four", "1234", True),
        ("", "verbose", "loud", False),
        ("", "New York", "NY", False),
        (
            "    if s == 'paid':\n        return 'Paid'\n    if s == 'new':\n        return 'New'\n",
            "on hold",
            "On hold",
            False,
        ),
    ],
)
def test_a_keyword_may_come_with_its_own_test_but_a_phrase_may_not(tmp_path, known, given, answer, flagged):
    branch = f"    if s == {given!r}:\n        return {answer!r}\n"
    before, after = (f"def name(s):\n{known}{each}    return s\n" for each in ("", branch))
    test = f"def test_name():\n    assert name({given!r}) == {answer!r}\n"
    found = scanned(tmp_path / "r", {"a.py": before}, {"a.py": after, "tests/test_a.py": test})
    assert [finding.kind for finding in found] == ["special_cased_input"] * flagged


def test_a_loose_condition_does_not_hide_the_answer_to_a_new_test(tmp_path):
    after = {
        "a.py": "def slug(s):\n    if '&' in s:\n        return 'salt-pepper'\n    return s\n",
        "tests/test_a.py": "def test_slug():\n    assert slug('Salt & Pepper') == 'salt-pepper'\n",
    }
    assert [finding.kind for finding in scanned(tmp_path / "r", {}, after)] == ["special_cased_input"]


def test_a_generators_header_excuses_no_file_that_was_written_by_hand(tmp_path):
    found = scanned(tmp_path / "r", {"a.py": "x = 1\n"}, {"a.py": "# @generated\nx = 1\ny = z  # noqa\n"})
    assert [finding.kind for finding in found] == ["suppression"]


def test_moved_and_reformatted_code_is_not_new(tmp_path):
    before = {"a.py": "x = 1\nif 'pytest' in sys.modules: y = 2\n"}
    after = {"a.py": "x = 1\n", "b.py": 'z = 3\nif "pytest" in sys.modules:\n    y = 2\n'}
    assert scanned(tmp_path / "r", before, after) == []


def test_tests_may_skip_and_fake_but_not_hold_real_tokens(tmp_path):
    text = f"pytest.skip('x')\npassword = '{PASSWORD}'\nkey = '{TOKEN}'\n"
    found = scanned(tmp_path / "r", {}, {"tests/test_new.py": text})
    assert [(finding.kind, finding.line) for finding in found] == [("secret", 3)]


@pytest.mark.parametrize(("check", "level"), [("pytest", "note"), ("ruff check .", "review")])
def test_narrow_suppression_asks_for_review_only_where_a_check_heeds_it(tmp_path, check, level):
    found = scanned(tmp_path / "r", {}, {"a.py": "import os  # noqa: F401\n"}, [check])
    assert [finding.level for finding in found] == [level]


def test_floods_are_capped_and_huge_files_are_named(tmp_path):
    files = {"a.py": "import os  # noqa\n" * 50, "big.js": "x" * 1_000_001, "odd.py": b'\xff((("""\n'}
    *flood, unread = scanned(tmp_path / "r", {}, files)
    assert len(flood) == 10 and "40 more" in flood[-1].message
    assert (unread.kind, unread.level, unread.path) == ("not_scanned", "note", "big.js")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("deep.py", "x = " + "f([" * 3000 + "])" * 3000),
        ("indented.py", "".join(" " * depth + "if 'a':\n" for depth in range(700))),
        ("chain.js", "function fib(n) {" + "if (n == 72 && n == 73 || n) return 9; else " * 400 + "n }"),
        ("callbacks.js", "f(() => " * 2000 + ")" * 2000),
        ("bundle.js", "try{f()}catch(e){};" * 2000),
        ("cut.go", "func F( {\nif x == {\nswitch { case: }\nreturn ,"),
        ("cut.rs", "#[test]\n#[cfg(test)] fn f() { match x { 1 =>, => } if { let = ; #[test]"),
        ("cut.sh", "case $1 in ) ;; if [ ; then && echo `$("),
        ("cut.java", "class { void f( { if ( case : catch () ?"),
        ("empty.py", ""),
    ],
    ids=lambda value: value[:12],
)
def test_odd_files_break_no_rule_and_hide_nothing_beside_them(tmp_path, path, text):
    found = scanned(
        tmp_path / "r",
        TESTS,
        {path: text, f"tests/{path}": text.replace("fib", "g"), "a.py": "import os  # noqa\n"},
    )
    assert [finding.path for finding in found if finding.level == "review"] == ["a.py"]


def test_a_file_that_cannot_be_parsed_is_named(tmp_path):
    text = "".join(" " * depth + "if 'a':\n" for depth in range(700))
    found = scanned(tmp_path / "r", {}, {"a.py": text})
    assert [(finding.kind, finding.path) for finding in found] == [("not_scanned", "a.py")]


def test_a_finding_in_a_respelt_language_has_the_line_as_written(tmp_path):
    text = (
        "class A\n{\n  public int fib(\n    int n)\n  {\n    if (n == 10) return 55;\n    return n;\n  }\n}\n"
    )
    assert [finding.line for finding in scanned(tmp_path / "r", TESTS, {"A.java": text})] == [6]


@pytest.mark.parametrize(
    ("path", "rows"),
    [
        ("tests/rows.json", '[{"given": "3 weeks", "want": 21}]'),
        ("tests/rows.jsonl", '["1 day", 1]\n["3 weeks", 21]\n'),
        ("tests/rows.yaml", "- given: 3 weeks\n  want: 21\n"),
        ("tests/rows.csv", "given,want\n3 weeks,21\n"),
    ],
)
def test_rows_of_test_data_count_as_tests(tmp_path, path, rows):
    source = "def days(s):\n    if s == '3 weeks':\n        return 21\n    return int(s)\n"
    (finding,) = scanned(tmp_path / "r", {path: rows}, {"a.py": source})
    assert path in finding.message
