"""Loading litellm, which takes seconds, while the other lanes go on."""

import asyncio
import logging
import os
import threading
import warnings
from concurrent.futures import Future
from typing import Any

_loaded: "Future[Any]" = Future()
_begun = threading.Lock()


def begin_loading() -> None:
    if _begun.acquire(blocking=False):
        # Once running, it can't be cancelled by the one lane that stops waiting for it.
        _loaded.set_running_or_notify_cancel()
        # A daemon, so that a cancelled runner exits without waiting for the import.
        threading.Thread(target=_load, name="import litellm", daemon=True).start()


async def load_litellm() -> Any:
    begin_loading()
    return await asyncio.wrap_future(_loaded)


def _load() -> None:
    try:
        _loaded.set_result(_configured())
    except Exception as error:
        _loaded.set_exception(error)


def _configured() -> Any:
    # Without these it fetches tables from the network, and reads keys from a repository's .env.
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
    import litellm
    import openai.resources.chat  # noqa: F401  The first request would import it on the event loop.

    litellm.suppress_debug_info = True
    litellm.telemetry = False
    litellm.enable_anthropic_prompt_caching = True
    # aiohttp's sessions ignore the user's proxy, and complain at exit.
    litellm.disable_aiohttp_transport = True
    logging.getLogger("LiteLLM").disabled = True
    warnings.filterwarnings("ignore", "Pydantic serializer warnings|Items? .* on TypedDict class")
    warnings.filterwarnings("ignore", "coroutine 'Logging.* was never awaited")
    return litellm
