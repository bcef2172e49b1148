"""Ollama's /api/chat and /api/generate."""

import json

from . import chat
from .script import pieces

STREAM_TYPE = "application/x-ndjson"


def read(path, body):
    return chat.read(path, body) | {"stream": body.get("stream", True)}


def error(status, message, extra):
    return {"error": message, **extra}


def whole(request, say):
    return _chunk(request, say.text, say.thinking, say.calls) | _ending(say)


def stream(request, say):
    chunks = [_chunk(request, thinking=piece) for piece in pieces(say.thinking)]
    chunks += [_chunk(request, text=piece) for piece in pieces(say.text)]
    if say.calls:
        chunks.append(_chunk(request, calls=say.calls))
    chunks.append(_chunk(request) | _ending(say))
    return [json.dumps(chunk) + "\n" for chunk in chunks]


def _chunk(request, text="", thinking="", calls=()):
    chunk = {"model": request.model, "created_at": "2026-01-01T00:00:00Z", "done": False}
    more = {"thinking": thinking} if thinking else {}
    if request.path.endswith("/generate"):
        return chunk | {"response": text, **more}
    if calls:
        more["tool_calls"] = [
            {"function": {"name": call.name, "arguments": call.arguments}} for call in calls
        ]
    return chunk | {"message": {"role": "assistant", "content": text, **more}}


def _ending(say):
    return {
        "done": True,
        "done_reason": "length" if say.truncated else "stop",
        "prompt_eval_count": say.tokens.input,
        "eval_count": say.tokens.output,
    }
