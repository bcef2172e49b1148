"""The HTTP side: routing a request to its wire format, and delivering or spoiling the answer."""

import json
import select
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import anthropic, chat, gemini, ollama, responses
from .script import Cut, Fail, Hang, Request, as_say

_WIRES = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
    "/api/chat": ollama,
    "/api/generate": ollama,
}
_TICK_S = 0.02


class ModelServer:
    """Serves inside a `with` block. `models` is what Ollama's /api/tags and OpenAI's /v1/models list."""

    def __init__(self, *steps, models=()):
        self.models = list(models)
        self.requests = []
        """Each request for a completion."""
        self.others = []
        """The method and path of everything else."""
        self.last_other = None
        """The headers and body of the last of those."""
        self.hanging = threading.Event()
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.script(*steps)

    def script(self, *steps):
        """Replace the steps that remain."""
        self._steps = list(steps) or ["Done."]

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(_TICK_S,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self._http.shutdown()
        self._http.server_close()

    def step_for(self, request):
        with self._lock:
            self.requests.append(request)
            step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        return step(request) if callable(step) else step

    def fact_at(self, path):
        if path.endswith(("/count_tokens", ":countTokens")):
            return {"input_tokens": 100, "totalTokens": 100}
        if path.endswith("/api/tags"):
            return {"models": [{"name": name, "model": name} for name in self.models]}
        if path.endswith("/api/show"):
            return {"template": "{{ .Tools }}", "capabilities": ["completion", "tools"], "model_info": {}}
        if path.endswith("/models") and self.models:
            return {"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]}
        return None


@contextmanager
def refusing_url():
    """An address that refuses connections. Its port stays reserved, so no other test can get it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def serve(self):
        model, path, raw = self.server.model, self.path.partition("?")[0], self.read_body()
        wire = next((wire for ending, wire in _WIRES.items() if path.endswith(ending)), None)
        if wire is None or self.command != "POST":
            model.others.append((self.command, path))
            model.last_other = (dict(self.headers), raw)
            fact = model.fact_at(path)
            return self.send_json(404 if fact is None else 200, fact or {"error": "not found"})
        body, name = json.loads(raw), wire.__name__.rpartition(".")[2]
        headers = {key.lower(): value for key, value in self.headers.items()}
        request = Request(name, path, headers, body, time.monotonic(), **wire.read(path, body))
        return self.perform(wire, request, model.step_for(request))

    do_GET = do_HEAD = do_POST = serve

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def perform(self, wire, request, step):
        if isinstance(step, Fail):
            phrase = HTTPStatus(step.status).phrase if step.status in list(HTTPStatus) else "Overloaded"
            wait = {} if step.retry_after is None else {"Retry-After": step.retry_after}
            body = wire.error(step.status, step.message or phrase, step.error)
            self.send_json(step.status, body, wait | step.headers)
        elif not isinstance(step, Cut | Hang):
            self.send_answer(wire, request, as_say(step), finish=True)
        elif step.say is not None:
            self.send_answer(wire, request, as_say(step.say), finish=False)
        if isinstance(step, Hang):
            self.hang()
        self.close_connection = True

    def send_answer(self, wire, request, say, finish):
        frames = list(wire.stream(request, say)) if request.stream else [json.dumps(wire.whole(request, say))]
        if not finish:
            frames = frames[: len(frames) // 2] or [frames[0][: len(frames[0]) // 2]]
        kind = wire.STREAM_TYPE if request.stream else "application/json"
        self.send_head(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for frame in (*frames, "") if finish else frames:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(frame.encode()), frame.encode()))

    def send_json(self, status, data, headers=None):
        body = json.dumps(data).encode()
        self.send_head(
            status, {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
        )
        if self.command != "HEAD":
            self.wfile.write(body)

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def hang(self):
        model = self.server.model
        model.hanging.set()
        while not model.stopped.is_set() and not select.select([self.connection], [], [], 5 * _TICK_S)[0]:
            pass
