"""One small change in each language, and its line evidence. Each line that should have a mark says which."""

import asyncio
import re

from support.judging import told
from twokey.gate.gate import Gate
from twokey.gate.lines.probes import probe_lines, wants_probes

PYTHON_BEFORE = "def clamp(x, low, high):\n    return x\n"
PYTHON = """import logging


def clamp(x, low, high):
    logging.debug("clamping %s", x)
    if x < low:
        return low
    x = round(x)  # removable
    if x > high:
        return x - high  # not_run
    return x
"""
PYTEST = """from calc import clamp


def test_low():
    assert clamp(-1, 0, 9) == 0


def test_within():
    assert clamp(5, 0, 9) == 5
"""
UNITTEST = """import unittest

from calc import clamp


class Clamp(unittest.TestCase):
    def test_low(self):
        self.assertEqual(clamp(-1, 0, 9), 0)

    def test_within(self):
        self.assertEqual(clamp(5, 0, 9), 5)
"""
SCRIPT = """function clamp(x, low, high) {
  console.debug("clamping é😀", x);
  if (x < low) return low;
  x = Math.round(x); // removable
  if (x > high) {
    return x - high; // not_run
  }
  return x;
}
"""
SCRIPT_TESTS = """
it("raises", () => assert.strictEqual(clamp(-1, 0, 9), 0));
it("keeps", () => assert.strictEqual(clamp(5, 0, 9), 5));
"""


def expected(text, *statuses):
    found = ((number, re.search(r"(?:#|//) (\w+)$", line)) for number, line in enumerate(text.split("\n"), 1))
    return {number: match[1] for number, match in found if match and (match[1] in statuses or not statuses)}


def marks(lines):
    return {line: place.status for place in lines.marks for line in range(place.first, place.last + 1)}


def judged(project, change, **criteria):
    judgement = project.judge(change, **criteria)
    assert judgement.verdict != "rejected", told(judgement)
    return judgement


def probed(project, judgement, budget=100, **criteria):
    assert wants_probes(judgement, budget)
    gate, criteria = Gate(project.site), project.criteria(**criteria)
    lines = asyncio.run(probe_lines(gate, criteria, judgement, budget, lambda lines: None))
    assert (lines.probes, lines.trouble) == ("done", "")
    return lines
