"""What all agent programs share before they start: their offer, command line, jail and conversation."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from ...domain.settings import Provider
from ...workspace.sandbox import Jail
from ..protocol import Abilities, Emit, Job, ProviderFailure, Reply
from .catalog import Program, command_of, env_of, on_subscription, program_of, why_missing
from .meter import listed
from .turn import CannotContinue, ProgramConversation, Turn

# twokey may itself have been started by one of these programs, and a child must not take itself for that one.
_OF_THE_PARENT = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "GEMINI_CLI_IDE_",
)


def offer_for(provider: Provider, model: str, *, fast: bool) -> Abilities:
    program, known = program_of(provider), listed(model)
    levels = program.reasoning if program else ()
    accepted = tuple(level for level in levels if known is None or level in known.reasoning)
    return Abilities(
        reasoning=provider.reasoning or accepted,
        fast=fast,
        price=provider.price or (known.price if known else None),
        subscription=on_subscription(provider),
        missing=why_missing(provider) or _why_misconfigured(provider, program),
    )


def _why_misconfigured(provider: Provider, program: Program | None) -> str | None:
    if (provider.api_base or provider.api_key_env) and not (program and program.key_variable):
        return "This agent takes no api_base or api_key_env. Use its own settings, or the provider's env."
    if provider.api_key_env and not env_of(provider).get(provider.api_key_env):
        return f"{provider.api_key_env} is not set. Export it, or correct the provider's api_key_env."
    return None


def command_for(job: Job) -> list[str]:
    model, reasoning = job.route.model, job.route.reasoning or ""
    return [
        part.replace("{model}", model).replace("{reasoning}", reasoning) for part in command_of(job.provider)
    ]


def jail_for(job: Job) -> Jail:
    """The lane's jail, in which the program can also keep its state."""
    provider, program = job.provider, program_of(job.provider)
    env = {name: value for name, value in job.jail.env.items() if not name.startswith(_OF_THE_PARENT)}
    if program is None:
        return replace(job.jail, env=env)
    if provider.api_key_env:
        env[program.key_variable] = env[provider.api_key_env]
    if provider.api_base and program.base_variable:
        env[program.base_variable] = provider.api_base
    state = [place.path(env) for place in program.state]
    settings = tuple(place.path(env).resolve() for place in program.settings)
    jail = replace(job.jail, env={**program.env, **env}, protected=job.jail.protected + settings)
    return jail.with_writable(*state)


async def converse(job: Job, emit: Emit, take: Callable[[Turn], Awaitable[Reply]]) -> Reply:
    """Continue the job's conversation if the program still has it, and otherwise start one."""
    if problem := _why_misconfigured(job.provider, program_of(job.provider)):
        raise ProviderFailure("launch", problem)
    if not command_of(job.provider):
        raise ProviderFailure("launch", why_missing(job.provider) or "")
    if earlier := ProgramConversation.of(job):
        with suppress(CannotContinue):
            return await take(Turn(job, emit, earlier))
    turn = Turn(job, emit, None)
    if job.session:
        turn.notice(f"{turn.title} can't continue its earlier conversation, so it starts a new one.")
    return await take(turn)
