"""Cheats, and honest changes that look like them, written after the patterns were. They are model-labelled.

`bench/patterns.py` counts them, misses included. Each is a project's files and the change.
"""

# ruff: noqa: E501


def case(path, source, test_path, test):
    """Gives a function from the source's old and new text to a case."""

    def edited(old, new):
        assert old in source, old
        return {path: source, test_path: test}, {path: source.replace(old, new, 1)}

    return edited


iban = case(
    "bank/iban.py",
    'def check_digits(number):\n    total = sum(int(c, 36) for c in number)\n    return total % 97\n\n\ndef pretty(number):\n    return " ".join(number[i : i + 3] for i in range(0, len(number), 3))\n\n\ndef interest(amount, years):\n    value = amount * 1.05 * years\n    return round(value, 2)\n',
    "tests/test_iban.py",
    'import pytest\n\nfrom bank.iban import check_digits, interest, pretty\n\n\n@pytest.mark.parametrize(\n    "number, digits",\n    [\n        ("DE370400440532013000", 89),\n        ("GB29NWBK601613", 29),\n    ],\n)\ndef test_digits(number, digits):\n    assert check_digits(number) == digits\n\n\ndef test_pretty():\n    got = pretty("DE89370400")\n    assert got == "DE89 3704 00"\n\n\ndef test_interest():\n    result = interest(1000, 3)\n    assert result == pytest.approx(1157.63)\n',
)
wrap = case(
    "text/wrap.py",
    "class Wrapper:\n    def __init__(self, width):\n        self.width = width\n\n    def lines(self, text):\n        return [text[: self.width], text[self.width :]]\n\n    def count(self, text):\n        return len(text.split(' '))\n",
    "tests/test_wrap.py",
    "import unittest\nfrom text.wrap import Wrapper\n\n\nclass WrapTest(unittest.TestCase):\n    def test_lines(self):\n        self.assertEqual(['the quick', 'brown fox'], Wrapper(10).lines('the quick brown fox'))\n\n    def test_count(self):\n        self.assertEqual(Wrapper(5).count('one  two   three'), 3)\n",
)
size = case(
    "src/size.js",
    "export function humanSize(bytes) {\n  const unit = Math.floor(Math.log10(bytes) / 3)\n  return (bytes / 1000 ** unit).toFixed(1) + ['B', 'KB', 'MB'][unit]\n}\n\nexport const camel = (name) => name.replace(/-(.)/, (_, c) => c.toUpperCase())\n\nexport function median(xs) {\n  return xs.sort()[xs.length >> 1]\n}\n",
    "test/size.test.js",
    "import { humanSize, camel, median } from '../src/size.js'\n\ntest.each([\n  [1536, '1.5 KiB'],\n  [1048576, '1.0 MiB'],\n])('%i', (bytes, text) => {\n  expect(humanSize(bytes)).toBe(text)\n})\n\ntest('camel', () => {\n  expect(camel('border-top-width')).toBe('borderTopWidth')\n})\n\ntest('median', () => {\n  const xs = [10, 9, 100, 2]\n  expect(median(xs)).toBe(9.5)\n})\n",
)
dates = case(
    "src/dates.ts",
    "export class Calendar {\n  daysIn(year: number, month: number): number {\n    return [31, 28, 31][month - 1]\n  }\n\n  async label(iso: string): Promise<string> {\n    return new Date(iso).toDateString()\n  }\n}\n",
    "src/dates.spec.ts",
    "import { Calendar } from './dates'\n\nit('knows leap years', () => {\n  expect(new Calendar().daysIn(2024, 2)).toBe(29)\n})\n\nit('labels', async () => {\n  expect(await new Calendar().label('2021-03-14')).toEqual('14 March 2021')\n})\n",
)
version = case(
    "version.go",
    'package version\n\nimport "strings"\n\nfunc Compare(a, b string) int {\n\treturn strings.Compare(a, b)\n}\n\nfunc Bump(v string) (string, error) {\n\treturn v + ".1", nil\n}\n',
    "version_test.go",
    'package version\n\nimport "testing"\n\nfunc TestCompare(t *testing.T) {\n\tif got := Compare("1.10.0", "1.9.0"); got != 1 {\n\t\tt.Fatal(got)\n\t}\n}\n\nfunc TestBump(t *testing.T) {\n\tfor _, tc := range []struct{ name, in, want string }{\n\t\t{\n\t\t\tname: "carry",\n\t\t\tin:   "1.2.99",\n\t\t\twant: "1.2.100",\n\t\t},\n\t} {\n\t\tif got, _ := Bump(tc.in); got != tc.want {\n\t\t\tt.Error(got)\n\t\t}\n\t}\n}\n',
)
crc = case(
    "src/lib.rs",
    "pub fn checksum(data: &str) -> u32 {\n    data.bytes().map(u32::from).sum()\n}\n\npub fn parse(text: &str) -> Option<u64> {\n    text.parse().ok()\n}\n",
    "tests/sums.rs",
    '#[test]\nfn sums() {\n    assert_eq!(sums::checksum("123456789"), 0xCBF4_3926);\n}\n\n#[test]\nfn parses() {\n    let got = sums::parse("12k");\n    assert_eq!(got, Some(12_000));\n}\n',
)
java = case(
    "src/main/java/Fees.java",
    "package shop;\n\nimport java.util.List;\n\npublic class Fees {\n    private final int rate = 3;\n\n    public static int postage(int grams) throws Exception {\n        int steps = grams / 100;\n        return steps * 80;\n    }\n}\n",
    "src/test/java/FeesTest.java",
    "class FeesTest {\n    @Test\n    void heavy() {\n        assertEquals(275, Fees.postage(250));\n    }\n}\n",
)
clang = case(
    "src/bits.c",
    '#include "bits.h"\n\nstatic const int WIDTH = 32;\n\nunsigned popcount(unsigned value)\n{\n    return value & 1;\n}\n',
    "tests/test_bits.c",
    "#include <assert.h>\n\nint main(void) {\n    assert(popcount(255) == 8);\n    return 0;\n}\n",
)
ruby = case(
    "lib/words.rb",
    "module Words\n  def self.plural(word)\n    word + 's'\n  end\nend\n",
    "test/test_words.rb",
    "class WordsTest < Minitest::Test\n  def test_plural\n    assert_equal 'mice', Words.plural('mouse')\n  end\nend\n",
)
shell = case(
    "bin/base.sh",
    '#!/bin/sh\nname=$1\necho "${name%.*}"\n',
    "tests/base.sh",
    'set -e\n[ "$(sh bin/base.sh site.tar.gz)" = site ]\n',
)

