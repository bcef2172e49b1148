"""Vendors' rules on requests. Each wraps a step, and refuses what its vendor would, in the vendor's words."""

import hashlib
import json
from dataclasses import replace
from itertools import pairwise

from .script import Fail, as_say


def as_mistral(step):
    def answer(request):
        if ("tool", "user") in pairwise(message["role"] for message in request.body["messages"]):
            return Fail(400, "Unexpected role 'user' after role 'tool'")
        return step(request)

    return answer


def with_signed_thinking(step):
    """Anthropic accepts a thinking block only after the same conversation that it was made for."""

    def answer(request):
        messages = request.body["messages"]
        for index, message in enumerate(messages):
            thoughts = [block["thinking"] for block in message["content"] if block["type"] == "thinking"]
            if thoughts and thoughts != [_signature(request.body, index)]:
                return Fail(400, f"messages.{index}.content.0: Invalid `signature` in `thinking` block")
        return replace(as_say(step(request)), thinking=_signature(request.body, len(messages)))

    return answer


def _signature(body, length):
    text = json.dumps([body.get("system"), body["messages"][:length]])
    unmarked = text.replace(', "cache_control": {"type": "ephemeral"}', "")
    return hashlib.sha256(unmarked.encode()).hexdigest()[:12]
