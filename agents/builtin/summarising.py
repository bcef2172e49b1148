"""Making room in a full context: the model's own summary takes the place of its old steps."""

import json

from ...domain.text import clip, one_line
from .client import Message, ModelClient
from .conversation import CHARACTERS_A_TOKEN, Conversation, tokens
from .faults import TooLong
from .wording import note, prompt

_SHORTEST_PART = 200


async def make_room(conversation: Conversation, client: ModelClient, room: int) -> bool:
    """Get below `room` tokens, keeping the parent's words and the latest step. Whether it shrank."""
    messages, before = conversation.messages, tokens(conversation.messages)
    latest = max((index for index, one in enumerate(messages) if one["role"] == "assistant"), default=0)
    kept = messages[:latest]
    if any(one["role"] == "assistant" for one in kept):
        summary = await _summary(kept, client, room)
        kept = [one for one in kept if one["role"] == "user" and not _is_summary(one)]
        kept.append({"role": "user", "content": note("summary") + summary})
    recent = messages[latest:]
    if tokens(kept + recent) > room:
        results = sum(one["role"] == "tool" for one in recent)
        share = (room - tokens(kept)) * CHARACTERS_A_TOKEN // (2 * results or 1)
        recent = [_shortened(one, max(share, _SHORTEST_PART)) for one in recent]
    conversation.rewrite(kept + recent)
    return tokens(conversation.messages) < before


def _is_summary(message: Message) -> bool:
    return str(message["content"]).startswith(note("summary"))


async def _summary(steps: list[Message], client: ModelClient, room: int) -> str:
    longest = max(room * CHARACTERS_A_TOKEN // 5, _SHORTEST_PART)
    # As text in one message, the steps break no vendor's rules on tool calls or thinking.
    request = prompt(
        "summarise", words=min(longest // 8, 1000), steps=_as_text(steps, room * CHARACTERS_A_TOKEN)
    )
    try:
        summary = (await client.ask([{"role": "user", "content": request}])).text.strip()
    except TooLong:
        summary = ""
    return clip(summary or _list_of_calls(steps), longest)


def _as_text(steps: list[Message], longest: int) -> str:
    """Where they don't fit, the longest are cut first."""
    parts = ["\n".join([f"[{one['role']}] {one['content'] or ''}", *_calls(one)]) for one in steps]
    share = longest
    while share > _SHORTEST_PART and sum(min(len(part), share) for part in parts) > longest:
        share = share * 3 // 4
    return clip("\n\n".join(clip(part, share) for part in parts), longest)


def _calls(message: Message) -> list[str]:
    functions = (call["function"] for call in message.get("tool_calls", ()))
    return [
        f"{one['name']} {json.dumps(json.loads(one['arguments']), ensure_ascii=False)}" for one in functions
    ]


def _list_of_calls(steps: list[Message]) -> str:
    earlier = [one["content"].removeprefix(note("summary")) for one in steps if _is_summary(one)]
    return "\n".join([*earlier, *(one_line(call, 150) for one in steps for call in _calls(one))])


def _shortened(message: Message, longest: int) -> Message:
    if message["role"] != "tool" or len(message["content"]) <= longest:
        return message
    return {**message, "content": f"{clip(message['content'], longest)}\n{note('result_shortened')}"}