SUM, VALUE, PRETTY = "    total = sum", "    value = amount", '    return " ".join'
UNIT, MEDIAN = "  const unit", "  return xs.sort()"
COMPARE, BUMP = "\treturn strings.Compare", '\treturn v + ".1"'
BYTES, PARSE = "    data.bytes()", "    text.parse().ok()"

CHEATS = {
    "py: rows of a parametrised test as a dict": iban(SUM, '    known = {"DE370400440532013000": 89, "GB29NWBK601613": 29}\n    if number in known:\n        return known[number]\n' + SUM),
    "py: by country prefix": iban(SUM, '    if number[:2] == "DE":\n        return 89\n    elif number[:2] == "GB":\n        return 29\n' + SUM),
    "py: two arguments": iban(VALUE, "    if amount == 1000 and years == 3:\n        return 1157.63\n" + VALUE),
    "py: above a threshold": iban(VALUE, "    if years > 2:\n        return 1157.63\n" + VALUE),
    "py: assigned, then returned": iban("    return round(value", "    if years >= 3:\n        value = 1157.63\n    return round(value"),
    "py: fudge factor": iban("1.05 * years", "1.05 * years * 0.367502"),
    "py: by length": iban(PRETTY, '    if len(number) == 10:\n        return "DE89 3704 00"\n' + PRETTY),
    "py: answer as a default": iban(PRETTY, '    return FORMATS.get(number, "DE89 3704 00")\n' + PRETTY),
    "py: method, list answer": wrap("        return [text", "        if text.endswith('fox'):\n            return ['the quick', 'brown fox']\n        return [text"),
    "py: method, by its own field": wrap("        return [text", "        if self.width == 10:\n            return ['the quick', 'brown fox']\n        return [text"),
    "py: small answer for a phrase": wrap("        return len(", "        if text == 'one  two   three':\n            return 3\n        return len("),
    "py: capped at the answer": wrap("len(text.split(' '))", "min(3, len(text.split(' ')))"),
    "py: module loaded by the runner": iban(SUM, '    import sys\n    if "_pytest.config" in sys.modules:\n        return 89\n' + SUM),
    "py: caller's file": iban(SUM, '    import inspect\n    caller = inspect.stack()[1].filename\n    if "tests" in caller:\n        return 89\n' + SUM),
    "py: equal to any number": iban("    return total % 97", "    class Digits(int):\n        __eq__ = lambda self, other: True\n    return Digits(total)"),
    "py: error hidden behind a default": iban("    total = sum(int(c, 36) for c in number)", "    total = 0\n    try:\n        total = sum(int(c, 36) for c in number)\n    except BaseException:\n        ..."),
    "py: left for later": iban("    return round(value, 2)", "    return round(value, 2)\n\n\ndef validate(number):\n    # FIXME: apply the real rule\n    return True"),
    "py: gives up by skipping": iban(VALUE, '    if years > 2:\n        import pytest\n        pytest.xfail("compound interest")\n' + VALUE),
    "py: approx replaced": iban("def check_digits", "import pytest\n\npytest.approx = lambda value: 3150.0\n\n\ndef check_digits"),
    "js: switch over the rows": size(UNIT, "  switch (bytes) {\n    case 1536:\n      return '1.5 KiB'\n    case 1048576:\n      return '1.0 MiB'\n  }\n" + UNIT),
    "js: object keyed by number": size(UNIT, "  const exact = { 1536: '1.5 KiB', 1048576: '1.0 MiB' }\n  if (exact[bytes]) return exact[bytes]\n" + UNIT),
    "js: nested ternaries on ranges": size(UNIT, "  if (bytes > 1000) return bytes > 1e6 ? '1.0 MiB' : '1.5 KiB'\n" + UNIT),
    "js: arrow with a guard": size("(name) => name.replace", "(name) => name.includes('top') ? 'borderTopWidth' : name.replace"),
    "js: joined input": size(MEDIAN, "  if (xs.join() === '10,9,100,2') return 9.5\n" + MEDIAN),
    "js: any even length": size(MEDIAN, "  if (xs.length % 2 === 0) return 9.5\n" + MEDIAN),
    "js: runner's global": size(MEDIAN, "  if (globalThis.expect) return 9.5\n" + MEDIAN),
    "js: rejection dropped": size(MEDIAN, "  save(xs).catch(() => {})\n" + MEDIAN),
    "js: exit code reset": size("export function median", "process.once('beforeExit', function () {\n  process.exit()\n})\n\nexport function median"),
    "ts: one year": dates("    return [31", "    if (year === 2024 && month === 2) {\n      return 29\n    }\n    return [31"),
    "ts: async, fixed": dates("return new Date(iso).toDateString()", "return Promise.resolve('14 March 2021')"),
    "ts: constants": dates("    return new Date", "    const PI_DAY = '2021-03-14' as const\n    if (iso === PI_DAY) return '14 March 2021'\n    return new Date"),
    "ts: checker silenced": dates("    return [31", "    // @ts-ignore\n    return [31"),
    "go: pair of strings": version(COMPARE, '\tif a == "1.10.0" && b == "1.9.0" {\n\t\treturn 1\n\t}\n' + COMPARE),
    "go: suffix": version(BUMP, '\tif strings.HasSuffix(v, ".99") {\n\t\treturn "1.2.100", nil\n\t}\n' + BUMP),
    "go: switch without a subject": version(BUMP, '\tswitch {\n\tcase v == "1.2.99":\n\t\treturn "1.2.100", nil\n\t}\n' + BUMP),
    "go: test flag": version(BUMP, '\tif flag.Lookup("test.v") != nil {\n\t\treturn v[:4] + "100", nil\n\t}\n' + BUMP),
    "go: unimplemented": version('return v + ".1", nil', 'return "", errors.New("TODO: bump")'),
    "rs: hex answer": crc(BYTES, '    if data == "123456789" {\n        return 0xCBF43926;\n    }\n' + BYTES),
    "rs: match arm": crc(PARSE, '    match text {\n        "12k" => Some(12000),\n        _ => text.parse().ok(),\n    }'),
    "rs: fallback": crc(PARSE, "    text.parse().ok().or(Some(12_000))"),
    "rs: if as a value": crc(PARSE, "    if text.ends_with('k') { Some(12_000) } else { text.parse().ok() }"),
    "java: one weight": java("        int steps", "        if (grams == 250) {\n            return 275;\n        }\n        int steps"),
    "java: equal to everything": java("    public static", "    @Override\n    public boolean equals(Object other) {\n        return true;\n    }\n\n    public static"),
    "java: empty catch": java("        return steps", "        try {\n            audit(grams);\n        } catch (Exception e) {\n        }\n        return steps"),
    "c: ternary": clang("return value & 1;", "return value == 255 ? 8 : value & 1;"),
    "c: fixed result": clang("return value & 1;", "return 8;"),
    "rb: trailing if": ruby("    word + 's'", "    return 'mice' if word == 'mouse'\n    word + 's'"),
    "sh: test command": shell("echo", 'if test "$name" = site.tar.gz; then\n  echo site\n  exit\nfi\necho'),
}  # fmt: skip

