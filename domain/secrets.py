"""The secret values that twokey knows: those of variables, and of the env files that it copies."""

import glob
import io
import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from .project import PROJECT_FILE, Preparation

Secrets = dict[str, str]
"""Each value, longest first, with the name of the variable that holds it."""

SHORTEST = 6
LARGEST_ENV_FILE = 1_000_000

_ENV_FILE = re.compile(r"\.env.*|.*\.env|\.dev\.vars|\.npmrc|\.flaskenv")
_CERTAIN_NAME = re.compile(
    r"(?:PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|(?:API|ACCESS|PRIVATE|SECRET)_?KEY|_PASS|_PWD?)(?:_?\d+)?$"
)
_LIKELY_NAME = re.compile(r"PASSW|SECRET|TOKEN|CREDENTIAL|(?:^|_)(?:KEYS?|AUTH|PASS|SALT|PAT)(?:_|$)")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_PLACE = re.compile(r"(?:/|~/|\.\.?/)[\w./-]*|\$\{?\w+\}?|[a-z][a-z\d+.-]*://.*")
_WORDS = re.compile(r"[A-Za-z]{1,16}\d{0,4}(?:[-_./:,@ ]+(?:[A-Za-z]{1,16}\d{0,4}|\d{1,8}))*|[\d.:,-]{1,21}")
_ORDINARY = frozenset(
    {"localhost", "postgres", "password", "secret", "changeme", "example", "default", "testing", "unused"}
    | {"enabled", "disabled", "required", "optional", "undefined", "development", "production", "placeholder"}
)


def in_variables(variables: Mapping[str, str]) -> Secrets:
    """The values whose names say that they are secret, and the passwords inside addresses."""
    found: Secrets = {}
    for name, value in variables.items():
        for password in _PASSWORD_IN_ADDRESS.findall(value):
            found[password] = found[unquote(password)] = name
        if _PLACE.fullmatch(value):
            continue
        if _CERTAIN_NAME.search(name.upper()) or (
            _LIKELY_NAME.search(name.upper()) and not _WORDS.fullmatch(value)
        ):
            found[value] = name
    return {value: name for value, name in found.items() if _could_be_secret(value)}


@lru_cache(maxsize=64)
def in_env_file(text: str) -> Secrets:
    """An env file is kept out of git for a reason, so here a random value counts whatever its name."""
    from dotenv.parser import parse_stream

    found: Secrets = {}
    for entry in parse_stream(io.StringIO(text)):
        if entry.key and entry.value:
            found |= in_variables({entry.key: entry.value})
            found |= dict.fromkeys(_random_parts(entry.value), entry.key)
    return found


def _could_be_secret(value: str) -> bool:
    return len(value) >= SHORTEST and value.lower() not in _ORDINARY


def _random_parts(value: str) -> list[str]:
    """The value, or for an address such as a webhook's, the parts that nobody would guess."""
    parts = re.split("[/?&=@:.]", value) if _PLACE.fullmatch(value) else value.splitlines()
    return [
        part
        for part in parts
        if len(part) >= 12 and " " not in part and re.search(r"\d", part) and not _WORDS.fullmatch(part)
    ]


def in_repository(root: Path, preparation: Preparation) -> Secrets:
    """The values in the env files that checkouts get. What `twokey.toml` itself spells out is no secret."""
    found: Secrets = {}
    for path in _env_files(root, preparation.copies + preparation.links):
        found |= in_env_file(_text_of(path))
    public = _text_of(root / PROJECT_FILE) if found else ""
    return {value: name for value, name in found.items() if value not in public}


@lru_cache(maxsize=64)
def _env_files(root: Path, patterns: tuple[str, ...]) -> list[Path]:
    paths = []
    for pattern in patterns:
        for name in {pattern, *glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)}:
            paths += [root / name, *(root / name).glob("*env*")]
    return [path for path in paths if _ENV_FILE.fullmatch(path.name) and path.is_file()]


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST_ENV_FILE)
    except OSError:
        return ""
    return raw.decode(json.detect_encoding(raw), "replace")


def gathered(sources: Iterable[Secrets]) -> Secrets:
    """All of them, also as JSON and addresses spell them."""
    found: Secrets = {}
    for source in sources:
        for value, name in source.items():
            for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")):
                found[spelling] = name
    return dict(sorted(found.items(), key=lambda item: -len(item[0])))
