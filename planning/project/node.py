"""Installing and checking a JavaScript or TypeScript project."""

import re
import shlex
from collections.abc import Iterator

from .folder import ProjectFolder, installed, needs_missing_tool
from .needs import Needs

_LOCKS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_NO_TESTS = "no test specified"
_REWRITES = re.compile(r"--(?:fix|write|apply)\b")


def node_needs(folder: ProjectFolder) -> Needs:
    install = next((command for lock, command in _LOCKS.items() if lock in folder.tracked), "")
    if install.startswith("yarn") and folder.has(".yarnrc.yml"):
        install = "yarn install --immutable"
    manager = install.partition(" ")[0]
    if manager and installed(manager):
        return Needs(setup=(install,), checks=tuple(_scripts(folder, manager)))
    if not installed("npm"):
        return Needs()
    nested, checks = tuple(_nested_installs(folder)), tuple(_scripts(folder, "npm"))
    if folder.has("node_modules"):
        return Needs(nested, _installed_folders(folder), checks)
    if any(folder.table("package.json", key) for key in ("dependencies", "devDependencies")):
        return Needs(("npm install --no-package-lock", *nested), (), checks)
    return Needs(nested, (), checks)


def _scripts(folder: ProjectFolder, manager: str) -> Iterator[str]:
    scripts = {name: str(script) for name, script in folder.table("package.json", "scripts").items()}
    brought = folder.table("package.json", "devDependencies")
    scripts = {name: script for name, script in scripts.items() if not needs_missing_tool(script, brought)}
    test = scripts.get("test", _NO_TESTS)
    if _NO_TESTS not in test:
        yield "bun run test" if manager == "bun" else f"{manager} test"
    for name in ("typecheck", "lint"):
        already_run = re.search(rf"(?<![\w-]){name}\b", f"{scripts.get('pretest')} {test}")
        if name in scripts and not already_run and not _REWRITES.search(scripts[name]):
            yield f"{manager} run {name}"


def _installed_folders(folder: ProjectFolder) -> tuple[str, ...]:
    """A workspace has one for each of its packages."""
    inner = [path.rstrip("/") for path in folder.ignored if path.endswith("/node_modules/")]
    packages = [path for path in inner if path.replace("node_modules", "package.json") in folder.tracked]
    return ("node_modules", *packages)


def _nested_installs(folder: ProjectFolder) -> Iterator[str]:
    """A front end in a folder of its own, beside a service."""
    for path in sorted(folder.tracked):
        parent, _, name = path.partition("/")
        if name == "package-lock.json":
            yield f"npm ci --prefix {shlex.quote(parent)}"
