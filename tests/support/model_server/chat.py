"""OpenAI Chat Completions."""

from .script import event, flatten, new_id, pieces

STREAM_TYPE = "text/event-stream"
_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


def read(path, body):
    return {
        "model": body.get("model", ""),
        "stream": bool(body.get("stream")),
        "tools": {tool["function"]["name"]: tool["function"] for tool in body.get("tools") or ()},
        "results": [flatten(m.get("content")) for m in body.get("messages", ()) if m["role"] == "tool"],
    }


def error(status, message, extra):
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": _CODES.get(status), **extra}}


def whole(request, say):
    message = {"role": "assistant", "content": say.text or None}
    if say.thinking:
        message["reasoning_content"] = say.thinking
    if say.calls:
        message["tool_calls"] = [_call(call, call.encoded) for call in say.calls]
    choice = {"index": 0, "message": message, "finish_reason": _finish(say)}
    return {**_head(request, "chat.completion"), "choices": [choice], "usage": _usage(say.tokens)}


def stream(request, say):
    head = _head(request, "chat.completion.chunk")
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in pieces(say.thinking)]
    deltas += [{"content": piece} for piece in pieces(say.text)]
    for index, call in enumerate(say.calls):
        deltas.append({"tool_calls": [{"index": index, **_call(call, "")}]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
            for piece in pieces(call.encoded)
        ]
    for delta in deltas:
        yield event({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    yield event({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": _finish(say)}]})
    yield event({**head, "choices": [], "usage": _usage(say.tokens)}) + "data: [DONE]\n\n"


def _head(request, kind):
    return {"id": new_id("chatcmpl"), "object": kind, "created": 1_700_000_000, "model": request.model}


def _call(call, arguments):
    return {"id": new_id("call"), "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _finish(say):
    return "length" if say.truncated else "tool_calls" if say.calls else "stop"


def _usage(tokens):
    return {
        "prompt_tokens": tokens.input,
        "prompt_tokens_details": {"cached_tokens": tokens.cached},
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
        **({} if tokens.cost is None else {"cost": tokens.cost}),
    }
