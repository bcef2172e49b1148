"""Settings for a repository that has none: only commands that exist here, and that it really uses."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ...domain.plan import Check
from ...domain.project import Project, load_project
from .folder import ProjectFolder, installed, needs_missing_tool
from .needs import Needs
from .node import node_needs
from .python import python_needs

_OTHER_INSTALLS = {"Gemfile.lock": "bundle install", "composer.lock": "composer install --no-interaction"}
_OTHER_CHECKS = {"Cargo.toml": "cargo test", "go.mod": "go test ./..."}
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile", ".justfile")}
_SETTINGS = (".env", ".env.local", ".env.test", ".env.test.local", "local_settings.py")
_DEEPEST_SETTING = 3
_SOURCES = (".py", ".go", ".rs", ".ts", ".js", ".mjs", ".cjs")
_MOST_GENERATED = 20
_MOST_IMPORTERS = 300
_MANIFESTS = ("Cargo.toml", "go.mod", "package.json", "pyproject.toml")
_BESIDE = re.compile(r"""(?:\bpath\s*=\s*["']|=>\s*|"(?:file|link):)(\.\./\w[\w.-]*)""")


def propose_project(root: Path) -> Project:
    """The repository's settings, with a proposal for each that it hasn't made. Nothing of its own is run."""
    own, folder = load_project(root), ProjectFolder(root)
    needs = _needs(folder)
    # A setup of the user's own may install into the folder that a link would share.
    links = [*(link for link in needs.links if not _installs_into(link, own)), *_neighbours(folder)]
    checks = _without_twins(needs.checks, list(_tasks(folder)))
    proposed = {"default": tuple(Check(run=each) for each in checks)} if checks else {}
    return own.but(
        setup=own.setup or needs.setup,
        copies=own.copies or (*filter(_is_setting, folder.ignored), *_generated(folder)),
        links=own.links or tuple(links),
        checks={**proposed, **own.checks},
    )


def suggest_checks(root: Path) -> tuple[str, ...]:
    """The likeliest first."""
    folder = ProjectFolder(root)
    return (*_needs(folder).checks, *_tasks(folder))


def _needs(folder: ProjectFolder) -> Needs:
    node, python = node_needs(folder), python_needs(folder)
    return Needs(
        setup=(*node.setup, *python.setup, *_runnable(folder, _OTHER_INSTALLS)),
        links=(*python.links, *node.links),
        checks=(*python.checks, *node.checks, *_runnable(folder, _OTHER_CHECKS)),
    )


def _runnable(folder: ProjectFolder, commands: dict[str, str]) -> list[str]:
    return [
        command for name, command in commands.items() if folder.has(name) and installed(command.split()[0])
    ]


def _tasks(folder: ProjectFolder) -> Iterator[str]:
    for tool, names in _TASK_FILES.items():
        rules = "".join(map(folder.text, names))
        for task in ("test", "check"):
            rule = re.search(rf"^{task}\s*:(?!=).*((?:\n[ \t].*)*)", rules, re.MULTILINE)
            if installed(tool) and rule and not needs_missing_tool(rule[1]):
                yield f"{tool} {task}"


def _without_twins(checks: tuple[str, ...], tasks: list[str]) -> list[str]:
    """`make test` most likely runs what was found without it."""
    return list(checks) or tasks[:1]


def _installs_into(link: str, own: Project) -> bool:
    tools = r"npm|yarn|bun" if link == "node_modules" else r"uv|poetry|pdm|pip3?|venv"
    return any(re.search(rf"(?:{tools})\b", step) for step in own.setup)


def _is_setting(path: str) -> bool:
    return path.rpartition("/")[2] in _SETTINGS and path.count("/") <= _DEEPEST_SETTING


def _generated(folder: ProjectFolder) -> list[str]:
    """Ignored source files that tracked code names, such as `_version.py`."""
    found = []
    for path in map(PurePosixPath, folder.ignored):
        if path.suffix not in _SOURCES or _is_setting(str(path)) or not (folder.root / path).is_file():
            continue
        beside = [str(path.with_name(each.name)) for each in (folder.root / path.parent).iterdir()]
        beside = [each for each in beside if each in folder.tracked]
        # One that is compiled from a tracked twin would go stale as soon as that is edited.
        if any(PurePosixPath(each).stem == path.stem for each in beside):
            continue
        code = [each for each in beside if each.endswith(_SOURCES)]
        is_package_part = path.suffix == ".go" and bool(code)
        mention = re.compile(rf"\b{re.escape(path.stem)}\b")
        if (
            is_package_part
            or any(mention.search(folder.text(each)) for each in code)
            or _is_imported(folder, path)
        ):
            found.append(str(path))
        if len(found) == _MOST_GENERATED:
            break
    return found


def _is_imported(folder: ProjectFolder, path: PurePosixPath) -> bool:
    """Whether a module of a Python package is imported from anywhere further down in it."""
    if path.suffix != ".py" or str(path.with_name("__init__.py")) not in folder.tracked:
        return False
    package, name = re.escape(path.parent.name), re.escape(path.stem)
    statement = re.compile(rf"\b(?:from|import) (?:[\w.]*\b{package}|\.+)(?:\.| import )\(?{name}\b")
    below = sorted(
        each for each in folder.tracked if each.startswith(f"{path.parent}/") and each.endswith(".py")
    )
    return any(statement.search(folder.text(each)) for each in below[:_MOST_IMPORTERS])


def _neighbours(folder: ProjectFolder) -> list[str]:
    """Dependencies that a manifest takes from a folder beside the repository."""
    named = _BESIDE.findall("\n".join(map(folder.text, _MANIFESTS)))
    return [path for path in dict.fromkeys(named) if folder.has(path)]
