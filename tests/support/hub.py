"""A model hub on loopback, and a Llama model with random weights that is small enough for any test."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

WIDTH, HEADS = 64, 2
_COMMIT = "c" * 40


def tiny_llama(**config):
    """Its files by name, and its weights."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    vocabulary = [*map(chr, visible), *map(chr, range(256, 324)), "ab", "<end>"]
    layer = ["self_attn." + part for part in ("q_proj", "k_proj", "v_proj", "o_proj")]
    layer += ["mlp." + part for part in ("gate_proj", "up_proj", "down_proj")]
    shapes = {f"layers.0.{name}": (WIDTH, WIDTH) for name in layer}
    shapes |= dict.fromkeys(
        ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"), (WIDTH,)
    )
    shapes["embed_tokens"] = (len(vocabulary), WIDTH)
    random = np.random.default_rng(0)
    weights = {f"model.{name}.weight": random.standard_normal(shape, "f4") for name, shape in shapes.items()}
    # One feature that outweighs the rest, most of all in the last token, makes every answer end at once.
    weights["model.embed_tokens.weight"][:, 0] = [*[1000] * (len(vocabulary) - 1), 2000]
    weights["model.norm.weight"][:] = 1
    documents = {
        "config.json": {
            "model_type": "llama",
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_attention_heads": HEADS,
            "num_hidden_layers": 1,
            "max_position_embeddings": 4096,
            "rms_norm_eps": 1e-5,
            "vocab_size": len(vocabulary),
            **config,
        },
        "tokenizer.json": {
            "pre_tokenizer": {"type": "ByteLevel"},
            "added_tokens": [{"id": 257, "content": "<end>", "special": True}],
            "model": {
                "type": "BPE",
                "vocab": {t: n for n, t in enumerate(vocabulary)},
                "merges": [["a", "b"]],
            },
        },
        "tokenizer_config.json": {
            "eos_token": "<end>",
            "chat_template": "{% for m in messages %}{{ m.role }}: {{ m.content }}<end>{% endfor %}reply:",
        },
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {"model.safetensors": _safetensors(weights)}, weights


def _safetensors(weights):
    header, data = {}, b""
    for name, values in weights.items():
        raw = (values.view("u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [len(data), len(data + raw)]}
        data += raw
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


@contextmanager
def hub(repos):
    """Serves `{repository: {file: bytes}}` and refuses the rest.

    It has `.url` and the `.fetched` file names. While `.flowing` is cleared, a file's last byte is held back.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.repos, server.fetched, server.url = repos, [], f"http://127.0.0.1:{server.server_port}"
    server.flowing = threading.Event()
    server.flowing.set()
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.flowing.set()
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")
        repo, name = "/".join(parts[1:3]), "/".join(parts[5:])
        files, body = self.server.repos.get(repo), b""
        if files is not None:
            listing = {"id": repo, "sha": _COMMIT, "siblings": [{"rfilename": file} for file in files]}
            body = files[name] if name else json.dumps(listing).encode()
        self.send_response(403 if files is None else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", _COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.server.fetched += [name] * bool(name)
            self.wfile.write(body[:-1])
            if name:
                self.server.flowing.wait()
            with suppress(ConnectionError):
                self.wfile.write(body[-1:])

    do_GET = do_HEAD = serve
