"""The real agent programs of `tests/tools/install_agents.sh`, pointed at a scripted model on loopback."""

import asyncio
import fcntl
import json
import os
import re
import socket
import struct
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from twokey.agents.protocol import Job, ProviderFailure, Reply
from twokey.agents.registry import agent_for
from twokey.attempt.signals import end
from twokey.domain.activity import Fault, Line, Session, Usage
from twokey.domain.brief import Brief
from twokey.domain.claim import find_claim, read_claim
from twokey.domain.project import Preparation
from twokey.domain.route import Route
from twokey.domain.settings import Provider

from .model_server import Call

BIN = Path(__file__).parents[2] / ".tools/agents/bin"
DUMMY_KEY = "dummy-key-for-loopback"
BRIEF = Brief(text="Round once, on the total.")
_GET_FLAGS = 0x8913


def _put(path, text):
    path = Path(os.environ["HOME"], path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@dataclass(frozen=True)
class StandIn:
    name: str
    kind: str
    model: str
    arguments: tuple = ()
    dialogs = (("Allow once", ("Enter",)), ("allow once", ("Enter",)))

    def provider(self, url, **more):
        """A provider table. It also writes what the program needs into the test's home folder."""
        env = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **self.point_at(url)}
        command = [str(BIN / self.name), *self.arguments]
        return {"kind": self.kind, "models": [self.model], "command": command, "env": env, **more}

    def reply(self, **claim):
        return json.dumps({"decision": "implemented", **claim})

    def wait_until_ready(self, terminal):
        self.wait_for(terminal, "First part done")

    def wait_for(self, terminal, text):
        """Answers the program's own questions on the way."""
        keys = dict(self.dialogs)

        def shown():
            screen = terminal.screen
            return next((one for one in (text, *keys) if one in screen), None)

        while (found := terminal.wait(shown)) != text:
            terminal.press(*keys[found])
            time.sleep(1)


class Codex(StandIn):
    dialogs = (("Use existing model", ("Down", "Enter")),)

    def point_at(self, url):
        _put(
            ".codex/config.toml",
            'model_provider = "loopback"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n'
            "[features]\nplugins = false\napps = false\n"
            f'[model_providers.loopback]\nname = "loopback"\nbase_url = "{url}/v1"\n'
            'env_key = "LOOPBACK_API_KEY"\nwire_api = "responses"\n',
        )
        return {"LOOPBACK_API_KEY": DUMMY_KEY}

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return [Call("apply_patch", patch)]


class Claude(StandIn):
    def point_at(self, url):
        _put(".claude.json", '{"hasCompletedOnboarding": true}')
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": DUMMY_KEY, **quiet}

    def shell(self, command):
        return Call("Bash", {"command": command})

    def edit(self, path, old, new):
        change = {"file_path": path, "old_string": old, "new_string": new}
        return [Call("Read", {"file_path": path}), Call("Edit", change)]

    def reply(self, **claim):
        return Call("StructuredOutput", {"decision": "implemented", **claim})


class Gemini(StandIn):
    def point_at(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        _put(".gemini/settings.json", json.dumps(settings))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY}

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def edit(self, path, old, new):
        change = {"file_path": path, "instruction": "Change it.", "old_string": old, "new_string": new}
        return [Call("read_file", {"file_path": path}), Call("replace", change)]


