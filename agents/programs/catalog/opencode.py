"""OpenCode 1 and 2. Both are called `opencode`, so each is started in a way that the other accepts too."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress

from ....domain.replies import json_objects
from ..journals import Journal
from ..meter import Metered
from ..program import Access, Clue, Env, Program, Quirks, StatePath, keys

_DATA = StatePath("XDG_DATA_HOME", ".local/share", "opencode")
_CONFIG = StatePath("XDG_CONFIG_HOME", ".config", "opencode")
_TOTALS = """
    select id, tokens_input + tokens_cache_read + tokens_cache_write,
           tokens_cache_read, tokens_cache_write, tokens_output + tokens_reasoning, cost
    from {table} where ?1 in (id, parent_id)"""
# Nobody is there to answer `question`, and its plan mode still writes through the shell.
_DENIED: dict[Access, tuple[str, ...]] = {
    "edit": ("question",),
    "no edits": ("question", "edit"),
    "no edits or shell": ("question", "edit", "bash"),
}


class _Database(Journal):
    def news(self) -> Iterator[tuple[str, Metered]]:
        address = (self.folder / "opencode.db").absolute().as_uri() + "?mode=ro"
        for table in ("session", "session_v2"):
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True, timeout=0.05)) as db:
                rows = db.execute(_TOTALS.format(table=table), (self.session,)).fetchall()
                for key, whole, cached, written, output, cost in rows:
                    # It gives 0 for a model whose price it doesn't know.
                    yield key, Metered(whole, cached, written, output, cost=cost or None)


def _permissions(env: Env, access: Access) -> Env:
    config = next(json_objects(env.get("OPENCODE_CONFIG_CONTENT", "")), {})
    own = config.get("permission", {})
    denied = dict.fromkeys(_DENIED[access], "deny")
    rules = own if isinstance(own, dict) else {"*": own}
    # The last rule that matches wins.
    config["permission"] = {tool: rule for tool, rule in rules.items() if tool not in denied} | denied
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}
    if access != "edit":
        variables["OPENCODE_PERMISSION"] = json.dumps(denied)
    # As options, these two are spelt differently by each version.
    return variables | {"OPENCODE_PRINT_LOGS": "1", "OPENCODE_LOG_LEVEL": "ERROR"}


PROGRAM = Program(
    name="opencode",
    title="OpenCode",
    command=("opencode", "acp"),
    install="npm install -g @opencode/cli",
    tested=("@opencode/cli@2.2.5", "opencode-ai@1.19.5"),
    other_names=("opencode2",),
    sign_in="opencode auth login",
    state=(
        _DATA,
        _CONFIG,
        StatePath("XDG_STATE_HOME", ".local/state", "opencode"),
        StatePath("XDG_CACHE_HOME", ".cache", "opencode"),
    ),
    settings=_CONFIG.files("opencode.json", "opencode.jsonc", "plugins", "AGENTS.md"),
    clues=(
        Clue("key", _DATA.holding("auth.json"), '"api"'),
        Clue("subscription", _DATA.holding("auth.json"), '"oauth"'),
        *keys("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"),
        *keys("OPENCODE_CONFIG_CONTENT"),
        Clue("key", _CONFIG.holding("opencode.json"), '"provider'),
        Clue("key", _CONFIG.holding("opencode.jsonc"), '"provider'),
    ),
    env={"OPENCODE_DISABLE_AUTOUPDATE": "1"},
    journal=_Database,
    # Version 2 would hand the work to its background service, which runs outside the sandbox.
    resume={0: ("--session", "{session}"), 2: ("--standalone", "--session", "{session}")},
    quirks=Quirks(
        # Of two that start together on a new machine, one can crash.
        starts=3,
        # `small=true` is the request for a title, which the work doesn't need.
        retry_log=re.compile(r'message="stream error".* small=false .*error\.error="?(?:AI_\w+: )?(.*?)"?$'),
        permissions=_permissions,
    ),
)
