"""One answer from the model: streamed to the log, counted, and asked for again after a passing failure."""

import asyncio
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from ...domain.activity import Line, LineKind, Usage
from ...domain.text import mask
from ..protocol import Emit
from .faults import BackOff, diagnose
from .library import load_litellm
from .target import Endpoint

Message = dict[str, Any]
"""In OpenAI's chat format, with whatever a vendor needs to get back, such as signed thinking."""

_KEPT = ("tool_calls", "thinking_blocks", "reasoning_content", "reasoning_items", "provider_specific_fields")
_SILENCE_S = 900
_CONNECT_S = 5
_WIDEST_LINE = 400


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any] | None
    """None if they are not a JSON object."""


@dataclass(frozen=True)
class Completion:
    message: Message
    calls: tuple[ToolCall, ...]
    truncated: bool

    @property
    def text(self) -> str:
        return str(self.message["content"] or "")


class Pen:
    """Joins the pieces of a stream into lines."""

    def __init__(self, emit: Emit) -> None:
        self._emit, self._pending = emit, ""
        self._kind: LineKind = "text"

    def write(self, kind: LineKind, piece: str | None) -> None:
        if not piece:
            return
        if kind != self._kind:
            self.flush()
        *whole, self._pending = (self._pending + piece).split("\n")
        self._kind = kind
        for line in whole:
            self._emit(Line(kind, line.removesuffix("\r")))
        # Breaking at a space keeps a key in one piece, where it can be masked.
        if len(self._pending) > _WIDEST_LINE and " " in piece:
            line, _, self._pending = self._pending.rpartition(" ")
            self._emit(Line(kind, line))

    def flush(self) -> None:
        if self._pending:
            self._emit(Line(self._kind, self._pending))
        self._pending = ""


class ModelClient:
    def __init__(self, target: Endpoint, emit: Emit, secrets: Sequence[str], *, has_fallback: bool) -> None:
        self.target, self._emit, self._secrets = target, emit, secrets
        self._answered, self._has_fallback = False, has_fallback

    async def ask(self, messages: Sequence[Message], **options: Any) -> Completion:
        """Raises ProviderFailure, or its kind TooLong."""
        litellm, back_off = await load_litellm(), BackOff(not self._answered, self._has_fallback)
        while True:
            chunks: list[Any] = []
            try:
                await self._stream(litellm, messages, options, chunks)
                response = litellm.stream_chunk_builder(chunks, messages=messages)
                break
            except Exception as error:
                trouble = diagnose(error, begun=bool(chunks))
                trouble = replace(trouble, message=mask(trouble.message, self._secrets))
                if (wait := back_off.wait_after(trouble)) is None:
                    raise trouble.failure(self.target) from error
            self._emit(Line("notice", f"{trouble.message}. Trying again in {wait:.1f} s."))
            await asyncio.sleep(wait)
        self._answered = True
        self._emit(self._usage(response.usage))
        return _answer(response.choices[0])

    async def _stream(
        self, litellm: Any, messages: Sequence[Message], options: dict[str, Any], chunks: list[Any]
    ) -> None:
        from openai import Timeout

        stream = await litellm.acompletion(
            model=self.target.model,
            # litellm writes cache marks and vendor forms into what it is given.
            messages=deepcopy(messages),
            stream=True,
            stream_options={"include_usage": True},
            max_retries=0,
            timeout=Timeout(_SILENCE_S, connect=_CONNECT_S),
            **{**self.target.options, **deepcopy(options)},
        )
        pen = Pen(self._emit)
        try:
            async for chunk in stream:
                chunks.append(chunk)
                for choice in chunk.choices:
                    pen.write("thinking", getattr(choice.delta, "reasoning_content", None))
                    pen.write("text", choice.delta.content)
        finally:
            pen.flush()
            with suppress(Exception):
                await stream.aclose()
        # When a gateway closes the stream cleanly but early, litellm makes up an ending.
        endings = ("received_finish_reason", "intermittent_finish_reason")
        if not chunks or not any(getattr(stream, name, True) for name in endings):
            raise ConnectionError("the stream ended early")

    def _usage(self, usage: Any) -> Usage:
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
        written = getattr(usage, "cache_creation_input_tokens", None) or 0
        cost = _billed(usage) if self.target.price is None else None
        if cost is None:
            cost = self.target.cost(usage.prompt_tokens, usage.completion_tokens, cached, written)
        return Usage(
            input_tokens=usage.prompt_tokens,
            cached_tokens=cached,
            output_tokens=usage.completion_tokens,
            cost_usd=cost,
            estimated=self.target.subscription,
        )


def _billed(usage: Any) -> float | None:
    """The cost that the response itself gives, as OpenRouter's do."""
    cost = getattr(usage, "cost", None)
    # With the user's own key behind it, a gateway charges nothing and the vendor still does.
    return round(cost, 8) if isinstance(cost, int | float) and 0 < cost < math.inf else None


def _answer(choice: Any) -> Completion:
    whole = choice.message.model_dump(exclude_none=True, warnings=False)
    message = {"role": "assistant", "content": whole.get("content") or None}
    message |= {key: whole[key] for key in _KEPT if whole.get(key)}
    calls = tuple(map(_call, whole.get("tool_calls") or ()))
    return Completion(message, calls, choice.finish_reason == "length")


def _call(call: dict[str, Any]) -> ToolCall:
    function = call["function"]
    try:
        arguments = json.loads(function.get("arguments") or "{}", strict=False)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        arguments = None
    # Vendors refuse a conversation that holds broken JSON, though their own model wrote it.
    function["arguments"] = json.dumps(arguments or {})
    return ToolCall(call["id"], function.get("name") or "", arguments)
