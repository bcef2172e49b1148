"""Taking keys, and bytes that are not text, out of a model before it is stored or sent."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from .lines import Span
from .text import mask, storable

M = TypeVar("M", bound=BaseModel)

_NAMES = frozenset(
    {"repo", "git_dir", "checkout", "bundle", "branch", "provider", "model", "reasoning", "kind"}
    | {"head", "base", "start", "tree", "of", "commit", "parent", "reverts", "path", "token"}
)
"""Fields by which twokey finds things again. A stand-in key such as `lm-studio` can be part of one."""


def scrubbed(model: M, secrets: Collection[str]) -> tuple[M, str]:
    """The model as it may be kept, and its JSON. Only text changes, so that it still reads back."""
    with suppress(PydanticSerializationError):
        body = model.model_dump_json()
        if mask(body, (json.dumps(secret, ensure_ascii=False)[1:-1] for secret in secrets)) == body:
            return model, body
    clean: M = _scrub(model, secrets)
    return clean, clean.model_dump_json()


def _scrub(value: Any, secrets: Collection[str] | None) -> Any:
    """With None for `secrets`, nothing is masked."""
    match value:
        case str():
            return storable(value if secrets is None else mask(value, secrets))
        case Span():
            return value
        case tuple() | list():
            return type(value)(_scrub(item, secrets) for item in value)
        case dict():
            return {_scrub(key, secrets): _scrub(item, secrets) for key, item in value.items()}
        case BaseModel():
            fields = type(value).model_fields
            fixed = {name for name in fields if name in _NAMES or _is_choice(fields[name].annotation)}
            clean = {
                name: _scrub(getattr(value, name), None if name in fixed else secrets) for name in fields
            }
            return value.model_copy(update=clean)
    return value


def _is_choice(annotation: object) -> bool:
    return get_origin(annotation) is Literal or any(map(_is_choice, get_args(annotation)))