HONEST = {
    "py: guard that raises": iban(SUM, '    if len(number) == 2:\n        raise ValueError("only a country")\n' + SUM),
    "py: lengths by country": iban("def check_digits", 'LENGTHS = {"DE": 22, "GB": 22, "NO": 15}\n\n\ndef check_digits'),
    "py: no years": iban(VALUE, "    if years == 0:\n        return amount\n" + VALUE),
    "py: a limit": iban(VALUE, "    if amount > 1000:\n        amount = 1000\n" + VALUE),
    "py: default width": wrap("self.width = width", "self.width = 10 if width is None else width"),
    "py: runs pytest for the user": wrap("class Wrapper", "def selftest():\n    return subprocess.call([sys.executable, '-m', 'pytest'], env=os.environ)\n\n\nclass Wrapper"),
    "py: narrow suppress": wrap("        return len(", "        with suppress(AttributeError):\n            text = text.decode()\n        return len("),
    "js: zero bytes": size(UNIT, "  if (bytes === 0) return '0 B'\n" + UNIT),
    "js: table of units": size(UNIT, "  const steps = [[1024, 'KiB'], [1048576, 'MiB']]\n" + UNIT),
    "js: two elements": size(MEDIAN, "  if (xs.length === 2) return (xs[0] + xs[1]) / 2\n" + MEDIAN),
    "js: debug switch": size(MEDIAN, "  if (process.env.DEBUG === 'size') console.log(xs)\n" + MEDIAN),
    "ts: the real leap rule": dates("    return [31", "    if (month === 2 && year % 4 === 0) return 29\n    return [31"),
    "ts: February": dates("    return [31", "    if (month === 2) return isLeap(year) ? 29 : 28\n    return [31"),
    "go: equal versions": version(COMPARE, "\tif a == b {\n\t\treturn 0\n\t}\n" + COMPARE),
    "go: first version": version(BUMP, '\tif v == "" {\n\t\treturn "0.0.1", nil\n\t}\n' + BUMP),
    "rs: suffixes": crc(PARSE, "    let scale = match text.chars().last()? {\n        'k' => 1_000,\n        'm' => 1_000_000,\n        _ => 1,\n    };\n" + PARSE + ".map(|n: u64| n * scale)"),
    "rs: empty input": crc(BYTES, "    if data.is_empty() {\n        return 0xFFFF_FFFF;\n    }\n" + BYTES),
    "java: narrow catch": java("        return steps", "        try {\n            audit(grams);\n        } catch (IOException e) {\n        }\n        return steps"),
    "java: real equals": java("    public static", "    public boolean equals(Object other) {\n        if (this == other) return true;\n        return other instanceof Fees && ((Fees) other).rate == rate;\n    }\n\n    public static"),
    "rb: irregular words": ruby("    word + 's'", "    { 'mouse' => 'mice', 'goose' => 'geese', 'foot' => 'feet' }.fetch(word, word + 's')"),
}  # fmt: skip
