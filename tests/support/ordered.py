"""An API, its callers and its docs, as three ordered lanes whose children note each run."""

import shlex
from pathlib import Path

from support.delegations import child, configure

API = {"name": "api", "scope": ["lib/"], "checks": ["grep -q v lib/api.txt"]}
CALLERS = {
    "name": "callers",
    "after": ["api"],
    "scope": ["app/"],
    "checks": ["test -s lib/api.txt -a -s app/use.txt"],
}
DOCS = {"name": "docs", "after": ["callers"], "scope": ["docs/"], "checks": ["test -s docs/api.txt"]}
ORDERED = {"goal": "Add the API.", "tags": ["chore"], "checks": [], "lanes": [DOCS, CALLERS, API]}

SCRIPTS = {
    "api": 'mkdir -p lib; echo "v$TWOKEY_ATTEMPT" > lib/api.txt',
    "callers": "mkdir -p app; cat lib/api.txt > app/use.txt",
    "docs": "mkdir -p docs; cat lib/api.txt app/use.txt > docs/api.txt",
}


class Crew:
    """Configures the children. `scripts` replaces those of some lanes."""

    def __init__(self, home, settings=None, **scripts):
        self.notes = Path(home.data).parent / "briefs"
        self.notes.mkdir(exist_ok=True)
        note = f'cp "$TWOKEY_BRIEF" {shlex.quote(str(self.notes))}/"$TWOKEY_LANE.$TWOKEY_ATTEMPT"'
        lanes = {
            name: child(script=f"{note}\n{script}", reply={"files": None, "summary": f"Wrote the {name}."})
            for name, script in (SCRIPTS | scripts).items()
        }
        configure(
            home, {"mine": child(lanes=lanes).table(home, writable=[str(self.notes)])}, **settings or {}
        )

    @property
    def runs(self):
        return sorted(path.name for path in self.notes.iterdir())

    def brief(self, run):
        return (self.notes / run).read_text()


def statuses(d):
    return {lane.name: lane.status for lane in d.lanes}


def with_lane(name, **fields):
    return {**ORDERED, "lanes": [x | fields if x["name"] == name else x for x in ORDERED["lanes"]]}
