"""What a test asks the model to do, and what the model was asked."""

import json
from dataclasses import dataclass, field
from itertools import count

_ids = count(1)


def new_id(prefix):
    return f"{prefix}_{next(_ids):06}"


@dataclass(frozen=True)
class Tokens:
    input: int = 1000
    """The cached ones included."""
    cached: int = 200
    output: int = 50
    cost: float | None = None
    """What a gateway such as OpenRouter says that it charged."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str = field(default_factory=dict)
    """A text goes out as it is, which makes broken JSON, or the input of a free-form tool."""
    namespace: str = ""
    """Where the Responses API groups tools, as Codex does those of an MCP server."""

    @property
    def encoded(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: tuple | list = ()
    thinking: str = ""
    tokens: Tokens = Tokens()
    truncated: bool = False
    """The model ran into its output limit."""


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = ""
    retry_after: float | str | None = None
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)
    """Fields to add to the body's error object, or to replace in it."""


@dataclass(frozen=True)
class Cut:
    """The connection drops halfway through this answer."""

    say: Say | Call | str = "This answer is never finished."


@dataclass(frozen=True)
class Hang:
    """Silence until the client leaves or the server stops: from the start, or halfway through `say`."""

    say: Say | Call | str | None = None


def as_say(step):
    if isinstance(step, str):
        return Say(step)
    return Say(calls=(step,)) if isinstance(step, Call) else step


@dataclass(frozen=True)
class Request:
    wire: str
    """chat, responses, anthropic, gemini or ollama."""
    path: str
    headers: dict
    """With lower-case names."""
    body: dict
    at: float
    """On the monotonic clock."""
    model: str
    stream: bool
    tools: dict
    """Each offered tool's definition, by name."""
    results: list
    """The text of each tool result so far."""

    @property
    def text(self):
        """Every text in the request, for asking whether the model was told something."""
        return flatten(self.body, keys=None)


def flatten(value, keys=("text", "content", "output", "error")):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if keys is None or key in keys]
    if isinstance(value, list):
        return "\n".join(filter(None, (flatten(item, keys) for item in value)))
    return value if isinstance(value, str) else ""


def pieces(text):
    """A text as a stream would bring it: in parts that ignore word and line ends."""
    size = max(7, len(text) // 8)
    return [text[start : start + size] for start in range(0, len(text), size)]


def event(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n"
