"""From a model's name to a GGUF file on this machine: found, downloaded or converted."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import cached_assets_path

from ...workspace.locks import locked
from .hub import Tell, Unavailable, download, files_of, gigabytes
from .names import DEFAULTS, ModelError, as_path

_QUANTS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_PART = re.compile(r"-\d{5}-of-\d{5}\.gguf$")
_DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_SAFETENSORS = re.compile(r"model[^/]*\.safetensors")


def gguf_for(model: str, tell: Tell) -> Path:
    if path := as_path(model):
        return _on_disk(path, tell)
    # Remembered, so that a model works offline and `default` stays the same model.
    memo = _cache() / f"{_digest(model)}.path"
    with locked(memo.with_suffix(".lock")):
        if not (memo.exists() and Path(memo.read_text()).is_file()):
            memo.write_text(str(_first_served(DEFAULTS if model == "default" else (model,), tell)))
        return Path(memo.read_text())


def pick(names: Sequence[str], wanted: str) -> list[str]:
    """The parts of one GGUF among these files: the `wanted` one, or else a small and sound one."""
    ggufs = sorted(name for name in names if name.endswith(".gguf") and "mmproj" not in name.lower())
    marks = (wanted.lower(),) if wanted else (*_QUANTS, "")
    for mark in marks:
        if matches := [name for name in ggufs if mark in name.lower()]:
            whole = _PART.sub("", min(matches, key=len))
            return [name for name in matches if _PART.sub("", name) == whole]
    return []


def _first_served(models: Sequence[str], tell: Tell) -> Path:
    for model in models[:-1]:
        try:
            return _from_hub(model, tell)
        except Unavailable:
            tell(notice=f"The hub does not serve {model}. Trying {models[models.index(model) + 1]}.")
    return _from_hub(models[-1], tell)


def _from_hub(model: str, tell: Tell) -> Path:
    repo, _, wanted = model.partition(":")
    names = files_of(repo)
    if parts := pick(names, wanted):
        return download(repo, parts, tell)[0]
    tensors = list(filter(_SAFETENSORS.fullmatch, names))
    if wanted or not tensors:
        what = f"no GGUF file that matches {wanted!r}" if wanted else "neither GGUF nor safetensors weights"
        raise ModelError(f"{repo} has {what}. Correct the provider's models.")
    try:
        return _from_hub(f"{repo}-GGUF:{_QUANTS[0]}", tell)
    except ModelError:
        tell(notice=f"No GGUF of {repo} can be had, so its own weights will be converted.")
    from .convert import describe

    folder = download(repo, [name for name in names if name in _DESCRIPTION], tell)[0].parent
    # A model that can't be converted is refused before gigabytes are fetched.
    describe(folder)
    download(repo, tensors, tell)
    return _converted(folder, repo.partition("/")[2], tell)


def _on_disk(path: Path, tell: Tell) -> Path:
    if not path.is_dir():
        return path
    names = [entry.name for entry in path.iterdir()]
    if parts := pick(names, ""):
        return path / parts[0]
    if not any(map(_SAFETENSORS.fullmatch, names)):
        raise ModelError(f"{path} has neither GGUF nor safetensors weights. Correct the provider's models.")
    return _converted(path, path.name, tell)


def _converted(folder: Path, name: str, tell: Tell) -> Path:
    from .convert import convert

    tensors = sorted(path for path in folder.iterdir() if _SAFETENSORS.fullmatch(path.name))
    version = _digest(repr([(path, path.stat().st_size, path.stat().st_mtime_ns) for path in tensors]))
    target = _cache() / version / f"{name}-Q4_0.gguf"
    target.parent.mkdir(exist_ok=True)
    with locked(target.with_suffix(".lock")):
        if not target.exists():
            tell(notice=f"Converting {name} to GGUF. This is done once.")
            convert(folder, tensors, target.with_suffix(".part"))
            target.with_suffix(".part").replace(target)
            tell(notice=f"Converted {name}: {gigabytes(target.stat().st_size)}.")
    return target


def _cache() -> Path:
    return Path(cached_assets_path("twokey", "models", "gguf"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
