"""The tool that hardens a calling agent's plan."""

import asyncio
import json
from typing import Annotated

from pydantic import BeforeValidator, Field

from ..coordinator.api import Client
from ..coordinator.api.hardening import begin, helpers_for, planning_report, propose_hardening
from ..coordinator.api.plans import Options, plan_from
from ..domain.base import UserModel
from ..domain.delegation import Delegation
from ..domain.documents import parse_document
from ..domain.errors import UserError
from ..domain.plan import Text
from ..domain.planning import Commission
from ..domain.text import clip
from ..domain.words import headline
from .parameters import DEFAULT_WAIT_S, Wait
from .tool import Answer, Call, Tool

_MOST_FINDINGS, _LONGEST_FINDING = 10, 500

Document = Annotated[
    str, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, dict) else value)
]


class Harden(UserModel):
    plan: Document | None = Field(
        default=None,
        description="The plan, as JSON or TOML text: goal, background, constraints, checks, and lanes, each"
        " with name, steps, scope and after. Leave out your reasoning and the options that you dropped.",
    )
    goal: Text | None = Field(default=None, description="Instead of a plan: a planner agent works one out.")
    light: bool | None = Field(
        default=None, description="Run only the five independent agents. The default when a plan is given."
    )
    delegation_id: str | None = Field(default=None, description="Instead of both: wait for this hardening.")
    start: str | None = Field(
        default=None, alias="from", description="A commit to look at, or `worktree` for uncommitted edits."
    )
    background: bool = Field(default=False, description="Return at once; call again with delegation_id.")
    timeout_s: Wait = DEFAULT_WAIT_S


async def harden_plan(call: Call, given: Harden) -> Answer:
    """Have independent, read-only agents try to break a plan before any code is written.

    A critic, a red team, a blue team, a reviewer and a compiler each see only their own material. Returns
    `code_ready`, what is still `open`, each stage's `status`, the `findings`, and once ready the hardened
    `plan`. While `status` is `running`,
    call again with `delegation_id`. The same plan again goes on with a blocked run.
    """
    client = call.client
    delegation = await asyncio.to_thread(_begin, client, given)

    def pending() -> str:
        return headline(d) if (d := client.get(delegation)).busy else ""

    await call.wait(pending, 0 if given.background else given.timeout_s)
    return _result(await asyncio.to_thread(client.get, delegation))


def _begin(client: Client, given: Harden) -> str:
    if sum(each is not None for each in (given.plan, given.goal, given.delegation_id)) != 1:
        raise UserError("Give exactly one of `plan`, `goal` and `delegation_id`.")
    if given.delegation_id is not None:
        d = client.get(client.resolve(given.delegation_id))
        if d.proposal.kind != "harden":
            raise UserError(f"{d.id} is not a hardening. Use wait_for_agent for it.")
        return d.id
    data = {"goal": given.goal} if given.plan is None else parse_document(given.plan, "plan", "")
    plan, from_plan = plan_from(data, "plan"), given.plan is not None
    # The caller is the parent, and may approve the request. Only the user approves a planner's commands.
    commission = Commission(
        from_plan=from_plan,
        light=from_plan if given.light is None else given.light,
        parent_provider=_callers_provider(client),
        attended=False,
    )
    commission = commission.but(helpers=(*helpers_for(plan, commission),))
    return begin(client, propose_hardening(client, plan, commission, Options(start=given.start)))


def _callers_provider(client: Client) -> str | None:
    """A client calls itself something like `claude-code` or `codex-mcp-client`."""
    words = (client.caller or "").lower().replace("-", " ").replace("_", " ").split()
    providers = client.config.providers.items()
    return next((name for name, provider in providers if {name.lower(), provider.kind} & {*words}), None)


def _result(d: Delegation) -> Answer:
    whole = planning_report(d)
    findings = [
        {"stage": stage["stage"], **found, "text": clip(found["text"], _LONGEST_FINDING)}
        for stage in whole["stages"]
        for agent in stage["agents"]
        for found in agent["findings"][:_MOST_FINDINGS]
    ]
    ended = {"completed": "completed", "cancelled": "cancelled"}.get(d.state, "failed")
    return {
        **{key: whole[key] for key in ("code_ready", "open", "bundle", "next_command", "problem", "plan")},
        "status": "running" if d.busy else ended,
        "delegation_id": d.id,
        "stages": [
            {key: stage[key] for key in ("stage", "status", "agent_mode")} for stage in whole["stages"]
        ],
        "findings": findings,
        "cost_usd": d.cost_usd,
    }


TOOLS = (Tool(harden_plan, Harden),)
