"""A Llama-style model in safetensors, rewritten as a 4-bit GGUF with numpy alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from .names import ModelError

Floats = NDArray[np.float32]
_STORED = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_FIX = "Name a repository or a file that holds it as GGUF."


@dataclass(frozen=True)
class Description:
    config: dict[str, Any]
    tokenizer: dict[str, Any]
    splitting: str
    """llama.cpp's name for how text is split before it is looked up."""
    settings: dict[str, Any]
    chat_template: str

    @property
    def heads(self) -> int:
        return int(self.config["num_attention_heads"])

    @property
    def key_heads(self) -> int:
        return int(self.config.get("num_key_value_heads") or self.heads)


def describe(folder: Path) -> Description:
    """Raises ModelError for a model that can't be converted faithfully."""
    config = _json(folder / "config.json")
    if config.get("model_type") != "llama" or config.get("rope_scaling") or config.get("attention_bias"):
        kind = config.get("model_type")
        raise ModelError(f"Only plain Llama models can be converted, and this {kind} model is not. {_FIX}")
    tokenizer, settings = _json(folder / "tokenizer.json"), _json(folder / "tokenizer_config.json")
    jinja = folder / "chat_template.jinja"
    template = jinja.read_text("utf-8") if jinja.exists() else settings.get("chat_template")
    if not isinstance(template, str):
        raise ModelError("This model has no chat template. Name its instruction-tuned variant.")
    return Description(config, tokenizer, _splitting(tokenizer), settings, template)


def convert(folder: Path, files: Sequence[Path], target: Path) -> None:
    model, writer = describe(folder), gguf.GGUFWriter(target, "llama")
    try:
        _add_shape(writer, model)
        _add_tokenizer(writer, model)
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, model.config["num_hidden_layers"])
        for file in files:
            for name, values in _tensors(file):
                if not name.endswith("inv_freq"):
                    _add_tensor(writer, model, names.get_name(name, try_suffixes=(".weight",)), values)
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"The model in {folder} could not be converted ({error!r}). {_FIX}") from error
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"The model's {path.name} is missing or unreadable. {_FIX}") from error


def _splitting(tokenizer: dict[str, Any]) -> str:
    first = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in first.get("pretokenizers", [first]))
    known = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
    if tokenizer.get("model", {}).get("type") != "BPE" or steps not in known:
        raise ModelError(f"This model's tokenizer can't be converted. {_FIX}")
    return known[steps]


def _add_shape(writer: Any, model: Description) -> None:
    config = model.config
    head = config.get("head_dim") or config["hidden_size"] // model.heads
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(model.heads)
    writer.add_head_count_kv(model.key_heads)
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base(float(config.get("rope_parameters", config).get("rope_theta", 10_000)))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)


def _add_tokenizer(writer: Any, model: Description) -> None:
    kinds, table = gguf.TokenType, model.tokenizer["model"]
    known = {number: (token, kinds.NORMAL) for token, number in table["vocab"].items()}
    for added in model.tokenizer.get("added_tokens", ()):
        known[added["id"]] = (added["content"], kinds.CONTROL if added["special"] else kinds.USER_DEFINED)
    entries = [known.get(n, (f"[unused{n}]", kinds.UNUSED)) for n in range(model.config["vocab_size"])]
    tokens = [token for token, _ in entries]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(model.splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([kind for _, kind in entries])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in table["merges"]])
    for name, add in (("bos_token", writer.add_bos_token_id), ("eos_token", writer.add_eos_token_id)):
        if token := model.settings.get(name):
            add(tokens.index(token if isinstance(token, str) else token["content"]))
    writer.add_add_bos_token(bool(model.settings.get("add_bos_token")))
    writer.add_chat_template(model.chat_template)


def _tensors(file: Path) -> Iterator[tuple[str, Floats]]:
    raw = np.memmap(file, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            values = np.frombuffer(raw[start + first : start + last], _STORED[entry["dtype"]])
            if entry["dtype"] == "BF16":
                # numpy has no bfloat16, which is the upper half of a float32.
                values = (values.astype(np.uint32) << 16).view(np.float32)
            yield name, values.astype(np.float32, copy=False).reshape(entry["shape"])


def _add_tensor(writer: Any, model: Description, name: str | None, values: Floats) -> None:
    if name is None:
        raise ValueError("it has a tensor that Llama does not")
    if heads := {"attn_q": model.heads, "attn_k": model.key_heads}.get(name.split(".")[-2]):
        # The hub keeps each head's rotary pairs in two halves, and llama.cpp keeps them side by side.
        values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    kinds = gguf.GGMLQuantizationType
    if values.ndim == 1 or values.shape[1] % 32:
        writer.add_tensor(name, values)
    else:
        # The embeddings lose the most from four bits.
        kind = kinds.Q4_0 if name.startswith("blk.") else kinds.Q8_0
        writer.add_tensor(name, gguf.quants.quantize(values, kind), raw_dtype=kind)
