"""Gemini's generateContent."""

from .script import event, flatten, pieces

STREAM_TYPE = "text/event-stream"
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def read(path, body):
    parts = [part for content in body.get("contents", ()) for part in content.get("parts", ())]
    answers = filter(None, (_either(part, "functionResponse", "function_response") for part in parts))
    groups = [_either(t, "functionDeclarations", "function_declarations") for t in body.get("tools") or ()]
    return {
        "model": path.rpartition("models/")[2].partition(":")[0],
        "stream": ":streamGenerateContent" in path,
        "tools": {tool["name"]: tool for group in groups for tool in group or ()},
        "results": [flatten(answer["response"], keys=None) for answer in answers],
    }


def _either(table, *spellings):
    return next((table[name] for name in spellings if name in table), None)


def error(status, message, extra):
    return {
        "error": {"code": status, "message": message, "status": _STATUSES.get(status, "INTERNAL"), **extra}
    }


def whole(request, say):
    return _ending(request, say, _parts(say, lambda text: [text] if text else []))


def stream(request, say):
    *early, last = _parts(say, pieces)
    for part in early:
        yield event({"candidates": [_candidate([part])], "modelVersion": request.model})
    yield event(_ending(request, say, [last]))


def _parts(say, split):
    parts = [{"text": piece, "thought": True} for piece in split(say.thinking)]
    parts += [{"text": piece} for piece in split(say.text)]
    parts += [{"functionCall": {"name": call.name, "args": call.arguments}} for call in say.calls]
    return parts or [{"text": ""}]


def _candidate(parts):
    return {"index": 0, "content": {"role": "model", "parts": parts}}


def _ending(request, say, parts):
    return {
        "candidates": [_candidate(parts) | {"finishReason": "MAX_TOKENS" if say.truncated else "STOP"}],
        "modelVersion": request.model,
        "usageMetadata": {
            "promptTokenCount": say.tokens.input,
            "cachedContentTokenCount": say.tokens.cached,
            "candidatesTokenCount": say.tokens.output,
            "totalTokenCount": say.tokens.input + say.tokens.output,
        },
    }
