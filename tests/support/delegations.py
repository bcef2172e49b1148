"""Real delegations with shell scripts as children.

configure(home, providers={"mine": child({"billing/total.py": FIXED})})
d = delegate({"goal": "Round once.", "checks": [QUICK_CHECK]})
"""

import base64
import io
import json
import shlex
import threading
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from twokey.cli.main import invoke
from twokey.coordinator.client import Client
from twokey.coordinator.proposal import Options
from twokey.coordinator.runner.ownership import owning
from twokey.domain.home import Home
from twokey.domain.plan import Plan

NO_REPLY = object()
PATIENCE_S = 120


@dataclass(frozen=True)
class Child:
    script: str

    def table(self, home, name="child", **more):
        path = home.folder("scripts") / f"{name}.sh"
        path.write_text(self.script)
        return {"kind": "command", "command": ["sh", str(path)], **more}


def child(files=None, reply=None, script="", *, attempts=None, lanes=None, roles=None):
    """Writes `files` (None removes one), runs `script`, then claims them; `reply` changes the claim.

    Or picks another child: by attempt (the last repeats), by lane or by role (`*` is any other).
    """
    if attempts:
        cases = {**{str(n): each for n, each in enumerate(attempts[:-1], 1)}, "*": attempts[-1]}
        return _by("TWOKEY_ATTEMPT", cases)
    if lanes or roles:
        return _by("TWOKEY_LANE" if lanes else "TWOKEY_ROLE", lanes or roles)
    files = files or {}
    lines = [_write(path, content) for path, content in files.items()] + [script]
    if reply is not NO_REPLY:
        claim = {"decision": "implemented", "summary": "Done.", "files": list(files), **(reply or {})}
        lines.append(f"printf '%s\\n' {shlex.quote(json.dumps(claim))}")
    return Child("\n".join(lines) + "\n")


def _by(variable, cases):
    arms = (f"{'*' if key == '*' else shlex.quote(key)})\n{each.script};;\n" for key, each in cases.items())
    return Child(f'case "${variable}" in\n{"".join(arms)}esac\n')


def _write(path, content):
    target = shlex.quote(f"./{path}")
    if content is None:
        return f"rm -f {target}"
    folder = f"mkdir -p {shlex.quote(f'./{Path(path).parent}')}; " if "/" in path else ""
    if isinstance(content, bytes):
        return f"{folder}echo {base64.b64encode(content).decode()} | base64 -d > {target}"
    return f"{folder}printf %s {shlex.quote(content)} > {target}"


def until_exists(path):
    """Shell that holds a child, or a check, until the test makes this file."""
    return f"while [ ! -e {shlex.quote(str(path))} ]; do sleep 0.05; done"


def configure(home, providers=None, **settings):
    tables = {
        name: each.table(home, name) if isinstance(each, Child) else each
        for name, each in (providers or {}).items()
    }
    home.config_file.write_text(tomlkit.dumps({**settings, "providers": tables}))


class ThreadClient(Client):
    """Its runners are threads, which spares each test the start of another Python."""

    def launch(self, delegation):
        runner = Client(self.home, self.folder)
        threading.Thread(target=runner.serve, args=(delegation,), daemon=True).start()


def client(origin="tui"):
    return ThreadClient(Home.find(), Path.cwd(), origin)


def propose(plan, origin="cli", **options):
    plan = plan if isinstance(plan, Plan) else Plan.model_validate(plan)
    return client(origin).propose(plan, Options(**options))


def delegate(plan, origin="cli", **options):
    """Run a plan in the current folder until only a person can move it on."""
    return client(origin).run(propose(plan, origin, **options))


def start(plan, **options):
    """The id of a delegation that runs in the background."""
    return client().start(propose(plan, **options))


def act(d, request):
    """The runner's answer to a request, and the state once it is at rest again."""
    asker, delegation = client(), getattr(d, "id", d)
    answer = asker.perform(delegation, request)
    assert asker.wait([delegation], PATIENCE_S)
    until(delegation, lambda d: d.busy or _unowned(asker, delegation))
    return answer, asker.get(delegation)


def _unowned(asker, delegation):
    """A runner lets go of its lock a moment after it has said that it rests."""
    with owning(asker.store, delegation) as free:
        return free


def until(delegation, condition):
    """The first state of which `condition` holds."""
    watcher, deadline = client(), time.monotonic() + PATIENCE_S
    while not condition(d := watcher.get(delegation)):
        assert time.monotonic() < deadline, [(lane.name, lane.status, lane.outcome) for lane in d.lanes]
        time.sleep(0.03)
    return d


def until_said(delegation, text):
    """Wait until a child has printed this."""
    store = client().store
    until(delegation, lambda _: any(text in line.text for b in store.output(delegation) for line in b.lines))


@dataclass(frozen=True)
class Ran:
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode(errors="replace")

    @property
    def json(self):
        return json.loads(self.raw)


def twokey(*args):
    """Run the command line in this process."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = invoke([str(arg) for arg in args])
    return Ran(code, out.buffer.getvalue(), err.buffer.getvalue().decode())
