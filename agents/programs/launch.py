"""What all agent programs share before they start: their offer, command line, jail and conversation."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from ...domain.settings import Provider
from ...workspace.sandbox import Jail
from ...workspace.writable_caches import writable_caches
from ..protocol import Abilities, Emit, Job, ProviderFailure, Reply
from .catalog import command_of, env_of, on_subscription, program_of, why_missing
from .meter import listed
from .program import Program
from .turn import LONGEST_WAIT_S, CannotContinue, ProgramConversation, Turn

# twokey may itself have been started by one of these programs, and a child must not take itself for that one.
_OF_THE_PARENT = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "GEMINI_CLI_IDE_",
    "OPENCODE_SESSION_ID",
)
_WAITS_S = (1, 2, 4, 8)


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
    env = _with_lasting_git_settings(env)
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


def _with_lasting_git_settings(env: dict[str, str]) -> dict[str, str]:
    """Moves the git guard to the one variable that git reads last.

    Codex can be set to drop variables with KEY in their name, and Gemini CLI appends its own hooks path.
    """
    env, settings = dict(env), []
    for number in range(int(env.pop("GIT_CONFIG_COUNT", 0))):
        pair = (env.pop(f"GIT_CONFIG_{part}_{number}", "") for part in ("KEY", "VALUE"))
        settings.append("=".join("'" + text.replace("'", "'\\''") + "'" for text in pair))
    if settings:
        env["GIT_CONFIG_PARAMETERS"] = " ".join([env.get("GIT_CONFIG_PARAMETERS", ""), *settings]).strip()
    return env


def writable_folders(jail: Jail) -> list[Path]:
    """What a program's own sandbox must open besides the lane, to allow as much as ours would."""
    places = [*jail.writable, *writable_caches(jail.env), *filter(None, [jail.git_dir])]
    return [
        place
        for place in dict.fromkeys(places)
        if place != jail.folder
        and place.is_dir()
        and not any(path.is_relative_to(place) for path in jail.protected)
    ]


def refuse_if_misconfigured(provider: Provider) -> None:
    if problem := _why_misconfigured(provider, program_of(provider)):
        raise ProviderFailure("launch", problem)
    if not command_of(provider):
        raise ProviderFailure("launch", why_missing(provider) or "")


async def converse(job: Job, emit: Emit, take: Callable[[Turn], Awaitable[Reply]]) -> Reply:
    """Continue the job's conversation or else start one, and wait out a limit that the program gave up on."""
    refuse_if_misconfigured(job.provider)
    turn, waits = Turn(job, emit, ProgramConversation.of(job)), iter(_WAITS_S)
    if job.session and not turn.earlier:
        _say_that_it_starts_anew(turn)
    while True:
        try:
            return await take(turn)
        except CannotContinue:
            turn = Turn(job, emit, None)
            _say_that_it_starts_anew(turn)
        except ProviderFailure as failure:
            wait_s = _wait_after(failure, turn, next(waits, None))
            if wait_s is None:
                raise
            turn.notice(f"{failure} Trying again in {wait_s:.0f} s.")
            await asyncio.sleep(wait_s)
            turn = turn.again()


def _say_that_it_starts_anew(turn: Turn) -> None:
    turn.notice(f"{turn.title} can't continue its earlier conversation, so it starts a new one.")


def _wait_after(failure: ProviderFailure, turn: Turn, usual_s: float | None) -> float | None:
    fault = failure.fault
    if usual_s is None or fault.kind != "rate_limit" or not turn.is_worth_waiting(fault.kind):
        return None
    wait_s = max(usual_s, (fault.resets_at or 0) - time.time())
    # One that has retried several times by itself has waited long enough.
    return wait_s if wait_s <= LONGEST_WAIT_S and turn.retries <= len(_WAITS_S) else None
