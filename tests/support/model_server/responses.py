"""OpenAI Responses."""

from .chat import STREAM_TYPE, error
from .script import event, flatten, new_id, pieces

__all__ = ["STREAM_TYPE", "error", "read", "stream", "whole"]


def read(path, body):
    items = body["input"] if isinstance(body.get("input"), list) else []
    return {
        "model": body.get("model", ""),
        "stream": bool(body.get("stream")),
        "tools": _tools([body, *items]),
        "results": [flatten(item["output"]) for item in items if item.get("type", "").endswith("_output")],
    }


def _tools(holders):
    # Tools come with the request, with an input item, or nested in a namespace.
    found = {}
    for holder in holders:
        tools = holder.get("tools") or []
        found |= {tool.get("name") or tool["type"]: tool for tool in tools} | _tools(tools)
    return found


def whole(request, say):
    tokens = say.tokens
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": 1_700_000_000,
        "model": request.model,
        "status": "incomplete" if say.truncated else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.truncated else None,
        "output": list(_items(request, say)),
        "usage": {
            "input_tokens": tokens.input,
            "input_tokens_details": {"cached_tokens": tokens.cached},
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": tokens.input + tokens.output,
        },
    }


def _items(request, say):
    if say.thinking:
        summary = [{"type": "summary_text", "text": say.thinking}]
        yield {"type": "reasoning", "id": new_id("rs"), "summary": summary}
    if say.text or not say.calls:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        yield {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    for call in say.calls:
        item = {"id": new_id("fc"), "call_id": new_id("call"), "name": call.name, "status": "completed"}
        if call.namespace:
            item["namespace"] = call.namespace
        if request.tools.get(call.name, {}).get("type") == "custom":
            yield {**item, "type": "custom_tool_call", "input": call.encoded}
        else:
            yield {**item, "type": "function_call", "arguments": call.encoded}


def stream(request, say):
    response = whole(request, say)
    events = [("created", {"response": {**response, "status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(response["output"]):
        empty, name, text = _growth(item, say)
        place = {"item_id": item["id"], "output_index": index, "content_index": 0, "summary_index": 0}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        events += [(f"{name}.delta", {**place, "delta": piece}) for piece in pieces(text)]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((response["status"], {"response": response}))
    for number, (name, data) in enumerate(events):
        yield event({"type": f"response.{name}", "sequence_number": number, **data}, named=True)


def _growth(item, say):
    """The item's empty field, the name of the events that fill it, and their text."""
    match item["type"]:
        case "reasoning":
            return {"summary": []}, "reasoning_summary_text", say.thinking
        case "message":
            return {"content": []}, "output_text", say.text
        case "custom_tool_call":
            return {"input": ""}, "custom_tool_call_input", item["input"]
    return {"arguments": ""}, "function_call_arguments", item["arguments"]
