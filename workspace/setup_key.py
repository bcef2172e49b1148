"""What a setup command's result depends on, so that the cache never stands in for a different one."""

import hashlib
import os
import platform
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from .site import Lease

_INSTALLER = re.compile(
    r"(?:\w+=[\w./-]* )*(?:[\w./-]*/)?"
    r"(?:npm (?:ci|install|i)|(?:pnpm|bun) (?:install|i)|yarn(?: install|$|(?= -))"
    r"|corepack enable|uv (?:sync|venv|pip)|(?:poetry|pdm|pipenv|bundle|composer) (?:install|sync)"
    r"|(?:python[\d.]* -m )?pip3? install|python[\d.]* -m venv)(?: [^;|&<>`$()\n]*)?"
)
_INPUT = re.compile(
    rb"(?:^|/)(?:[^/]*[.-]lock(?:b|\.json|\.yaml)?|npm-shrinkwrap\.json|package\.json|pnpm-workspace\.yaml"
    rb"|\.(?:npmrc|yarnrc|yarnrc\.yml|nvmrc|node-version|python-version|tool-versions|pnpmfile\.cjs)"
    rb"|pyproject\.toml|uv\.toml|setup\.(?:py|cfg)|Pipfile|(?:[^/]*(?:requirements|constraints)[^/]*"
    rb"|requirements/.*)\.(?:txt|in)|Gemfile|[^/]*\.(?:gemspec|patch|prisma|gyp)|composer\.json"
    rb"|go\.(?:mod|sum)|Cargo\.toml|(?:pre|post)install\.\w+)$"
)
_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:node_modules|\.?venv|\.?env|vendor|\.bundle|\.yarn|\.pnp\.[\w.]+|\.pnpm-store|\.husky"
    r"|[^/]*\.egg-info|_version\.py)(?:/|$)"
)
_INCLUDE = re.compile(rb"^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)", re.MULTILINE)
_NODE_INSTALL = re.compile(r"\b(?:npm|pnpm|yarn|bun)\b")
_OWN_MANIFEST = re.compile(rb"(?:(?!(?:__)?(?:tests?|fixtures?|examples?)(?:__)?/)[^/]+/)*package\.json")
_LIFECYCLE = re.compile(rb'"(?:(?:pre|post)?(?:install|prepare)|prepublish)"\s*:\s*"((?:[^"\\]|\\.)*)"')
_SELF_CONTAINED = re.compile(
    rb"(?:npx (?:-y |--yes )?)?(?:husky|lefthook|simple-git-hooks|patch-package|only-allow|is-ci"
    rb"|prisma generate|playwright install|echo)\b"
)
_COPIED_SOURCE = re.compile(r"/\.pnpm/[^/]*file\+[^/]*$")
_TOOLS = ("node", "python", "python3", "ruby", "php")


def split(command: str) -> tuple[str, str]:
    """The part to cache, and the steps after its installers, such as a build, which always run."""
    steps = command.split(" && ")
    installers = next((n for n, step in enumerate(steps) if not _is_installer(step.strip())), len(steps))
    return (" && ".join(steps[:installers]), " && ".join(steps[installers:])) if installers else (command, "")


def _is_installer(step: str) -> bool:
    return bool(_INSTALLER.fullmatch(step)) and step.count('"') % 2 == step.count("'") % 2 == 0


def key_for(lease: Lease, command: str) -> str:
    """From the command, the files that it names, lock files and manifests, copied files and the tools."""
    named = {os.fsencode(word).removeprefix(b"./") for word in re.findall(r"[\w./-]+", command)}
    named |= {b"Makefile"} if b"make" in named else set()
    tools = [os.path.realpath(found) for found in map(shutil.which, _TOOLS) if found]
    facts = (command, lease.preparation.links, platform.machine(), [(t, os.stat(t).st_size) for t in tools])
    digest = hashlib.sha256(repr(facts).encode())
    listed = lease.checkout.git.run("ls-files", "-z", "--stage").split(b"\0")[:-1]
    rows = {row.partition(b"\t")[2]: row for row in listed}
    named |= _included(lease.folder, [path for path in rows if path in named or _INPUT.search(path)])
    everything = _runs_own_scripts(lease.folder, command, rows)
    for path, row in rows.items():
        if everything or path in named or row.startswith(b"160000") or _INPUT.search(path):
            digest.update(row)
    for copied in filter(Path.is_file, (lease.folder / path for path in lease.preparation.copies)):
        digest.update(copied.read_bytes())
    return digest.hexdigest()[:24]


def _read(folder: Path, path: bytes) -> bytes:
    file = folder / os.fsdecode(path)
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def _included(folder: Path, paths: Iterable[bytes]) -> set[bytes]:
    """The requirement files that these take in with -r or -c."""
    pending, found = [path for path in paths if path.endswith((b".txt", b".in", b".pip"))], set[bytes]()
    for path in pending:
        for name in _INCLUDE.findall(_read(folder, path)):
            if (other := os.path.normpath(os.path.join(os.path.dirname(path), name))) not in found:
                found.add(other)
                pending.append(other)
    return found


def _runs_own_scripts(folder: Path, command: str, paths: Iterable[bytes]) -> bool:
    """Whether installing runs a package's own script, which may read any file of the tree."""
    if not _NODE_INSTALL.search(command) or "--ignore-scripts" in command:
        return False
    manifests = (path for path in paths if _OWN_MANIFEST.fullmatch(path))
    scripts = (script for path in manifests for script in _LIFECYCLE.findall(_read(folder, path)))
    return not all(_SELF_CONTAINED.match(step.strip()) for script in scripts for step in script.split(b"&&"))


def is_only_dependencies(outputs: Iterable[str]) -> bool:
    """Anything else may have been built from the source, and then holds for that one tree alone."""
    return all(_DEPENDENCIES.search(path) for path in outputs)


def holds_source(path: str, content: bytes) -> bool:
    """Whether an installed file shows that a local package was copied in, not linked."""
    if path.endswith("/direct_url.json"):
        return b'"dir_info"' in content and not re.search(rb'"editable":\s*true', content)
    if path.endswith("/.yarn-integrity"):
        return b"@file:" in content
    return bool(_COPIED_SOURCE.search(path))
