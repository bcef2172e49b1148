"""The `local` agent: the built-in agent on a model that twokey serves itself."""

from importlib.util import find_spec

from ...domain.activity import Usage
from ...domain.settings import Provider
from ..builtin.agent import run_on
from ..builtin.library import begin_loading, load_litellm
from ..builtin.target import FREE, Endpoint
from ..protocol import Abilities, Emit, Job, ProviderFailure, Reply
from .names import problem_with
from .sharing import served

_EXTRA = ("xllamacpp", "huggingface_hub", "gguf")
_CONTEXT = 8192


def offer(provider: Provider, model: str) -> Abilities:
    missing = problem_with(model)
    if not all(map(find_spec, _EXTRA)):
        missing = "The embedded model needs twokey's `local` extra. Reinstall twokey with it."
    return Abilities(price=provider.price or FREE, missing=missing)


async def run(job: Job, emit: Emit) -> Reply:
    if missing := offer(job.provider, job.route.model).missing:
        raise ProviderFailure("launch", missing)
    begin_loading()
    context = job.provider.context_tokens or _CONTEXT
    async with served(job.home, job.route.model, context, job.provider.env, emit) as address:
        emit(Usage(model=address.model))
        await load_litellm()
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient

        # A proxy in the user's environment can't reach this machine's loopback.
        direct = DefaultAsyncHttpxClient(trust_env=False)
        async with AsyncOpenAI(base_url=address.url, api_key=address.key, http_client=direct) as client:
            options = {"api_base": address.url, "api_key": address.key, "client": client}
            target = Endpoint("openai/embedded", context, options, job.provider.price or FREE, embedded=True)
            return await run_on(target, job, emit, whole_file=job.provider.edit_format != "tools")
