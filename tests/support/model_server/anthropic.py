"""Anthropic Messages."""

from .script import event, flatten, new_id, pieces

STREAM_TYPE = "text/event-stream"
_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def read(path, body):
    contents = [message["content"] for message in body.get("messages", ())]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return {
        "model": body.get("model", ""),
        "stream": bool(body.get("stream")),
        "tools": {tool["name"]: tool for tool in body.get("tools") or ()},
        "results": [flatten(block) for block in blocks if block["type"] == "tool_result"],
    }


def error(status, message, extra):
    return {"type": "error", "error": {"type": _TYPES.get(status, "api_error"), "message": message, **extra}}


def whole(request, say):
    content = [{"type": "thinking", "thinking": say.thinking, "signature": "c2ln"}] if say.thinking else []
    if say.text or not say.calls:
        content.append({"type": "text", "text": say.text})
    for call in say.calls:
        content.append(
            {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": call.arguments}
        )
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "max_tokens" if say.truncated else "tool_use" if say.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": say.tokens.input - say.tokens.cached,
            "cache_read_input_tokens": say.tokens.cached,
            "cache_creation_input_tokens": 0,
            "output_tokens": say.tokens.output,
        },
    }


def stream(request, say):
    message, calls = whole(request, say), iter(say.calls)
    opening = {
        **message,
        "content": [],
        "stop_reason": None,
        "usage": message["usage"] | {"output_tokens": 1},
    }
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(message["content"]):
        empty, deltas = _growth(block, calls)
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": say.tokens.output}})
    events.append({"type": "message_stop"})
    return [event(data, named=True) for data in events]


def _growth(block, calls):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(block["thinking"])]
        signed = {"type": "signature_delta", "signature": block["signature"]}
        return {"thinking": "", "signature": ""}, [*deltas, signed]
    parts = pieces(next(calls).encoded)
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": part} for part in parts]
