"""How soon a real agent gives way to its fallback, and how soon a cancel ends it.

sh tests/tools/install_agents.sh && sh tests/tools/loopback_only.sh python bench/agents.py
"""

import time

from scene import ratio, scene

from support.builtin import provider_at
from support.confinement import in_lanes, wait_until
from support.delegations import child, configure, propose
from support.model_server import Call, Fail, ModelServer, refusing_url
from support.programs import STAND_INS, UNSEEN, in_turn, require_isolation
from support.repos import FIXED, QUICK_CHECK
from twokey.coordinator.client import Client
from twokey.domain.requests import Cancel

PLAN = {"goal": "Round once.", "checks": [QUICK_CHECK], "provider": "real"}
STUBBORN = "trap '' TERM; setsid tail -f README.md & tail -f README.md"
AGENTS = {name: (program.provider, program.shell(STUBBORN)) for name, program in STAND_INS.items()}
AGENTS["litellm"] = (provider_at, Call("shell", {"command": STUBBORN}))


def begin(root, home, table, **more):
    """In a runner process of its own, so that the built-in agent's imports count."""
    configure(home, {"real": table, "spare": child({"billing/total.py": FIXED})})
    client = Client(home, root)
    return client, client.start(propose(PLAN | more))


def fallback_s(provider, cause):
    failing = ModelServer(Fail(cause, retry_after=60)) if cause else ModelServer()
    with scene() as (root, home), failing as model, refusing_url() as refusing:
        table = provider(model.url if cause else refusing)
        client, delegation = begin(root, home, table, fallbacks=[{"provider": "spare"}])
        assert client.wait([delegation], 120)
        first, second = client.get(delegation).lanes[0].attempts
        assert (first.outcome, second.outcome) == ("provider_failed", "verified")
        return second.started_at - first.started_at


def start_and_cancel_s(provider, stubborn):
    with scene() as (root, home), ModelServer(in_turn(stubborn)) as model:
        client, delegation = begin(root, home, provider(model.url))
        wait_until(lambda: in_lanes().count("tail") == 2)
        cancelled_at = time.time()
        client.request(delegation, Cancel())
        wait_until(lambda: not in_lanes())
        ended_at = time.time()
        assert client.wait([delegation], 120)
        return cancelled_at - client.get(delegation).lanes[0].last.started_at, ended_at - cancelled_at


if __name__ == "__main__":
    require_isolation()
    for name, (provider, stubborn) in AGENTS.items():
        start_s, cancel_s = start_and_cancel_s(provider, stubborn)
        ratio(f"{name}, cancel to no process", cancel_s, start_s, "to its first tool", "s", "within 3 s")
        for cause in (401, 429, None):
            if (name, cause) in UNSEEN:
                continue
            work = f"{name}, to the fallback on {cause or 'a refused connection'}"
            ratio(work, fallback_s(provider, cause), start_s, "to its first tool", "s", "within 15 s")
