"""Running the built-in agents on a folder, without a delegation around them."""

import asyncio
import os

from twokey.agents.protocol import Job
from twokey.agents.registry import agent_for
from twokey.domain.activity import Line, Session, Usage
from twokey.domain.brief import Brief
from twokey.domain.home import Home
from twokey.domain.route import Route
from twokey.domain.settings import Provider
from twokey.workspace.sandbox import Jail

from .model_server import Call

KEY = "test-0123456789"
MODELS = {
    "chat": "openai/gpt-4.1",
    "responses": "openai/responses/gpt-5.5",
    "anthropic": "anthropic/claude-opus-5",
    "gemini": "gemini/gemini-3.1-pro-preview",
    "ollama": "ollama/qwen3",
}
FIX = Call(
    "edit",
    {
        "path": "billing/total.py",
        "old": "sum(round(price, 2) for price in prices)",
        "new": "round(sum(prices), 2)",
    },
)


def finish(decision="implemented", summary="Done.", **more):
    return Call("finish", {"decision": decision, "summary": summary, **more})


def provider_at(url, wire="chat", **settings):
    """The config table of a `litellm` provider on a loopback server."""
    base = url + {"chat": "/v1", "responses": "/v1", "gemini": "/v1beta"}.get(wire, "")
    key = {"api_key_env": "MODEL_KEY", "env": {"MODEL_KEY": KEY}}
    return {"kind": "litellm", "models": [MODELS[wire]], "api_base": base, **key, **settings}


class Agent:
    """Keeps what the agent said over all its runs."""

    def __init__(self, folder, provider, level="guard", **route):
        self.folder, self.provider, self.level = folder, Provider.model_validate(provider), level
        self.route = Route(provider="api", model=self.provider.models[0], **route)
        self.said = []

    def run(self, **brief):
        return asyncio.run(self.work(**brief))

    async def work(self, session=None, text="Round once, on the total.", has_fallback=True, **brief):
        brief = Brief(text=text, **brief)
        writable, protected = ((), (self.folder,)) if brief.read_only else ((self.folder,), ())
        shell = Jail(self.folder, dict(os.environ), self.level, writable, protected)
        jail = shell.with_env(self.provider.env)
        job = Job(
            brief, self.route, self.provider, Home.find(), "main", 1, jail, shell, session, has_fallback
        )
        return await agent_for(self.provider).run(job, self.said.append)

    def lines(self, kind):
        return [said.text for said in self.said if isinstance(said, Line) and said.kind == kind]

    @property
    def usage(self):
        return sum((said for said in self.said if isinstance(said, Usage)), Usage())

    @property
    def session(self):
        return [said.token for said in self.said if isinstance(said, Session)][-1]


async def until(condition, deadline_s=120):
    async with asyncio.timeout(deadline_s):
        while not condition():
            await asyncio.sleep(0.02)
