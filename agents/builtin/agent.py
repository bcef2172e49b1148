"""The `litellm` agent."""

from ...domain.settings import Provider
from ..protocol import Abilities, Emit, Job, Reply
from .client import ModelClient
from .conversation import secrets_of
from .loop import work_with_tools
from .target import Endpoint, offer_for, target_for
from .whole_file import work_on_whole_files


def offer(provider: Provider, model: str) -> Abilities:
    return offer_for(provider, model)


async def run(job: Job, emit: Emit) -> Reply:
    whole_file = job.provider.edit_format == "whole-file"
    return await run_on(target_for(job.provider, job.route), job, emit, whole_file=whole_file)


async def run_on(target: Endpoint, job: Job, emit: Emit, *, whole_file: bool) -> Reply:
    client = ModelClient(target, emit, secrets_of(job), has_fallback=job.has_fallback)
    return await (work_on_whole_files if whole_file else work_with_tools)(job, client, emit)