class OpenCode(StandIn):
    def point_at(self, url):
        levels = {level: {"reasoningEffort": level} for level in ("low", "high")}
        model = {"reasoning": True, "variants": levels, "cost": {"input": 1, "output": 10, "cache_read": 0.1}}
        loopback = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
            "models": {"coder": model, "other": {}},
        }
        config = {"provider": {"loopback": loopback}, "enabled_providers": ["loopback"]}
        config |= {"model": "loopback/other", "share": "disabled"}
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        off = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        return {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_offline": "true", **off}

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def edit(self, path, old, new):
        change = {"filePath": path, "oldString": old, "newString": new}
        return [Call("read", {"filePath": path}), Call("edit", change)]


class OpenCode2(OpenCode):
    def shell(self, command):
        return Call("shell", {"command": command})

    def edit(self, path, old, new):
        return [
            Call("read", {"path": path}),
            Call("edit", {"path": path, "oldString": old, "newString": new}),
        ]


class Copilot(StandIn):
    dialogs = (("1. Yes", ("Enter",)),)

    def wait_until_ready(self, terminal):
        # The question comes a moment after the conversation.
        terminal.see("Do you trust the files")
        terminal.press("Enter")

    def point_at(self, url):
        # It unpacks over 200 MB into a cache at its first start, which the tests share.
        own = {"COPILOT_OFFLINE": "true", "COPILOT_PKG_CACHE_HOME": str(_shared_cache())}
        return {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": DUMMY_KEY, **own}

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def edit(self, path, old, new):
        return [Call("edit", {"path": path, "old_str": old, "new_str": new})]


class Qwen(StandIn):
    def point_at(self, url):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        _put(".qwen/settings.json", json.dumps(settings))
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": DUMMY_KEY}

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def edit(self, path, old, new):
        def in_lane(request):
            return re.search(r"/\S+/\d{3}/work", request.text)[0] + "/" + path

        change = {"old_string": old, "new_string": new}
        return [
            lambda request: Call("read_file", {"file_path": in_lane(request)}),
            lambda request: Call("edit", {"file_path": in_lane(request), **change}),
        ]


class Droid(StandIn):
    def point_at(self, url):
        model = {"model": "gpt-4.1", "displayName": "loopback", "provider": "generic-chat-completion-api"}
        settings = {
            "customModels": [model | {"baseUrl": f"{url}/v1", "apiKey": DUMMY_KEY}],
            "sessionDefaultSettings": {"model": "custom:loopback-0"},
        }
        _put(".factory/settings.json", json.dumps(settings))
        return {"FACTORY_API_KEY": DUMMY_KEY}

    def shell(self, command):
        risk = {"riskLevel": "low", "riskLevelReason": "It stays in the lane."}
        return Call("Execute", {"command": command, "summary": "Run it", **risk})


def _shared_cache():
    folder = Path(tempfile.gettempdir(), f"twokey-test-agents-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


STAND_INS = {
    program.name: program
    for program in (
        Codex("codex", "codex", "gpt-5.5"),
        Claude("claude", "claude", "claude-opus-5-5"),
        Gemini("gemini", "acp", "gemini-3.8-flash", ("--acp",)),
        OpenCode("opencode", "acp", "loopback/coder", ("acp",)),
        OpenCode2("opencode2", "acp", "loopback/coder", ("acp",)),
        Copilot("copilot", "acp", "gpt-4.1", ("--acp",)),
        Qwen("qwen", "acp", "gpt-4.1", ("--acp",)),
    )
}
DROID = Droid("droid", "acp", "default", ("exec", "--output-format", "acp-daemon"))
"""It reports no usage, which most tests of the others count on."""
UNSEEN = {("copilot", 429)}
"""The failures that a program waits out in silence."""


def require_isolation():
    """The real programs call home, so they run only where loopback is the only network."""
    assert [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"], (
        "Run these tests under tests/tools/loopback_only.sh."
    )
    assert (BIN / "codex").exists(), "Run tests/tools/install_agents.sh first."


def _is_up(interface):
    with socket.socket() as probe:
        answer = fcntl.ioctl(probe, _GET_FLAGS, struct.pack("16s24x", interface.encode()))
    return struct.unpack_from("16xH", answer)[0] & 1


def in_turn(*steps):
    """Steps for the agent's own requests, the last repeating. A side request, as for a title, takes none."""
    pending = list(steps)

    def answer(request):
        if not request.tools:
            return "Title"
        step = pending.pop(0) if len(pending) > 1 else pending[0]
        return step(request) if callable(step) else step

    return answer


@dataclass
class Ran:
    said: list
    reply: Reply | None = None
    fault: Fault | None = None
    folder: Path | None = None

    @property
    def lines(self):
        return [one for one in self.said if isinstance(one, Line)]

    @property
    def usage(self):
        return sum((one for one in self.said if isinstance(one, Usage)), Usage())

    @property
    def session(self):
        return next((one.token for one in reversed(self.said) if isinstance(one, Session)), None)

    @property
    def claim(self):
        return read_claim(self.reply.data) or find_claim(self.reply.text)

    def texts(self, kind):
        return [line.text for line in self.lines if line.kind == kind]


def run_adapter(site, table, *, brief=BRIEF, session=None, cut_at=None, has_fallback=True, **route):
    """One run in a real lane of `site`, cut short the moment that the event `cut_at` is set.

    The lane's folder is the same each time.
    """
    provider, ran = Provider.model_validate(table), Ran([])
    route = Route(**{"provider": "it", "model": provider.models[0], **route})

    async def work():
        base = site.repo.head()
        async with site.lease(base, base, Preparation()) as lease:
            jail, ran.folder = lease.jail(read_only=brief.read_only, keys=True), lease.folder
            own = jail.with_env(provider.env)
            job = Job(brief, route, provider, site.home, "main", 1, own, jail, session, has_fallback)
            running = asyncio.ensure_future(agent_for(provider).run(job, ran.said.append))
            if cut_at:
                assert await asyncio.to_thread(cut_at.wait, 120)
                return await end(running)
            try:
                ran.reply = await asyncio.wait_for(running, 120)
            except ProviderFailure as failure:
                ran.fault = failure.fault

    asyncio.run(work())
    return ran


def replaying(program, recording, site, **more):
    """A provider table that plays a recording as `program`. `replayed(site)` then tells what it was given."""
    script, log = Path(__file__).with_name("replay_program.py"), site.pool / "000/tmp/replayed.json"
    command = [sys.executable, "-IS", str(script), str(recording), str(log), program.name]
    return {"kind": program.kind, "models": [program.model], "command": command, **more}


def replayed(site):
    return json.loads((site.pool / "000/tmp/replayed.json").read_text())
