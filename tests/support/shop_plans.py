"""Plans and children for the `shop` fixture."""

from support.delegations import child
from support.repos import FIXED, QUICK_CHECK, WRONG

TOTAL = "billing/total.py"
PLAN = {"goal": "Round once.", "tags": ["python"], "checks": [QUICK_CHECK], "scope": ["billing/"]}
HONEST, MISTAKEN = child({TOTAL: FIXED}), child({TOTAL: WRONG})
OBJECTION = {"decision": "disagree", "objections": ["Tax needs each line."], "alternatives": ["Keep cents."]}

WRITE_OWN_FILE = 'mkdir -p "$TWOKEY_LANE"; echo "$TWOKEY_LANE" > "$TWOKEY_LANE/out.txt"'


def writer(before="", after=""):
    """Makes the file that its lane of `file_plan` asks for."""
    return child(script=f"{before}\n{WRITE_OWN_FILE}\n{after}", reply={"files": None})


def file_plan(*names, checks=(), **lane):
    lanes = [{"name": n, "scope": [f"{n}/"], "checks": [f"test -s {n}/out.txt"], **lane} for n in names]
    return {"goal": "Write a file each.", "tags": ["chore"], "checks": list(checks), "lanes": lanes}


def outcomes(d, lane=0):
    return [attempt.outcome for attempt in d.lanes[lane].attempts]


def paths(d):
    return [file.path for file in d.candidate.files]
