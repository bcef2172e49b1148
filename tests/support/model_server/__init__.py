"""A scripted model on loopback that speaks OpenAI (both APIs), Anthropic, Gemini and Ollama.

    with ModelServer(Call("read", {"path": "a.py"}), Fail(429, retry_after=1), "Done.") as server:
        ...  # point a client at server.url (OpenAI clients: server.url + "/v1")
    assert server.requests[-1].results == ["what a.py holds"]

Each request for a completion takes the next step, and the last step repeats. A step is a text, a `Call`,
a `Say`, a `Fail`, a `Cut`, a `Hang`, or a function from the `Request` to one of those.
"""

from .script import Call, Cut, Fail, Hang, Request, Say, Tokens
from .server import ModelServer, refusing_url

__all__ = ["Call", "Cut", "Fail", "Hang", "ModelServer", "Request", "Say", "Tokens", "refusing_url"]
