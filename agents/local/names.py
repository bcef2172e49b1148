"""What a `local` provider's model may be called."""

import os
import re
from pathlib import Path

DEFAULTS = ("unsloth/Qwen3-4B-Instruct-2507-GGUF", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
"""What `default` means: the first of these that the hub serves."""

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(:[\w./-]+)?")


class ModelError(Exception):
    """A model can't be had or served. The message names the cause and the fix."""


def as_path(model: str) -> Path | None:
    return Path(os.path.expanduser(model)) if model.startswith(("/", "~")) else None


def problem_with(model: str) -> str | None:
    if path := as_path(model):
        return None if os.path.exists(path) else f"{path} does not exist. Correct the provider's models."
    if model == "default" or (_HUB_NAME.fullmatch(model) and not model.partition(":")[0].endswith(".gguf")):
        return None
    return (
        f"{model!r} names no model. Use 'default', a hub name such as 'owner/name' or "
        "'owner/name:Q4_K_M', or a path that starts with / or ~."
    )
