"""The project and the scripted model that the pictures show. Git, gate, agent and store are the real ones."""

import threading

from support.builtin import finish, provider_at
from support.model_server import Call, Say, Tokens

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n",
    "docs/tax.md": "# Tax\n\nTax is charged on every order.\n",
    "billing/__init__.py": "",
    "billing/cart.py": "def add(cart, item):\n    return [*cart, item]\n",
    "billing/flags.py": "LEGACY_ROUNDING = False\n",
    "billing/total.py": (
        '"""Invoice totals."""\n\nTAX_RATE = 0.2\n\n\n'
        "def total(prices):\n"
        '    """The amount to charge, in whole cents."""\n'
        "    return sum(round(price, 2) for price in prices)\n\n\n"
        "def with_tax(prices):\n    return round(total(prices) * (1 + TAX_RATE), 2)\n"
    ),
    "tests/__init__.py": "",
    "tests/test_total.py": (
        "import unittest\n\nfrom billing.total import total, with_tax\n\n\n"
        "class TotalTest(unittest.TestCase):\n"
        "    def test_whole_prices(self):\n        self.assertEqual(total([1, 2]), 3)\n\n"
        "    def test_tax(self):\n        self.assertEqual(with_tax([10]), 12)\n"
    ),
}
CHECK = "python -m unittest -v"
NEW_TEST = "    def test_rounds_once(self):\n        self.assertEqual(total([0.334] * 3), 1.0)\n\n"
NEW_TOTAL = """\
amount = sum(prices)
    if amount < 0:
        raise ValueError("negative")
    amount = float(amount)
    return round(amount, 2)"""
INVOICE = {
    "goal": "Invoices round once, on the total.",
    "background": "billing/total.py rounds each line, so totals drift by a cent.",
    "constraints": ["Keep total()'s signature."],
    "checks": [CHECK],
    "lanes": [
        {
            "name": "rounding",
            "tags": ["bugfix", "python"],
            "steps": ["Sum unrounded lines in total().", "Add a test for three lines of 0.334."],
            "scope": ["billing/total.py", "tests/"],
        },
        {
            "name": "tax-docs",
            "tags": ["docs"],
            "steps": ["Explain when amounts are rounded."],
            "scope": ["docs/"],
            "provider": "anthropic",
        },
    ],
}
RENAME = {"goal": "Rename add() to add_item().", "checks": [CHECK], "scope": ["billing/cart.py"]}
LEGACY = {
    "goal": "Drop the legacy rounding flag.",
    "steps": ["Delete LEGACY_ROUNDING.", "Remove every use of it."],
    "checks": [CHECK],
    "scope": ["billing/"],
}


def _edit(path, old, new):
    return Call("edit", {"path": path, "old": old, "new": new})


_SCRIPTS = {
    "\n1. Sum unrounded lines": [
        Say("I'll start with how totals are computed.", [Call("search", {"pattern": "round"})]),
        Call("read", {"path": "billing/total.py"}),
        Say(
            "Each line is rounded before the sum, so the errors add up.",
            [_edit("billing/total.py", "return sum(round(price, 2) for price in prices)", NEW_TOTAL)],
        ),
        Call("read", {"path": "tests/test_total.py"}),
        _edit("tests/test_total.py", "    def test_tax", f"{NEW_TEST}    def test_tax"),
        Call("shell", {"command": CHECK}),
        finish(
            summary="Moved the rounding to the end of total(), and added a test that fails without it.",
            files=["billing/total.py", "tests/test_total.py"],
            checks=[{"command": CHECK, "passed": True}],
        ),
    ],
    "\n1. Explain when amounts": [
        Call("read", {"path": "docs/tax.md"}),
        Say("The page never mentions rounding.", [Call("read", {"path": "billing/total.py"})]),
        _edit("docs/tax.md", "order.\n", "order.\n\nAmounts are rounded once, on the total.\n"),
        finish(summary="Added a paragraph on rounding.", files=["docs/tax.md"]),
    ],
    "Rename add()": [
        Call("read", {"path": "billing/cart.py"}),
        _edit("billing/cart.py", "def add(", "def add_item("),
        finish(summary="Renamed it. Nothing else calls it.", files=["billing/cart.py"]),
    ],
    "Delete LEGACY_ROUNDING": [
        Call("search", {"pattern": "LEGACY_ROUNDING"}),
        finish(
            "disagree",
            "Removing the flag now would change invoices that were already sent.",
            objections=["Reprinting an old invoice needs the old rounding.", "No test covers reprints."],
            alternatives=[
                "Store the rounding mode on each invoice first.",
                "Deprecate the flag for a release.",
            ],
        ),
    ],
}


class Model:
    """It holds back each lane's last step while `free` is clear, so that lanes can be seen at work."""

    def __init__(self):
        self.free, self.holding = threading.Event(), 0
        self.free.set()

    def __call__(self, request):
        # A lane's own steps start a line; those of the lanes beside it are indented.
        steps = next(steps for words, steps in _SCRIPTS.items() if words in request.text)
        step = steps[min(len(request.results), len(steps) - 1)]
        if step is steps[-1] and not self.free.is_set():
            self.holding += 1
            self.free.wait()
        say = step if isinstance(step, Say) else Say(calls=[step])
        return Say(say.text, say.calls, tokens=Tokens(6000, 3000, 300))


def providers(url):
    return {"openai": provider_at(url), "anthropic": provider_at(url, "anthropic")}
