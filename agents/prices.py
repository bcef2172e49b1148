"""List prices and abilities of models, from the table that litellm ships. Importing litellm takes seconds."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..domain.settings import Price

_TABLE = "model_prices_and_context_window_backup.json"
_LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_USUAL_LEVELS = ("low", "medium", "high")
_MAKERS = {"google": "gemini", "x-ai": "xai", "mistralai": "mistral"}
_LONG_PROMPT = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True)
class ListPrice:
    """What the table says of one model."""

    entry: Mapping[str, Any] = field(repr=False)

    @property
    def vendor(self) -> str:
        return str(self.entry["litellm_provider"])

    @property
    def price(self) -> Price | None:
        rates = [self.entry.get(f"{side}_cost_per_token") for side in ("input", "output")]
        if rates[0] is None or rates[1] is None:
            return None
        return Price(input=round(rates[0] * 1e6, 6), output=round(rates[1] * 1e6, 6))

    @property
    def context_tokens(self) -> int | None:
        return int(self.entry.get("max_input_tokens") or 0) or None

    @property
    def output_tokens(self) -> int | None:
        return int(self.entry.get("max_output_tokens") or 0) or None

    @property
    def reasoning(self) -> tuple[str, ...]:
        """The levels that it accepts, lowest first."""
        if listed := self.entry.get("reasoning_effort_levels"):
            return tuple(level for level in _LEVELS if level in listed)
        if not self.entry.get("supports_reasoning"):
            return ()
        return tuple(
            level
            for level in _LEVELS
            if self.entry.get(f"supports_{level}_reasoning_effort", level in _USUAL_LEVELS)
        )

    @property
    def fast(self) -> bool:
        """Whether its vendor sells a faster tier of it."""
        return bool(self.entry.get("supports_speed")) or "input_cost_per_token_priority" in self.entry

    def cost(
        self, input_tokens: int, output_tokens: int, *, cached: int = 0, written: int = 0, fast: bool = False
    ) -> float | None:
        """US dollars for one request. `input_tokens` includes those read from or written to the cache."""
        if self.price is None:
            return None
        tier = self._tier(input_tokens)
        speed = "_priority" if fast else ""

        def rate(name: str, default: float = 0) -> float:
            keys = (name + tier + speed, name + speed, name + tier, name)
            return float(next((self.entry[key] for key in keys if self.entry.get(key) is not None), default))

        fresh = rate("input_cost_per_token")
        total = (
            max(0, input_tokens - cached - written) * fresh
            + cached * rate("cache_read_input_token_cost", fresh)
            + written * rate("cache_creation_input_token_cost", fresh)
            + output_tokens * rate("output_cost_per_token")
        )
        factor = (self.entry.get("provider_specific_entry") or {}).get("fast", 1) if fast else 1
        return round(total * float(factor), 8)

    def _tier(self, input_tokens: int) -> str:
        """Some vendors charge more for every token of a long request."""
        tiers = [
            (int(found[2]) * 1000, found[1]) for found in map(_LONG_PROMPT.fullmatch, self.entry) if found
        ]
        return max((tier for tier in tiers if input_tokens > tier[0]), default=(0, ""))[1]


@cache
def listing(model: str) -> ListPrice | None:
    """For `vendor/name` as litellm spells it, or a bare name as an agent program does."""
    vendor, _, name = model.partition("/")
    if entry := _entry(model):
        return ListPrice(entry)
    if vendor == "openrouter":
        return _makers_listing(name)
    if not name:
        entry = _entry(f"gemini/{model}")
    elif (entry := _entry(name.removeprefix("responses/"))) and not _sells(vendor, entry):
        entry = None
    return ListPrice(entry) if entry else None


def _makers_listing(name: str) -> ListPrice | None:
    """OpenRouter passes the maker's price on, and writes `claude-opus-4.5` for `claude-opus-4-5`."""
    maker, _, model = name.partition("/")
    if model.endswith(":free") or not model:
        return None
    model = model.partition(":")[0]
    if maker == "anthropic":
        model = model.replace(".", "-")
    return listing(f"{_MAKERS.get(maker, maker)}/{model}")


def _sells(vendor: str, entry: Mapping[str, Any]) -> bool:
    # `openai/` also names any gateway that speaks its format, and those pass the maker's price on.
    return vendor == "openai" or str(entry["litellm_provider"]).startswith((vendor, vendor.split("_")[0]))


def _entry(name: str) -> dict[str, Any] | None:
    """Decodes one entry: parsing the whole table would slow every command."""
    text = _table()
    for key in re.finditer(re.escape(json.dumps(name)) + r"\s*:\s*(?=\{)", text):
        entry: dict[str, Any] = json.JSONDecoder().raw_decode(text, key.end())[0]
        if "alias_of" in entry:
            target = _entry(entry["alias_of"])
            return target and {**target, **entry}
        if "litellm_provider" in entry and name != "model_info":
            return entry
    return None


@cache
def _table() -> str:
    spec = find_spec("litellm")
    try:
        return Path(spec.origin).with_name(_TABLE).read_text("utf-8") if spec and spec.origin else ""
    except OSError:
        return ""
