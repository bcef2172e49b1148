"""Scripted planners and critics, which keep each brief that they receive."""

import json
import shlex
from pathlib import Path

from .delegations import Child, configure
from .repos import FIXED, QUICK_CHECK

GOAL = "Invoices round once, on the total."
LANE = {"name": "rounding", "steps": ["Sum the unrounded prices in total()."], "scope": ["billing/"]}
PLAN = {"goal": GOAL, "background": "Totals drift by a cent.", "checks": [QUICK_CHECK], "lanes": [LANE]}
REQUIREMENTS = [{"text": "The total is rounded exactly once.", "verify": "test_rounds_once passes."}]
PROBE = "grep -q 'def total' billing/total.py"
RULE, RISK = "An empty cart totals 0.", "Floats stay inexact."
CONDITION = "Round half to even."
RULING = "Negative prices are accepted."
REQUIRED = {"critique": "D", "red": "G", "blue": "G", "readiness": "H", "compile": "J"}
UNAVAILABLE = "echo 'no capacity' >&2; exit 75"


def delta(**fields):
    return {"facts": [], "evidence_refs": [], "confidence": "high", **fields}


REPLIES = {
    "draft": PLAN,
    "intent": delta(facts=["The author wants exact totals."]),
    "reality": delta(conflicts=["Nothing is called invoice."]),
    "blind-spot": delta(gaps=["Refunds are not mentioned."]),
    "preprocess": {
        "request": "Totals are exact to the cent.",
        "non_goals": ["Tax."],
        "reasoning": "PRIVATE-A",
    },
    "divergence": {
        "options": [{"name": name, "summary": f"PRIVATE-B {name}"} for name in ("Late", "Decimal", "Cents")],
        "kept": "Late",
        "reasoning": "PRIVATE-B reasoning",
    },
    "requirements": {"requirements": REQUIREMENTS},
    "critique": delta(
        facts=["total() rounds each price."],
        challenges=["No rounding mode is named."],
        gaps=["The tax rule at billing/tax.py:3 is ignored."],
        evidence_refs=["billing/total.py:2", "billing/total.py:99"],
    ),
    "closure": {
        "rulings": [{"finding": "D1", "accepted": True, "ruling": RULING, "reason": "PRIVATE-E"}],
        "requirements": REQUIREMENTS,
        "closures": [{"dependency": "The currency", "resolution": "Two decimals."}],
        "plan": PLAN,
    },
    "probes": {"probes": [{"assumption": "total() is where sums are made.", "run": PROBE}]},
    "red": delta(challenges=["The cart is empty."], gaps=["0.1 + 0.2 is not 0.3."]),
    "blue": delta(facts=[f"R1: {RULE}"], gaps=[f"R2: {RISK}"]),
    "readiness": delta(verdict="approved_with_conditions", conditions=[CONDITION]),
    "compile": delta(code_ready=True, notes=["Start from billing/total.py."]),
    "rounding": f"printf %s {shlex.quote(FIXED)} > billing/total.py",
}


def says(reply):
    """Shell that prints a reply. Text is shell already."""
    return reply if isinstance(reply, str) else f"printf '%s\\n' {shlex.quote(json.dumps(reply))}"


def rejects(stage):
    return delta(verdict="rejected", reopen=stage, gaps=["Negative prices are undefined."])


class Cast:
    """One script for every provider. It answers by lane; a list answers by attempt, and its last repeats."""

    def __init__(self, home, folder):
        self.home, self.folder = home, Path(folder)
        self.folder.mkdir()

    def play(self, providers=("one",), settings=None, **replies):
        arms = []
        for lane, each in (REPLIES | replies).items():
            *first, last = each if isinstance(each, list) else [each]
            arms += [f"{lane}/{n}) {says(reply)};;" for n, reply in enumerate(first, 1)]
            arms.append(f"{lane}/*) {says(last)};;")
        kept = f'{shlex.quote(str(self.folder))}/"$TWOKEY_LANE.$TWOKEY_ATTEMPT"'
        script = Child(
            f'cat > {kept}.brief; env > {kept}.env\ncase "$TWOKEY_LANE/$TWOKEY_ATTEMPT" in\n'
            + "\n".join(arms)
            + "\nesac\n"
        )
        tables = {
            name: script.table(self.home, name, env={"WHO": name}, writable=[str(self.folder)])
            for name in providers
        }
        configure(self.home, tables, **settings or {})
        return self

    def brief(self, lane, attempt=1):
        return (self.folder / f"{lane}.{attempt}.brief").read_text()

    def env(self, lane, attempt=1):
        rows = (self.folder / f"{lane}.{attempt}.env").read_text().splitlines()
        return dict(row.split("=", 1) for row in rows if "=" in row)

    def runs(self, lane):
        return len(list(self.folder.glob(f"{lane}.*.brief")))


def statuses(report):
    return {each["stage"]: each["status"] for each in report["stages"]}
