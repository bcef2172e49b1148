"""Play a recorded agent program: RECORDING LOG [ARG...]. LOG gets its arguments and input."""

import json
import os
import sys

recording, log, *arguments = sys.argv[1:]
seen = {"arguments": arguments, "input": [], "env": dict(os.environ)}


def wait_for(method):
    for line in sys.stdin:
        seen["input"].append(line)
        if method and json.loads(line).get("method", "an answer") == method:
            break
    # The adapter may end this program at any moment.
    with open(f"{log}.new", "w") as file:
        json.dump(seen, file)
    os.replace(file.name, log)


def keep(entry):
    path = os.path.join(os.environ["HOME"], entry["journal"])
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if "records" in entry:
        with open(path, "w") as file:
            file.writelines(json.dumps(record) + "\n" for record in entry["records"])
        return
    import sqlite3

    table = entry.get("table", "session")
    with sqlite3.connect(path) as db:
        db.execute(f"drop table if exists {table}")
        db.execute(f"create table {table} ({', '.join(entry['sessions'][0])})")
        for row in entry["sessions"]:
            db.execute(f"insert into {table} values ({', '.join('?' * len(row))})", list(row.values()))


with open(recording) as file:
    entries = [json.loads(line.replace("{lane}", os.getcwd())) for line in file]
for entry in entries:
    if "wait" in entry:
        wait_for(entry["wait"])
    elif "journal" in entry:
        keep(entry)
    elif "out" in entry:
        print(entry["out"] if isinstance(entry["out"], str) else json.dumps(entry["out"]), flush=True)
    elif "err" in entry:
        print(entry["err"], file=sys.stderr, flush=True)
    else:
        sys.exit(entry["exit"])
wait_for(None)
