"""Record a history of today's format, with what it reports. Never redo a released one."""

import gzip
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "bench"))

from scene import scene

from support import planning
from support.delegations import act, child, client, configure, delegate, start, twokey, until_said
from support.repos import FIXED, commit
from support.shop_plans import HONEST, MISTAKEN, OBJECTION, PLAN, TOTAL, file_plan, writer
from twokey.domain import requests as r
from twokey.store.database import FORMAT

HERE = Path(__file__).resolve().parent


def live_a_little(root, home):
    planning.Cast(home, root.parent / "cast").play()
    assert twokey("plan", planning.GOAL).code == 0
    assert twokey("harden", planning.GOAL, "--yes", "-o", root.parent / "bundle").code == 0

    configure(home, {"down": child(script="exit 75"), "mine": child(attempts=[MISTAKEN, MISTAKEN, HONEST])})
    d = delegate({**PLAN, "provider": "down", "fallbacks": [{"provider": "mine"}]})
    act(d, r.Accept(tree=d.candidate.tree))
    act(d, r.Undo())

    configure(home, {"mine": child(lanes={"b": child(reply=OBJECTION), "*": writer()})})
    d = delegate(file_plan("a", "b"))
    act(d, r.Requeue(plan=d.plan.but(background="Revised."), comments=(r.Comment(path="b/x", text="Here."),)))
    commit(root, {"README.md": "Moved on\n"})
    assert twokey("accept", d.id, "--lane", "a", "--yes").code == 0
    act(d, r.Reject())

    configure(home, {"mine": child({TOTAL: FIXED}, script="echo ready; sleep 600")})
    delegation = start(PLAN)
    until_said(delegation, "ready")
    client().perform(delegation, r.Steer(text="Faster."))
    act(delegation, r.Cancel())
    act(delegation, r.TakeOver(lane="main"))

    configure(home, {"wrong": MISTAKEN, "right": HONEST})
    delegate({**PLAN, "best_of": 2}, origin="mcp", attempts=1)
    assert twokey("ask", "How does it round?", "--json").json["lanes"]

    root.rename(root.with_name("renamed"))
    assert twokey("diff", delegation, "--attempt", "1").code == 0


def main():
    if (HERE / f"{FORMAT}.db.gz").exists():
        sys.exit(f"Format {FORMAT} is recorded already.")
    with scene() as (root, home):
        live_a_little(root, home)
        reports, store = twokey("history", "--json").json, client().store
        ids = [report["id"] for report in reports]
        then = {
            "reports": [
                {key: value for key, value in each.items() if key not in WORDING} for each in reports
            ],
            "events": {each: twokey("replay", each, "--json").json for each in ids},
            "lines": {each: sum(len(batch.lines) for batch in store.output(each)) for each in ids},
        }
        with closing(sqlite3.connect(home.history)) as db:
            db.execute("VACUUM INTO ?", (str(copy := root.parent / "copy.db"),))
        with closing(sqlite3.connect(copy)) as db:
            db.execute("PRAGMA journal_mode = WAL")
        (HERE / f"{FORMAT}.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
        (HERE / f"{FORMAT}.json.gz").write_bytes(gzip.compress(json.dumps(then).encode(), mtime=0))


WORDING = ("headline", "uncertain", "advice", "problem", "next_command")
"""Fields that are put into words anew each time, which a later release may do better."""

if __name__ == "__main__":
    main()
