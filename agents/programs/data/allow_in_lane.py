"""A Claude Code hook that allows an edit inside the folder given, apart from `.git`. The gate judges it."""

import json
import sys
from pathlib import Path

lane = Path(sys.argv[1]).resolve()
given = json.load(sys.stdin)["tool_input"]
path = (lane / (given.get("file_path") or given["notebook_path"])).resolve()
if path.is_relative_to(lane) and ".git" not in path.relative_to(lane).parts:
    answer = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    json.dump({"hookSpecificOutput": answer}, sys.stdout)
