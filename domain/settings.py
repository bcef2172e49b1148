"""The user's config: providers, pins and limits."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .base import Many, UserModel, Word, nearest
from .dial import SETTINGS, Dial
from .documents import read_document, validate
from .errors import UserError
from .project import Preparation
from .route import Wish
from .secrets import Secrets, gathered, in_repository, in_variables
from .tags import Tags

ProviderKind = Literal["litellm", "local", "codex", "claude", "acp", "command"]
SandboxMode = Literal["auto", "required", "off"]

_PROVIDER_KEY = re.compile(
    r".*_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|CODEX_ACCESS_TOKEN|HF_TOKEN"
    r"|HUGGING_FACE_HUB_TOKEN|AZURE_AD_TOKEN|AZURE_OPENAI_AD_TOKEN|AWS_BEARER_TOKEN_BEDROCK"
)
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
SHORTEST_KEY = 8
"""A shorter one is a stand-in, such as `ollama`, for a server that needs no key."""


def _argv(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


def _from_home(argv: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(os.path.expanduser(part) if part.startswith("~/") else part for part in argv)


Argv = Annotated[tuple[str, ...], BeforeValidator(_argv), AfterValidator(_from_home)]


class Price(UserModel):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Provider(UserModel):
    kind: Word[ProviderKind]
    models: Many[str] = ("default",)
    reasoning: Many[str] = ()
    api_base: str | None = None
    api_key_env: str | None = None
    edit_format: Word[Literal["tools", "whole-file"]] | None = None
    price: Price | None = None
    subscription: bool | None = None
    """Whether its cost is only an estimate. None leaves that to the adapter."""
    command: Argv = ()
    env: dict[str, str] = Field(default_factory=dict)
    writable: Many[str] = ()
    max_steps: int = Field(default=60, ge=1)
    context_tokens: int | None = Field(default=None, ge=512)

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.kind == "command" and not self.command:
            raise ValueError('a command provider needs its program. Add command = ["my-agent"].')
        if not self.models or (self.kind == "litellm" and "default" in self.models):
            raise ValueError('it names no model. Add one, such as models = ["openai/gpt-5.5"].')
        return self


class Pin(Wish):
    """Applies when all its tags are among the lane's."""

    tags: Tags = ()


class Config(UserModel):
    max_lanes: int = Field(default=4, ge=1)
    attempts: int | None = Field(default=None, ge=1)
    timeout_s: float = Field(default=1200, gt=0)
    check_timeout_s: float = Field(default=600, gt=0)
    stall_s: float = Field(default=180, gt=0)
    sandbox: Word[SandboxMode] = "auto"
    routing: Word[Dial] = "balanced"
    task_value_usd: float | None = Field(default=None, gt=0)
    """Once set, it takes the place of the dial's stakes."""
    time_value_usd_per_hour: float = Field(default=0, ge=0)
    budget_usd: float = Field(default=10, gt=0)
    second_opinion: bool = False
    mutation_budget: float = Field(default=3, ge=0)
    writable: Many[str] = ()
    notify: Argv = ()
    cluster: str | None = None
    cluster_insecure: bool = False
    cluster_send_copies: bool = False
    providers: dict[str, Provider] = Field(default_factory=dict)
    pins: Many[Pin] = ()

    @model_validator(mode="after")
    def _pins_name_providers(self) -> Self:
        for pin in self.pins:
            if pin.provider is not None and pin.provider not in self.providers:
                fix = nearest(pin.provider, list(self.providers)) if self.providers else "Add it first."
                raise ValueError(f"a pin names the unknown provider {pin.provider!r}. {fix}")
        return self

    def attempts_at(self, dial: Dial | None = None) -> int:
        """A number that the user has set wins over the dial's."""
        return self.attempts or SETTINGS[dial or self.routing].attempts

    def provider(self, name: str) -> Provider:
        if name in self.providers:
            return self.providers[name]
        fix = nearest(name, list(self.providers)) if self.providers else "Run `twokey agents` to add one."
        raise UserError(f"Unknown provider {name!r}. {fix}")

    def key_names(self) -> frozenset[str]:
        """The environment variables that hold provider keys."""
        named = {provider.api_key_env for provider in self.providers.values()}
        return frozenset(name for name in os.environ if name in named or _PROVIDER_KEY.fullmatch(name))

    def secrets(self) -> Secrets:
        """The values to mask in any repository. `secrets_in` adds those of one."""
        names = self.key_names()
        keys = {os.environ[name]: name for name in names}
        for provider in self.providers.values():
            keys |= {value: name for name, value in provider.env.items() if _SECRET_NAME.search(name)}
        keys = {value: name for value, name in keys.items() if len(value) >= SHORTEST_KEY}
        others = {name: value for name, value in os.environ.items() if name not in names}
        return gathered([in_variables(others), keys])

    def secrets_in(self, root: Path, preparation: Preparation) -> Secrets:
        return gathered([in_repository(root, preparation), self.secrets()])


def load_config(path: Path) -> Config:
    return validate(Config, read_document(path), str(path)) if path.exists() else Config()
